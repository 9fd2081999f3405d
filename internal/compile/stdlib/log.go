package stdlib

import "math"

// isNormal reports whether x is positive, finite and not subnormal.
func isNormal[T Float](x T) bool {
	return within(x, by[T](0x1p-126, 0x1p-1022), largest[T]())
}

// reduceLog returns a normal x as 2ᵉ·m, where m lies between √½ and √2.
func reduceLog[T Float](x T) (e, m T) {
	if wide[T]() {
		const one, rootHalf = 1023 << 52, 0x3fe6a09e667f3bcd
		bits := math.Float64bits(float64(x)) + (one - rootHalf)
		return T(math.Float64frombits(bits>>52|(1023+52)<<52) - (1<<52 + 1023)), T(math.Float64frombits(bits&(1<<52-1) + rootHalf))
	}
	const rootHalf = 0x3f3504f3
	bits := math.Float32bits(float32(x)) - rootHalf
	return T(int32(bits) >> 23), T(math.Float32frombits(bits&(1<<23-1) + rootHalf))
}

// logTail returns f - log(1+f), for an m = 1+f of reduceLog. That logarithm is 2·atanh s, and 2s = f - sf.
func logTail[T Float](f T) T {
	s := f / (2 + f)
	z := s * s
	if wide[T]() { // 2·atanh(s)/s - 2, over z
		return s * (f - z*poly5(z,
			0.6666666666666734, 0.39999999999416425, 0.28571428742103583, 0.2222219859562387,
			poly3(z, 0.18183563398370794, 0.1531406980656843, 0.14795791848611017)))
	}
	return s * (f - z*poly3(z, 0.66666776, 0.3997758, 0.2987096))
}

// CPULog is math.Log.
func CPULog[T Float](x T) T {
	e, m := reduceLog(x)
	hi, lo := ln2[T]()
	y := (e*hi + (m - 1)) - (logTail(m-1) - e*lo)
	if !isNormal(x) {
		y = T(math.Log(float64(x)))
	}
	return y
}

// CPULog1p is math.Log1p.
func CPULog1p(x float64) float64 {
	sum := 1 + x
	e, m := reduceLog(sum)
	hi, lo := ln2[float64]()
	lost := (x - (sum - 1)) / sum
	y := timesSign(abs((e*hi+(m-1))-(logTail(m-1)-(e*lo+lost))), x)
	if !isNormal(sum) {
		y = math.Log1p(x)
	}
	return y
}

// logTimes returns log m times a constant, as an exact product and a small rest.
func logTimes[T Float](m, constantHi, constantLo T) (hi, lo T) {
	f := m - 1
	fHi := high(f)
	return fHi * constantHi, (f-fHi-logTail(f))*(constantHi+constantLo) + fHi*constantLo
}

// CPULog2 is math.Log2.
func CPULog2[T Float](x T) T {
	const single, double = 0x1.716p0, 0x1.7154768p0
	e, m := reduceLog(x)
	hi, lo := logTimes(m, by[T](single, double), by[T](math.Log2E-single, math.Log2E-double))
	y := (e + hi) + lo
	if !isNormal(x) {
		y = T(math.Log2(float64(x)))
	}
	return y
}

// CPULog10 is math.Log10. It takes some care to be exact for powers of ten.
func CPULog10(x float64) float64 {
	const ofEHi = 0x1.bcb7b18p-2
	const ofTwo, ofTwoHi = math.Ln2 / math.Ln10, 0x1.34413509f8p-2
	e, m := reduceLog(x)
	hi, lo := logTimes(m, ofEHi, math.Log10E-ofEHi)
	first := e * ofTwoHi
	sum := first + hi
	y := sum + ((first - sum + hi) + (lo + e*(ofTwo-ofTwoHi)))
	if !isNormal(x) {
		y = math.Log10(x)
	}
	return y
}
