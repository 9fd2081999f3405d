package accuracy

import (
	"math"

	"github.com/suri/suri/acc/device"
)

// A function is one of package math's, as a type, so that a kernel is compiled for it.
type function interface {
	at(x, y float64) float64
	single(x, y float32) float32 // its namesake in package device, or else at, rounded
}

type (
	expOf   struct{}
	exp2Of  struct{}
	expm1Of struct{}
	sinhOf  struct{}
	coshOf  struct{}
	tanhOf  struct{}
	logOf   struct{}
	log1pOf struct{}
	log2Of  struct{}
	log10Of struct{}
	cbrtOf  struct{}
	atanOf  struct{}
	asinOf  struct{}
	acosOf  struct{}
	erfOf   struct{}
	erfcOf  struct{}
	sinOf   struct{}
	cosOf   struct{}
	tanOf   struct{}
	powOf   struct{}
	atan2Of struct{}
	hypotOf struct{}
)

func (expOf) at(x, _ float64) float64   { return math.Exp(x) }
func (exp2Of) at(x, _ float64) float64  { return math.Exp2(x) }
func (expm1Of) at(x, _ float64) float64 { return math.Expm1(x) }
func (sinhOf) at(x, _ float64) float64  { return math.Sinh(x) }
func (coshOf) at(x, _ float64) float64  { return math.Cosh(x) }
func (tanhOf) at(x, _ float64) float64  { return math.Tanh(x) }
func (logOf) at(x, _ float64) float64   { return math.Log(x) }
func (log1pOf) at(x, _ float64) float64 { return math.Log1p(x) }
func (log2Of) at(x, _ float64) float64  { return math.Log2(x) }
func (log10Of) at(x, _ float64) float64 { return math.Log10(x) }
func (cbrtOf) at(x, _ float64) float64  { return math.Cbrt(x) }
func (atanOf) at(x, _ float64) float64  { return math.Atan(x) }
func (asinOf) at(x, _ float64) float64  { return math.Asin(x) }
func (acosOf) at(x, _ float64) float64  { return math.Acos(x) }
func (erfOf) at(x, _ float64) float64   { return math.Erf(x) }
func (erfcOf) at(x, _ float64) float64  { return math.Erfc(x) }
func (sinOf) at(x, _ float64) float64   { return math.Sin(x) }
func (cosOf) at(x, _ float64) float64   { return math.Cos(x) }
func (tanOf) at(x, _ float64) float64   { return math.Tan(x) }
func (powOf) at(x, y float64) float64   { return math.Pow(x, y) }
func (atan2Of) at(x, y float64) float64 { return math.Atan2(x, y) }
func (hypotOf) at(x, y float64) float64 { return math.Hypot(x, y) }

func (expOf) single(x, _ float32) float32   { return device.Exp(x) }
func (exp2Of) single(x, _ float32) float32  { return device.Exp2(x) }
func (tanhOf) single(x, _ float32) float32  { return device.Tanh(x) }
func (logOf) single(x, _ float32) float32   { return device.Log(x) }
func (log2Of) single(x, _ float32) float32  { return device.Log2(x) }
func (erfOf) single(x, _ float32) float32   { return device.Erf(x) }
func (sinOf) single(x, _ float32) float32   { return device.Sin(x) }
func (cosOf) single(x, _ float32) float32   { return device.Cos(x) }
func (powOf) single(x, y float32) float32   { return device.Pow(x, y) }
func (atan2Of) single(x, y float32) float32 { return device.Atan2(x, y) }

func rounded[F function](f F, x, y float32) float32 { return float32(f.at(float64(x), float64(y))) }

func (f expm1Of) single(x, y float32) float32 { return rounded(f, x, y) }
func (f sinhOf) single(x, y float32) float32  { return rounded(f, x, y) }
func (f coshOf) single(x, y float32) float32  { return rounded(f, x, y) }
func (f log1pOf) single(x, y float32) float32 { return rounded(f, x, y) }
func (f log10Of) single(x, y float32) float32 { return rounded(f, x, y) }
func (f cbrtOf) single(x, y float32) float32  { return rounded(f, x, y) }
func (f atanOf) single(x, y float32) float32  { return rounded(f, x, y) }
func (f asinOf) single(x, y float32) float32  { return rounded(f, x, y) }
func (f acosOf) single(x, y float32) float32  { return rounded(f, x, y) }
func (f erfcOf) single(x, y float32) float32  { return rounded(f, x, y) }
func (f tanOf) single(x, y float32) float32   { return rounded(f, x, y) }
func (f hypotOf) single(x, y float32) float32 { return rounded(f, x, y) }

// evaluate works out F at x and y in both precisions. With a stride, it instead sets single[i] to the
// error in float32 at the number whose bits are first + i*stride. One kernel does both, since each
// instance takes long to compile.
//
//suri:kernel
//suri:instance expOf
//suri:instance exp2Of
//suri:instance expm1Of
//suri:instance sinhOf
//suri:instance coshOf
//suri:instance tanhOf
//suri:instance logOf
//suri:instance log1pOf
//suri:instance log2Of
//suri:instance log10Of
//suri:instance cbrtOf
//suri:instance atanOf
//suri:instance asinOf
//suri:instance acosOf
//suri:instance erfOf
//suri:instance erfcOf
//suri:instance sinOf
//suri:instance cosOf
//suri:instance tanOf
//suri:instance powOf
//suri:instance atan2Of
//suri:instance hypotOf
func evaluate[F function](t *device.Thread, single []float32, double, x, y []float64, first, stride uint32) {
	for i := range t.Grid(len(single)) {
		var f F
		a, b := float64(math.Float32frombits(first+uint32(i)*stride)), 0.0
		if stride == 0 {
			a, b = x[i], y[i]
		}
		narrow, wide := f.single(float32(a), float32(b)), f.at(a, b)
		if stride == 0 {
			single[i], double[i] = narrow, wide
		} else {
			single[i] = ulps(narrow, wide)
		}
	}
}

// ulps returns an error in units in the last place. A wrong sign, infinity or NaN makes that huge.
func ulps(got float32, want float64) float32 {
	const exponent = 0x7ff << 52
	size := math.Abs(want)
	if size < 0x1p-126 {
		size = 0x1p-126
	}
	perUnit := math.Float64frombits((2046+23)<<52 - math.Float64bits(size)&exponent)
	e := float32(math.Abs(float64(got)-want) * perUnit)
	if !(size < math.MaxFloat32+0x1p103) { // infinite once rounded, or NaN
		e = 0
		if device.IsNaN(got) != device.IsNaN(want) || device.Abs(got) <= math.MaxFloat32 {
			e = math.MaxFloat32
		}
	}
	if device.IsNaN(e) || !device.IsNaN(want) && math.Float32bits(got)>>31 != uint32(math.Float64bits(want)>>63) {
		e = math.MaxFloat32
	}
	return e
}

//suri:kernel
func powers(t *device.Thread, out [][6]float64, x []float64) {
	for i := range t.Grid(len(x)) {
		out[i] = [6]float64{math.Pow(x[i], -1), math.Pow(x[i], 0.5), math.Pow(x[i], 1), math.Pow(x[i], 1.5), math.Pow(x[i], 2), math.Pow(x[i], 3)} //nolint:staticcheck // the compiler must expand them
	}
}
