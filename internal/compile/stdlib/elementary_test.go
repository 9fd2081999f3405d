package stdlib

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// elementary lists the functions, each with its definition and the magnitudes on which it is tried.
// Those of two arguments are given one that depends on the other.
var elementary = []struct {
	name   string
	f      func(float64) float64
	exact  func(exact) exact
	lo, hi float64
	signed bool
	ulps   float64
}{
	{"CPUExp", CPUExp[float64], exact.exp, 1e-3, 709, true, 2},
	{"CPUExp", func(x float64) float64 { return CPUExp(-x) }, func(x exact) exact { return one.over(x.exp()) }, 700, 760, false, 2},
	{"CPUExp2", CPUExp2[float64], func(x exact) exact { return x.times(two.log()).exp() }, 1e-3, 1023, true, 2},
	{"CPUExpm1", CPUExpm1, func(x exact) exact { return x.exp().minus(one) }, 1e-3, 700, true, 2},
	{"CPUSinh", CPUSinh, func(x exact) exact { return x.exp().minus(one.over(x.exp())).over(two) }, 1e-3, 700, true, 2},
	{"CPUCosh", CPUCosh, func(x exact) exact { return x.exp().plus(one.over(x.exp())).over(two) }, 1e-3, 700, true, 2},
	{"CPUTanh", CPUTanh[float64], func(x exact) exact { return one.minus(two.over(x.plus(x).exp().plus(one))) }, 1e-3, 30, true, 2},
	{"CPULog", CPULog[float64], exact.log, 0.1, 1e4, false, 2},
	{"CPULog", CPULog[float64], exact.log, 1e-300, 1e300, false, 2},
	{"CPULog1p", CPULog1p, func(x exact) exact { return x.plus(one).log() }, 1e-18, 1e3, false, 2},
	{"CPULog2", CPULog2[float64], func(x exact) exact { return x.log().over(two.log()) }, 0.1, 10, false, 2},
	{"CPULog10", CPULog10, func(x exact) exact { return x.log().over(exactly(10).log()) }, 0.1, 100, false, 2},
	{"CPUCbrt", CPUCbrt, func(x exact) exact { return x.log().over(exactly(3)).exp() }, 1e-300, 1e300, false, 2},
	{"CPUPow", func(x float64) float64 { return CPUPow(x, 2000) }, func(x exact) exact { return x.log().times(exactly(2000)).exp() }, 0.71, 1.42, false, 1},
	{"CPUPow", func(x float64) float64 { return CPUPow(x, x) }, func(x exact) exact { return x.log().times(x).exp() }, 1e-3, 140, false, 1},
	{"PowHalf", PowHalf[float64], exact.sqrt, 1e-300, 1e300, false, 0.5},
	{"CPUHypot", func(x float64) float64 { return CPUHypot(x, 2) }, func(x exact) exact { return x.times(x).plus(exactly(4)).sqrt() }, 1e-2, 1e2, true, 2},
	{"CPUSin", CPUSin[float64], exact.sin, 1e-3, 1e6, true, 2},
	{"CPUCos", CPUCos[float64], exact.cos, 1e-3, 1e6, true, 2},
	{"CPUTan", CPUTan, exact.tan, 1e-3, 1e6, true, 2},
	{"CPUAtan", CPUAtan, exact.atan, 1e-2, 1e2, true, 2},
	{"CPUAtan2", func(x float64) float64 { return CPUAtan2(3, x) }, func(x exact) exact { return pi.over(two).minus(x.over(exactly(3)).atan()) }, 0.1, 1e2, true, 2},
	{"CPUAsin", CPUAsin, exact.asin, 0.05, 1, true, 2},
	{"CPUAcos", CPUAcos, func(x exact) exact { return pi.over(two).minus(x.asin()) }, 0.05, 1, true, 2},
	{"CPUErf", CPUErf[float64], exact.erf, 1e-2, 7, true, 2},
	{"CPUErfc", CPUErfc, func(x exact) exact { return one.minus(x.erf()) }, 1e-2, 12, true, 5},
}

func ulpsFrom(got float64, want exact) float64 {
	unit := math.Ldexp(1, max(want.MantExp(nil)-53, -1074))
	return math.Abs(exactly(got).minus(want).over(exactly(unit)).float())
}

func TestDoublePrecisionKeepsItsErrorBounds(t *testing.T) {
	for _, f := range elementary {
		random := rand.New(rand.NewPCG(1, 2))
		for range 100 {
			u := random.Float64()
			x := math.Pow(f.lo, u) * math.Pow(f.hi, 1-u)
			if f.signed && random.IntN(2) == 0 {
				x = -x
			}
			require.LessOrEqual(t, ulpsFrom(f.f(x), f.exact(exactly(x))), f.ulps, "%s at %v", f.name, x)
		}
	}
}

func TestAnglesNextToMultiplesOfAQuarterTurnKeepTheirDigits(t *testing.T) {
	for _, k := range []float64{1, 2, 3, 29, 58, 29 << 14, 204551, 409102, 554999} {
		x := pi.times(exactly(k / 2)).float()
		assert.Less(t, ulpsFrom(CPUSin(x), exactly(x).sin()), 2.0, k)
		assert.Less(t, ulpsFrom(CPUCos(x), exactly(x).cos()), 2.0, k)
		assert.Less(t, ulpsFrom(CPUTan(x), exactly(x).tan()), 2.0, k)
	}
}

// Programs convert such results to integers.
func TestResultsThatCanBeExactAre(t *testing.T) {
	for base := 2.0; base < 300; base++ {
		for n, power := 0.0, 1.0; power < 1<<53; n, power = n+1, power*base {
			require.Exactly(t, power, CPUPow(base, n))
			if power < 1<<24 {
				require.Exactly(t, float32(power), CPUPow(float32(base), float32(n)))
			}
		}
		require.Exactly(t, base, CPUPow(base*base, 0.5))
		require.Exactly(t, base, CPUCbrt(base*base*base))
		require.Exactly(t, 5*base, CPUHypot(3*base, 4*base))
	}
	for n := -1022; n < 1024; n++ {
		require.Exactly(t, math.Ldexp(1, n), CPUExp2(float64(n)))
		require.Exactly(t, float64(n), CPULog2(math.Ldexp(1, n)))
	}
	for n := range 23 {
		require.Exactly(t, float64(n), CPULog10(math.Pow10(n)))
	}
	assert.Exactly(t, math.Pi, 4*CPUAtan(1.0))
	assert.Exactly(t, math.Pi, CPUAcos(-1.0))
	assert.Exactly(t, math.Pi, CPUAtan2(0, -1.0))
}
