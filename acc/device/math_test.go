package device_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// A bound is the error that docs/library.md allows a function, in units in the last place.
type bound struct {
	name string
	ulps int64
}

var bounds32 = [...]bound{
	{"Abs", 0}, {"Floor", 0}, {"Ceil", 0}, {"Trunc", 0}, {"Round", 0}, {"Sqrt", 0}, {"Rsqrt", 0},
	{"Exp", 2}, {"Exp2", 2}, {"Log", 2}, {"Log2", 2}, {"Sin", 2}, {"Cos", 2}, {"Tanh", 2}, {"Erf", 2}, {"Atan2", 3}, {"Pow", 4},
}

func all32(x, y float32) [len(bounds32)]float32 {
	return [...]float32{
		device.Abs(x), device.Floor(x), device.Ceil(x), device.Trunc(x), device.Round(x), device.Sqrt(x), device.Rsqrt(x),
		device.Exp(x), device.Exp2(x), device.Log(x), device.Log2(x), device.Sin(x), device.Cos(x), device.Tanh(x), device.Erf(x),
		device.Atan2(x, y), device.Pow(x, y),
	}
}

var bounds64 = [...]bound{
	{"RoundToEven", 0}, {"Mod", 0}, {"Remainder", 0}, {"FMA", 0}, {"Logb", 0}, {"Copysign", 0},
	{"Exp", 2}, {"Exp2", 2}, {"Expm1", 2}, {"Log", 2}, {"Log2", 2}, {"Log10", 2}, {"Log1p", 2}, {"Pow", 2}, {"Hypot", 2},
	{"Sin", 2}, {"Cos", 2}, {"Tan", 2}, {"Asin", 2}, {"Acos", 2}, {"Atan", 2}, {"Atan2", 2},
	{"Sinh", 2}, {"Cosh", 2}, {"Tanh", 2}, {"Atanh", 2}, {"Erf", 2}, {"Asinh", 3}, {"Acosh", 3}, {"Cbrt", 4}, {"Erfc", 5}, {"Gamma", 10},
}

// all64 keeps Log2, Asin and Acos away from 1, where Go's own versions lose digits.
func all64(x, y float64) [len(bounds64)]float64 {
	return [...]float64{
		math.RoundToEven(x), math.Mod(x, y), math.Remainder(x, y), math.FMA(x, y, x), math.Logb(x), math.Copysign(x, y),
		math.Exp(x), math.Exp2(x), math.Expm1(x), math.Log(x), math.Log2(x*x + 2), math.Log10(x), math.Log1p(x), math.Pow(x, y), math.Hypot(x, y),
		math.Sin(x), math.Cos(x), math.Tan(x), math.Asin(x / 8), math.Acos(x / 8), math.Atan(x), math.Atan2(x, y),
		math.Sinh(x), math.Cosh(x), math.Tanh(x), math.Atanh(x / 4), math.Erf(x), math.Asinh(x), math.Acosh(x), math.Cbrt(x), math.Erfc(x), math.Gamma(x),
	}
}

//suri:kernel
func evaluate(t *device.Thread, narrow [][len(bounds32)]float32, wide [][len(bounds64)]float64, in [][2]float64) {
	for i := range t.Grid(len(in)) {
		x, y := in[i][0], in[i][1]
		narrow[i], wide[i] = all32(float32(x*16), float32(y)), all64(x, y)
	}
}

// distance counts the floats between a and b, whose bits are given. It is huge if only one is NaN,
// or if their signs differ.
func distance[T device.Float, Bits int32 | int64](a, b T) int64 {
	x, y := int64(device.BitCast[Bits](a)), int64(device.BitCast[Bits](b))
	switch {
	case device.IsNaN(a) && device.IsNaN(b):
		return 0
	case (x < 0) != (y < 0) || device.IsNaN(a) || device.IsNaN(b):
		return math.MaxInt64
	}
	return max(x-y, y-x)
}

// Go's float64 results are exact enough to judge a float32 by. To judge a float64 they are given
// this much room for their own error.
const goError = 4

func TestMathKeepsItsErrorBounds(t *testing.T) {
	var in [][2]float64
	special := []float64{0, math.Copysign(0, -1), 1, -1, 0.5, -2.5, 3, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, x := range special {
		for _, y := range special {
			in = append(in, [2]float64{x, y})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 4000 {
		in = append(in, [2]float64{random.Float64()*8 - 4, random.Float64()*8 - 4})
	}
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		narrow, wide := acctest.Alloc[[len(bounds32)]float32](t, a, len(in)), acctest.Alloc[[len(bounds64)]float64](t, a, len(in))
		launchEvaluate(s, acc.Over(len(in)), narrow, wide, acctest.Upload(t, s, in))
		got32, got64 := acctest.Download(t, s, narrow), acctest.Download(t, s, wide)
		for i, p := range in {
			want32, want64 := all32(float32(p[0]*16), float32(p[1])), all64(p[0], p[1])
			for f, b := range bounds32 {
				if distance[float32, int32](got32[i][f], want32[f]) > b.ulps {
					assert.Failf(t, "float32", "%s at %v: %v, but Go has %v", b.name, p, got32[i][f], want32[f])
				}
			}
			for f, b := range bounds64 {
				if distance[float64, int64](got64[i][f], want64[f]) > b.ulps+min(b.ulps, 1)*goError {
					assert.Failf(t, "float64", "%s at %v: %v, but Go has %v", b.name, p, got64[i][f], want64[f])
				}
			}
		}
	})
}

//suri:kernel
func draw(t *device.Thread, counters [][4]uint32, keys [][2]uint32) {
	for i := range t.Grid(len(keys)) {
		counters[i] = device.Philox(counters[i], keys[i])
	}
}

// The known answers are those published with the Random123 library.
func TestPhiloxGivesThePublishedAnswers(t *testing.T) {
	const ones = math.MaxUint32
	everywhere(t, func(t *testing.T, _ acc.Accelerator, s stream.Stream) {
		counters := acctest.Upload(t, s, [][4]uint32{{}, {ones, ones, ones, ones}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}})
		launchDraw(s, acc.Over(3), counters, acctest.Upload(t, s, [][2]uint32{{}, {ones, ones}, {0xa4093822, 0x299f31d0}}))
		require.Equal(t, [][4]uint32{
			{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
			{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
			{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
		}, acctest.Download(t, s, counters))
	})
	require.Equal(t, []float32{0, 1 - 0x1p-24}, []float32{device.Uniform(0), device.Uniform(ones)})
}
