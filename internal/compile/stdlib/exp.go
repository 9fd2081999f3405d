package stdlib

import "math"

// ln2 returns log 2 in two parts. The product of the first with an exponent is exact.
func ln2[T Float]() (hi, lo T) {
	const single, double = 0x1.62e4p-1, 0x1.62e42fefa4p-1
	return by[T](single, double), by[T](math.Ln2-single, math.Ln2-double)
}

// reduceExp returns x as k·log 2 + hi - lo, where hi is exact and lo small.
func reduceExp[T Float](x T) (_ whole[T], hi, lo T) {
	k := nearest(x * math.Log2E)
	ln2Hi, ln2Lo := ln2[T]()
	return k, x - k.n*ln2Hi, k.n * ln2Lo
}

// expTail returns eʳ - 1 - r, for |r| ≤ log(2)/2.
func expTail[T Float](r T) T {
	if wide[T]() {
		return r * r * (0.5 + r*poly9(r,
			0.16666666666666602, 0.04166666666661986, 0.008333333333388633, 0.0013888888920556696,
			0.0001984126970833477, 2.480151628510209e-05, 2.755742630162477e-06, 2.76222536971488e-07,
			2.5045437543703686e-08))
	}
	return r * r * poly5(r, 0.49999997, 0.16666548, 0.04166737, 0.008366138, 0.001387627)
}

// scaleAny returns x·2ⁿ for an x near 1, whatever k is. x does not matter if the result is out of range.
func (k whole[T]) scaleAny(x T) T {
	y := k.scale(x)
	if limit := by[T](125, 1021); !below(abs(k.n), limit) {
		step := T(0x1p64)
		if k.n < 0 {
			step = 0x1p-64
		}
		y = nearest(k.n-timesSign(64, k.n)).scale(x) * step
		if !below(k.n, limit+60) {
			y = k.n * largest[T]() // infinity, or NaN
		}
		if k.n < -limit-60 {
			y = 0
		}
	}
	return y
}

// CPUExp is math.Exp.
func CPUExp[T Float](x T) T {
	k, hi, lo := reduceExp(x)
	r := hi - lo
	return k.scaleAny(1 + (r + expTail(r)))
}

// CPUExp2 is math.Exp2.
func CPUExp2[T Float](x T) T {
	k := nearest(x)
	r := x - k.n
	if wide[T]() {
		return k.scaleAny(1 + (r*math.Ln2 + exp2Tail(r)))
	}
	return k.scaleAny(1 + r*(math.Ln2+r*poly5(r, 0.24022649, 0.055503592, 0.009618309, 0.0013391272, 0.00015381818)))
}

// exp2Tail returns 2ʳ - 1 - r·log 2, for |r| ≤ 1/2, in double precision.
func exp2Tail[T Float](r T) T {
	return r * r * (math.Ln2*math.Ln2/2 + r*poly9(r,
		0.055504108664821625, 0.009618129107628407, 0.0013333558146405924, 0.00015403530393551658,
		1.5252733842795598e-05, 1.321548664335714e-06, 1.0178056342044797e-07, 7.0549622634647274e-09,
		poly2(r, 4.455957768878575e-10, 2.563661678833641e-11)))
}

// CPUExpm1 is math.Expm1.
func CPUExpm1(x float64) float64 {
	bounded := x
	if x < -40 {
		bounded = -40
	}
	k, hi, lo := reduceExp(bounded)
	power := k.scale(1)
	y := timesSign(abs((power-1+power*hi)+power*(expTail(hi-lo)-lo)), x)
	if !below(x, 709) {
		y = math.Expm1(x)
	}
	return y
}

// hyperbolic returns sinh x and cosh x, by the formulas for the sum k·log 2 + r.
func hyperbolic(x float64) (sinh, cosh float64) {
	k, hi, lo := reduceExp(x)
	r := hi - lo
	z := r * r
	odd := r*z*poly5(z, // sinh r - hi
		0.16666666666666677, 0.008333333333321376, 0.0001984126988686108, 2.7557243391045e-06,
		2.5109346721374284e-08) - lo
	even := z * (0.5 + z*poly4(z, // cosh r - 1
		0.04166666666660255, 0.0013888888927385688, 2.4801507924916497e-05, 2.762549301561503e-07))
	up, down := k.scale(0.5), 0.5*k.inverse()
	return (up - down + (up+down)*hi) + ((up-down)*even + (up+down)*odd), up + (down + ((up-down)*hi + ((up+down)*even + (up-down)*odd)))
}

// CPUSinh is math.Sinh.
func CPUSinh(x float64) float64 {
	y, _ := hyperbolic(abs(x))
	y = timesSign(y, x)
	if !below(abs(x), 707) {
		y = math.Sinh(x)
	}
	return y
}

// CPUCosh is math.Cosh.
func CPUCosh(x float64) float64 {
	_, y := hyperbolic(abs(x))
	if !below(abs(x), 707) {
		y = math.Cosh(x)
	}
	return y
}

// expNormal is CPUExp for an x whose result is a normal number.
func expNormal[T Float](x T) T {
	k, hi, lo := reduceExp(x)
	r := hi - lo
	return k.scale(1 + (r + expTail(r)))
}

// CPUTanh is math.Tanh.
func CPUTanh[T Float](x T) T {
	a := abs(x)
	if a > 20 {
		a = 20
	}
	var y T
	switch z := a * a; {
	case a > 0.625:
		y = 1 - 2/(expNormal(a+a)+1)
	case wide[T](): // tanh(a)/a - 1, over z
		y = a + a*z*poly9(z,
			-0.33333333333332876, 0.13333333333264671, -0.05396825393236405, 0.02186948759917327,
			-0.008863221281858048, 0.0035919912636977187, -0.0014549688777451195, 0.0005863471878251559,
			poly3(z, -0.00022862242087202093, 7.720675783738537e-05, -1.610141716578462e-05))
	default:
		y = a + a*z*poly5(z, -0.33333284, 0.13331483, -0.05374284, 0.020648556, -0.0057149245)
	}
	return timesSign(y, x)
}
