package stdlib

import "math"

// ComplexProduct is Go's x * y. Go multiplies complex64 values in this precision too.
func ComplexProduct(x, y complex128) complex128 {
	a, b, c, d := real(x), imag(x), real(y), imag(y)
	return complex(float64(a*c)-float64(b*d), float64(a*d)+float64(b*c))
}

// ComplexQuotient is Go's x / y: Smith's method, with the infinities and zeros of C99's annex G
// recovered where that gives NaN for both parts.
func ComplexQuotient(x, y complex128) complex128 {
	a, b, c, d := real(x), imag(x), real(y), imag(y)
	var re, im float64
	if math.Abs(c) >= math.Abs(d) {
		ratio := d / c
		divisor := c + float64(ratio*d)
		re, im = (a+float64(b*ratio))/divisor, (b-float64(a*ratio))/divisor
	} else {
		ratio := c / d
		divisor := d + float64(ratio*c)
		re, im = (float64(a*ratio)+b)/divisor, (float64(b*ratio)-a)/divisor
	}

	factor := 0.0
	switch {
	case !math.IsNaN(re) || !math.IsNaN(im):
		return complex(re, im)
	case y == 0 && (!math.IsNaN(a) || !math.IsNaN(b)):
		infinity := math.Copysign(math.Inf(1), c)
		return complex(infinity*a, infinity*b)
	case infinite(x) && finite(y):
		a, b, factor = direction(a), direction(b), math.Inf(1)
	case infinite(y) && finite(x):
		c, d = direction(c), direction(d)
	default:
		return complex(re, im)
	}
	return complex(factor*(a*c+b*d), factor*(b*c-a*d))
}

func infinite(z complex128) bool { return math.IsInf(real(z), 0) || math.IsInf(imag(z), 0) }

func finite(z complex128) bool { return max(math.Abs(real(z)), math.Abs(imag(z))) <= math.MaxFloat64 }

// direction is ±1 for an infinity and ±0 for anything else.
func direction(x float64) float64 {
	if math.IsInf(x, 0) {
		return math.Copysign(1, x)
	}
	return math.Copysign(0, x)
}
