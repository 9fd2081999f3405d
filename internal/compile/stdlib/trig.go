package stdlib

import "math"

// reduceAngle returns a as k·π/2 + hi + lo, for 0 ≤ a < maxAngle. π/2 is taken in parts so short
// that their products with k are exact, and so many that an a next to a multiple keeps its digits.
func reduceAngle[T Float](a T) (_ whole[T], hi, lo T) {
	const first, second, third = 0x1.921fb544p0, 0x1.0b46p-34, 0x1.1a626331p-54
	k := nearest(a * (2 / math.Pi))
	if !wide[T]() {
		n := float64(k.n)
		r := float64(a) - n*first - n*(math.Pi/2-first)
		return k, T(r), 0
	}
	r := a - k.n*first - k.n*second
	rounded := r - k.n*third
	return k, rounded, r - rounded - k.n*third - k.n*(math.Pi/2-first-second-third)
}

func maxAngle[T Float]() T { return by[T](0x1p17, 0x1p20) }

// sinCosTails returns sin r - hi and cos r - 1, for an r = hi + lo of reduceAngle.
func sinCosTails[T Float](hi, lo T) (sin, cos T) {
	z := hi * hi
	if wide[T]() {
		return lo + hi*z*(-0.16666666666666632+z*poly5(z,
				0.008333333333322486, -0.00019841269829854423, 2.75573137058006e-06, -2.505076005439328e-08,
				1.589689844988903e-10)),
			z * (z*poly5(z,
				0.0416666666666666, -0.0013888888888874474, 2.4801587289671425e-05, -2.755731440096388e-07,
				poly2(z, 2.087572926773215e-09, -1.1359933332523417e-11)) - 0.5)
	}
	return hi * z * (-0.16666654 + z*poly2(z, 0.008332092, -0.00019504881)),
		z * (z*poly3(z, 0.041666646, -0.0013887285, 2.4427547e-05) - 0.5)
}

// CPUSin is math.Sin.
func CPUSin[T Float](x T) T {
	k, hi, lo := reduceAngle(abs(x))
	sin, cos := sinCosTails(hi, lo)
	y := timesSign(timesSign(k.choose(hi+sin, 1+cos), k.sign(1)), x)
	if !below(abs(x), maxAngle[T]()) {
		y = T(math.Sin(float64(x)))
	}
	return y
}

// CPUCos is math.Cos.
func CPUCos[T Float](x T) T {
	k, hi, lo := reduceAngle(abs(x))
	sin, cos := sinCosTails(hi, lo)
	y := timesSign(k.choose(1+cos, -(hi+sin)), k.sign(1))
	if !below(abs(x), maxAngle[T]()) {
		y = T(math.Cos(float64(x)))
	}
	return y
}

// CPUTan is math.Tan.
func CPUTan(x float64) float64 {
	k, hi, lo := reduceAngle(abs(x))
	sin, cos := sinCosTails(hi, lo)
	sin, cos = sin-0.5*hi*hi*lo, cos-hi*lo

	// Rounding the sine and cosine would cost too much, so a short quotient is corrected by its remainder.
	top, topTail, bottom, bottomTail := k.choose(hi, -1), k.choose(sin, -cos), k.choose(1, hi), k.choose(cos, sin)
	inverse := 1 / (bottom + bottomTail)
	quotient, bottomHi := high((top+topTail)*inverse), high(bottom+bottomTail)
	y := timesSign(quotient+(top-quotient*bottomHi+topTail-quotient*(bottom-bottomHi+bottomTail))*inverse, x)
	if !below(abs(x), maxAngle[float64]()) {
		y = math.Tan(x)
	}
	return y
}

// quarterPi returns π/4 in two parts. Small multiples of the first are exact.
func quarterPi[T Float]() (hi, lo T) {
	const single, double = 0x1.921fbp-1, 0x1.921fb54442d18p-1
	return by[T](single, double), by[T](math.Pi/4-single, math.Pi/4-double)
}

// CPUAtan2 is math.Atan2.
func CPUAtan2[T Float](y, x T) T {
	// The angle is so many eighths of a turn, and the arctangent of top/bottom.
	top, bottom, eighths := abs(y), abs(x), T(0)
	if top > bottom+bottom {
		top, bottom, eighths = -bottom, top, 2
	} else if top+top > bottom {
		top, bottom, eighths = top-bottom, top+bottom, 1
	}
	t := timesSign(top/bottom, x)
	eighths = 2 + timesSign(eighths-2, x)

	var tail T // atan(t) - t, for |t| ≤ 1/2
	if z := t * t; wide[T]() {
		tail = t * z * (-0.33333333333332993 + z*poly9(z,
			0.19999999999905693, -0.14285714276595207, 0.1111111066806836, -0.09090896441706997,
			0.0769207680329589, -0.06663838400536397, 0.058584764849132664, -0.05122753809962066,
			poly3(z, 0.04188499737806785, -0.02746549689828486, 0.01013729153776449)))
	} else {
		tail = t * z * (-0.33333236 + z*poly4(z, 0.19994284, -0.14175622, 0.10162545, -0.051361393))
	}
	hi, lo := quarterPi[T]()
	angle := timesSign(eighths*hi+(t+(tail+eighths*lo)), y)
	if !within(abs(x)+abs(y), by[T](0x1p-126, 0x1p-1022), by[T](0x1p126, 0x1p1022)) {
		angle = T(math.Atan2(float64(y), float64(x)))
	}
	return angle
}

// CPUAtan is math.Atan.
func CPUAtan(x float64) float64 { return CPUAtan2(x, 1) }

// reduceAsin returns asin s as s + tail. s is a, or for an a above 1/2 the sine of half of acos a.
func reduceAsin(a float64) (s, tail float64) {
	s, z := a, a*a
	if a > 0.5 {
		z = 0.5 - 0.5*a
		s = sqrt(z)
	}
	return s, s * z * (0.16666666666665386 + z*poly9(z,
		0.07500000000342268, 0.04464285682407977, 0.030381959308258346, 0.022371754042650707,
		0.01735976365643514, 0.013884669108940288, 0.012172830746524317, 0.006512741410169549,
		poly3(z, 0.019568851873785684, -0.016286284223247422, 0.03195370556170463)))
}

// CPUAsin is math.Asin.
func CPUAsin(x float64) float64 {
	s, tail := reduceAsin(abs(x))
	y := s + tail
	if hi, lo := quarterPi[float64](); abs(x) > 0.5 {
		half := hi - s
		y = 2 * (half + (hi - half - s - (tail - lo)))
	}
	return timesSign(y, x)
}

// CPUAcos is math.Acos.
func CPUAcos(x float64) float64 {
	s, tail := reduceAsin(abs(x))
	eighths, factor := 2.0, timesSign(-1, x)
	if abs(x) > 0.5 {
		eighths, factor = 2+2*factor, -2*factor
	}
	hi, lo := quarterPi[float64]()
	return eighths*hi + (factor*s + (factor*tail + eighths*lo))
}
