package stdlib

import "math"

const (
	signBit      = 1 << 63
	exponentBits = 0x7ff << 52
)

// MathNaN is math.NaN.
func MathNaN() float64 { return math.Float64frombits(exponentBits | 1<<51 | 1) }

// MathInf is math.Inf.
func MathInf(sign int) float64 {
	if sign < 0 {
		return math.Float64frombits(signBit | exponentBits)
	}
	return math.Float64frombits(exponentBits)
}

// MathIsNaN is math.IsNaN.
func MathIsNaN(x float64) bool { return math.Float64bits(x)&^signBit > exponentBits }

// MathIsInf is math.IsInf.
func MathIsInf(x float64, sign int) bool {
	return math.Abs(x) > math.MaxFloat64 && (sign == 0 || (sign < 0) == (x < 0))
}

// MathSignbit is math.Signbit.
func MathSignbit(x float64) bool { return math.Float64bits(x) >= signBit }

// MathMax is math.Max, in which an infinity beats NaN.
func MathMax(x, y float64) float64 {
	if x > math.MaxFloat64 || y > math.MaxFloat64 {
		return math.Inf(1)
	}
	return max(x, y)
}

// MathMin is math.Min.
func MathMin(x, y float64) float64 { return -math.Max(-x, -y) }

// MathDim is math.Dim.
func MathDim(x, y float64) float64 { return max(x-y, 0) }

// MathSincos is math.Sincos.
func MathSincos(x float64) (sin, cos float64) { return math.Sin(x), math.Cos(x) }

// MathModf is math.Modf.
func MathModf(x float64) (whole, fraction float64) {
	whole = math.Trunc(x)
	return whole, math.Copysign(x-whole, x)
}

// MathFrexp is math.Frexp.
func MathFrexp(x float64) (fraction float64, exponent int) {
	if x == 0 || math.Float64bits(x)&exponentBits == exponentBits {
		return x, 0
	}
	exponent = int(math.Logb(x)) + 1
	return math.Ldexp(x, -exponent), exponent
}

// MathLdexp is math.Ldexp.
func MathLdexp(x float64, exponent int) float64 {
	return scale(x, int32(min(max(exponent, -1<<20), 1<<20)))
}

// scale is an intrinsic.
func scale(x float64, exponent int32) float64 { return math.Ldexp(x, int(exponent)) }

// MathNextafter is math.Nextafter. Unlike C's, it keeps the sign of x if both are zero.
func MathNextafter(x, y float64) float64 {
	if x == y {
		return x
	}
	return step(x, y)
}

// MathNextafter32 is math.Nextafter32.
func MathNextafter32(x, y float32) float32 {
	if x == y {
		return x
	}
	return step32(x, y)
}

// step is an intrinsic.
func step(x, y float64) float64 { return math.Nextafter(x, y) }

// step32 is an intrinsic.
func step32(x, y float32) float32 { return math.Nextafter32(x, y) }
