package library

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// A bound is how far docs/library.md lets a function lie from Go's result: so many times 2⁻⁵² of that
// result's magnitude, or of floor if that is more.
type bound struct {
	name         string
	units, floor float64
}

// excess returns the error of got, in the units of b. It is infinite if a part is infinite or NaN in only one.
func (b bound) excess(got, want complex128) float64 {
	size, gap := b.floor, 0.0
	for _, part := range [][2]float64{{real(got), real(want)}, {imag(got), imag(want)}} {
		if g, w := part[0], part[1]; !math.IsNaN(g-w) && !math.IsInf(w, 0) {
			size, gap = max(size, math.Abs(w)), max(gap, math.Abs(g-w))
		} else if g != w && math.IsNaN(g) != math.IsNaN(w) || math.IsInf(w, 0) && g != w {
			return math.Inf(1)
		}
	}
	return gap / max(size*0x1p-52, math.SmallestNonzeroFloat64)
}

// judge holds each function's results to its bound.
func judge[In any](t *testing.T, bounds []bound, in []In, results func(i, f int) (got, want complex128)) {
	t.Helper()
	for f, b := range bounds {
		worst, at := 0.0, 0
		for i := range in {
			if e := b.excess(results(i, f)); e > worst {
				worst, at = e, i
			}
		}
		got, want := results(at, f)
		assert.LessOrEqual(t, worst, b.units, "%s at %v is %v, but Go has %v", b.name, in[at], got, want)
	}
}

var special = []float64{0, math.Copysign(0, -1), 1, -1, 0.5, 2, -3, math.Inf(1), math.Inf(-1), math.NaN()}

var realBounds = [...]bound{
	{"Pow10", 0, 0}, {"Ilogb", 0, 0}, {"the sign of Lgamma", 0, 0},
	{"Erfinv", 8, 0}, {"Erfcinv", 8, 0}, {"Lgamma", 32, 1},
	{"Jn", 16, 1}, {"Yn", 16, 1}, // which for the orders 0 and 1 are J0, J1, Y0 and Y1
}

type point struct {
	n int
	x float64
}

func realFunctions(p point) [len(realBounds)]float64 {
	lgamma, sign := math.Lgamma(p.x)
	return [...]float64{
		math.Pow10(p.n * 11), float64(math.Ilogb(p.x)), float64(sign), math.Erfinv(p.x), math.Erfcinv(p.x), lgamma,
		math.Jn(p.n, p.x), math.Yn(p.n, p.x),
	}
}

//suri:kernel
func evaluateReal(t *device.Thread, out [][len(realBounds)]float64, in []point) {
	for i := range t.Grid(len(in)) {
		out[i] = realFunctions(in[i])
	}
}

func TestSpecialFunctionsKeepCloseToGos(t *testing.T) {
	var in []point
	for _, x := range append(special, 1e-300, 0x1p-1022, 1e-10, 1e10, 1e100, 1e300, 1-1e-12, 1-1e-5, -1e15) {
		for n := -2; n <= 3; n++ {
			in = append(in, point{n, x})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		x := math.Ldexp(random.Float64()*1.25-0.25, random.IntN(9)-1)
		in = append(in, point{0, x}, point{1, x}, point{random.IntN(61) - 30, x})
	}
	want := make([][len(realBounds)]float64, len(in))
	for i, p := range in {
		want[i] = realFunctions(p)
	}
	everywhere(t, func(t *testing.T, s stream.Stream) {
		got := mapped(t, s, launchEvaluateReal, in)
		judge(t, realBounds[:], in, func(i, f int) (_, _ complex128) { return complex(got[i][f], 0), complex(want[i][f], 0) })
	})
}

var complexBounds = [...]bound{
	{"Conj", 0, 0}, {"IsInf and IsNaN", 0, 0}, {"Inf", 0, 0}, {"NaN", 0, 0},
	{"Abs and Phase", 8, 0}, {"Polar", 8, 0}, {"Rect", 8, 0}, {"Sqrt", 8, 0}, {"Exp", 8, 0},
	{"Sin", 8, 0}, {"Cos", 8, 0}, {"Sinh", 8, 0}, {"Cosh", 8, 0}, {"Log", 8, 1}, {"Log10", 8, 1},
	{"Tan", 64, 0}, {"Cot", 64, 0}, {"Tanh", 64, 0},
	{"Asin", 64, 1}, {"Acos", 64, 1}, {"Atan", 64, 1}, {"Asinh", 64, 1}, {"Acosh", 64, 1}, {"Atanh", 64, 1}, {"Pow", 64, 0},
}

func complexFunctions(z, w complex128) [len(complexBounds)]complex128 {
	var class complex128
	if cmplx.IsInf(z) {
		class = 1
	} else if cmplx.IsNaN(z) {
		class = 2
	}
	return [...]complex128{
		cmplx.Conj(z), class, cmplx.Inf(), cmplx.NaN(),
		complex(cmplx.Abs(z), cmplx.Phase(z)), complex(cmplx.Polar(z)), cmplx.Rect(real(z), imag(z)), cmplx.Sqrt(z), cmplx.Exp(z),
		cmplx.Sin(z), cmplx.Cos(z), cmplx.Sinh(z), cmplx.Cosh(z), cmplx.Log(z), cmplx.Log10(z),
		cmplx.Tan(z), cmplx.Cot(z), cmplx.Tanh(z),
		cmplx.Asin(z), cmplx.Acos(z), cmplx.Atan(z), cmplx.Asinh(z), cmplx.Acosh(z), cmplx.Atanh(z), cmplx.Pow(z, w),
	}
}

//suri:kernel
func evaluateComplex(t *device.Thread, out [][len(complexBounds)]complex128, in [][2]complex128) {
	for i := range t.Grid(len(in)) {
		out[i] = complexFunctions(in[i][0], in[i][1])
	}
}

func TestComplexFunctionsKeepCloseToGos(t *testing.T) {
	var in [][2]complex128
	for _, re := range special {
		for _, im := range special {
			in = append(in, [2]complex128{complex(re, im), 2}, [2]complex128{2, complex(re, im)})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	part := func() float64 { return random.Float64()*8 - 4 }
	for range 1000 {
		in = append(in, [2]complex128{complex(part(), part()), complex(part(), part())})
	}
	want := make([][len(complexBounds)]complex128, len(in))
	for i, z := range in {
		want[i] = complexFunctions(z[0], z[1])
	}
	everywhere(t, func(t *testing.T, s stream.Stream) {
		got := mapped(t, s, launchEvaluateComplex, in)
		judge(t, complexBounds[:], in, func(i, f int) (_, _ complex128) { return got[i][f], want[i][f] })
	})
}
