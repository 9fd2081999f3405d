package stdlib

import "math"

// CPUPow is math.Pow. A result that a T can hold exactly, such as 10⁹, is exact.
func CPUPow[T Float](x, y T) T {
	e, m := reduceLog(x)
	var power, n float64
	if wide[T]() {
		power, n = powDouble(float64(e), float64(m-1), float64(y))
	} else {
		power, n = powSingle(float64(e), float64(m-1), float64(y))
	}
	if inRange := math.Abs(n) < 1021; !isNormal(x) || !inRange {
		power = math.Pow(float64(x), float64(y))
	}
	return T(power)
}

// powSingle returns (2ᵉ·(1+f))ʸ to some 27 bits, and its exponent. If that is out of range, the power means nothing.
func powSingle(e, f, y float64) (power, n float64) {
	s := f / (2 + f)
	z := s * s // the polynomial is 2·atanh(s) / (s·log 2)
	return exp2Single(y*e + y*s*poly5(z,
		2.88539008179003, 0.9617966733279191, 0.5770835896951605, 0.41167241042742925,
		0.3407357987405505))
}

// exp2Single returns 2ˣ to some 27 bits, and its exponent. If that is out of range, the power means nothing.
func exp2Single(x float64) (power, n float64) {
	k := nearest(x)
	r := x - k.n
	return k.scale(poly5(r,
		1.0000000005539278, 0.6931472057214955, 0.2402264690395872, 0.05550328800807005,
		poly3(r, 0.009618487285707068, 0.0013399922968859383, 0.000153462645076886))), k.n
}

// powDouble is powSingle in double precision, for which the logarithm needs ten bits more than a float64 has.
func powDouble(e, f, y float64) (power, n float64) {
	logHi, logLo := log2Extended(e, f)
	yHi := high(y)
	hi, lo := yHi*logHi, (y-yHi)*logHi+y*logLo
	k := nearest(hi + lo)
	r := hi - k.n

	const ln2Hi = 0x1.62e43p-1
	rHi := high(r)
	linear := rHi * ln2Hi
	sum := 1 + linear
	return k.scale(sum + ((1 - sum + linear) + (rHi*(math.Ln2-ln2Hi) + (r-rHi+lo)*math.Ln2) + exp2Tail(r+lo))), k.n
}

// log2Extended returns e + log₂(1+f) as 26 bits and the rest.
//
// log(1+f) is 2·atanh(f/(2+f)). That is split into 2·atanh s + 2·atanh d, where s is so short that
// its cube is exact, and d is tiny.
func log2Extended(e, f float64) (hi, lo float64) {
	s, fHi := leading(f/(2+f), 17), high(f)
	d := (f - (s + s) - s*fHi - s*(f-fHi)) / (2 + f - s*f)
	z := s * s
	cube := s * z
	tail := cube*z*poly5(z,
		0.6000000000000338, 0.42857142855149183, 0.3333333377994403, 0.27272676543830565,
		poly3(z, 0.2308013636552321, 0.19885217090862178, 0.19794588848740485)) + d*(3+d*d)
	thriceHi := high(3*s + cube + tail) // of 3·atanh
	thriceLo := 3*s - thriceHi + cube + tail

	const factor, factorHi = 2 / (3 * math.Ln2), 0x1.ec709ep-1
	first, rest := thriceHi*factorHi, thriceHi*(factor-factorHi)+thriceLo*factor
	hi = high(e + first + rest)
	return hi, e - hi + first + rest
}

// CPUCbrt is math.Cbrt.
func CPUCbrt(x float64) float64 {
	a := abs(x)
	e, m := reduceLog(a)
	k := nearest(e * (1.0 / 3))
	rest := nearest(e - 3*k.n)                            // -1, 0 or 1
	root := poly3(rest.n, 1, 0.233110262, 0.0268107879) * // ∛2 to that power
		poly5(m, 0.45167255, 0.90479624, -0.5355976, 0.21691604, -0.03778297)
	m = rest.scale(m)
	cube := root * root * root
	root *= (cube + m + m) / (cube + cube + m) // a step of Halley's method
	y := timesSign(k.scale(root-(root-m/(root*root))*(1.0/3)), x)
	if !isNormal(a) {
		y = math.Cbrt(x)
	}
	return y
}

// CPUHypot is math.Hypot.
func CPUHypot(x, y float64) float64 {
	sum := x*x + y*y
	length := sqrt(sum)
	if !within(sum, 0x1p-960, math.MaxFloat64) {
		length = math.Hypot(x, y)
	}
	return length
}

// PowHalf is math.Pow(x, 0.5), which differs from the square root at -0 and -∞.
func PowHalf[T Float](x T) T {
	if x < -largest[T]() {
		x = -x
	}
	return abs(sqrt(x))
}
