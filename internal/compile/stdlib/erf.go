package stdlib

import "math"

// erfNear returns erf x, for |x| ≤ 1. Its polynomial is erf(x)/x - 1.
func erfNear[T Float](x T) T {
	z := x * x
	if wide[T]() {
		return x + x*(0.12837916709551256+z*(-0.3761263890318341+z*poly9(z,
			0.11283791670940406, -0.026866170642568746, 0.005223977602006604, -0.0008548325744378885,
			0.00012055288330462331, -1.4924615937044061e-05, 1.6445987945568013e-06, -1.6197850803170086e-07,
			poly2(z, 1.3675479258230839e-08, -7.715009738287277e-10))))
	}
	return x + x*(0.12837917+z*(-0.3761263+z*poly5(z, 0.11283618, -0.026855126, 0.0051907334, -0.0008030753, 7.920321e-05)))
}

// CPUErf is math.Erf.
func CPUErf[T Float](x T) T {
	a := abs(x)
	if limit := by[T](4, 6); a > limit {
		a = limit
	}
	var y T
	switch {
	case !below(1, a):
		y = erfNear(a)
	case wide[T](): // the polynomial is erfc(a)·exp(a²)
		t := (a - 1) / (a + 3)
		y = 1 - expNormal(-a*a)*(0.427583576155807+t*poly9(t,
			-1.0928480591356053, 1.3770969228177545, -1.223484107705554, 0.7239166897853432,
			-0.22394701686561042, -0.022369053683516, 0.0426199261029047, -0.00206037692041358,
			poly3(t, -0.008805425250582076, 0.0011007752221890489, 0.001323226435727255)))
	default: // it is log₂ erfc a
		t := a - 1
		exponent := -2.6684167 + t*poly5(t, -3.8072214, -1.2164013, -0.059702553, 0.013958268, poly2(t, -0.0023916182, 0.00020141822))
		k := nearest(exponent)
		r := exponent - k.n
		y = 1 - k.scale(1+r*poly5(r, 0.693147, 0.24022244, 0.055506796, 0.009671505, 0.0013282575))
	}
	return timesSign(y, x)
}

// CPUErfc is math.Erfc.
func CPUErfc[T Float](x T) T {
	a := abs(x)
	if limit := by[T](11, 28); a > limit {
		a = limit
	}
	var y T
	switch {
	case !wide[T]():
		y = T(erfcSingle(float64(a)))
	case a > 0.5:
		y = T(erfcDouble(float64(a)))
	default:
		y = 1 - erfNear(a)
	}
	if x < 0 {
		y = 2 - y
	}
	return y
}

// erfcSingle returns erfc a to some 26 bits, for 0 ≤ a ≤ 11. Its polynomial is erfc(a)·exp(a²) / t.
func erfcSingle(a float64) float64 {
	t := 1 / (a + 3)
	power, _ := exp2Single(-math.Log2E * a * a)
	return power * t * poly9(t,
		0.5641357033699282, 1.6963786647874923, 4.677963200869807, 14.780200486358407,
		7.438864610703737, 240.95013794938666, -722.6151447859917, 2777.358376736771,
		poly3(t, -4311.154969130799, 1662.7035982161187, 810.7335777547648))
}

// erfcDouble returns erfc a, for 1/2 ≤ a ≤ 28, as exp(-a²)·(1+p) / (1+2a).
func erfcDouble(a float64) float64 {
	t := (a - 4) / (a + 4)
	p := 0.2329951186255525 + t*(-0.1396211168405625+t*(0.015379652102622736+t*poly9(t,
		0.06809705425469079, -0.1010390660364523, 0.09373283499841963, -0.06633036580943062,
		0.037167515536248905, -0.016197734083293405, 0.0050319699906397515, -0.0007577731678993316,
		poly9(t,
			-0.00019925677921491428, 0.00015062142336835595, -2.4398821522794287e-05, -1.1222188851787475e-05,
			5.708442856939314e-06, 2.958965905953174e-07, -8.22514328894726e-07, 6.995211949005941e-08,
			poly3(t, 1.058245498617942e-07, -1.322181603599784e-08, -1.0583940998954725e-08)))))
	aHi := high(a)
	k, hi, lo := reduceExp(-aHi * aHi)
	r := hi - (lo + (a-aHi)*(a+aHi))
	q := r + expTail(r)
	return k.scaleAny(1+(p+q+p*q)) / (1 + 2*a)
}
