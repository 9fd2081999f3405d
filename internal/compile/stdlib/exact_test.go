package stdlib

import (
	"math"
	"math/big"
)

// An exact is a number of so many bits that the plainest formulas are good enough to judge by.
type exact struct{ *big.Float }

const exactBits = 320

func exactly(x float64) exact { return exact{new(big.Float).SetPrec(exactBits).SetFloat64(x)} }

func (a exact) plus(b exact) exact  { return exact{new(big.Float).Add(a.Float, b.Float)} }
func (a exact) minus(b exact) exact { return exact{new(big.Float).Sub(a.Float, b.Float)} }
func (a exact) times(b exact) exact { return exact{new(big.Float).Mul(a.Float, b.Float)} }
func (a exact) over(b exact) exact  { return exact{new(big.Float).Quo(a.Float, b.Float)} }
func (a exact) sqrt() exact         { return exact{new(big.Float).Sqrt(a.Float)} }

func (a exact) float() float64 {
	x, _ := a.Float64()
	return x
}

var one, two = exactly(1), exactly(2)

// series adds up terms, of which the nth is the one before times x / divisor(n).
func series(first, x exact, divisor func(n float64) float64) exact {
	sum := first
	for n, term := 1.0, first; term.Sign() != 0 && term.MantExp(nil) > first.MantExp(nil)-exactBits; n++ {
		term = term.times(x).over(exactly(divisor(n)))
		sum = sum.plus(term)
	}
	return sum
}

func (a exact) exp() exact {
	y := series(one, a.times(exactly(0x1p-20)), func(n float64) float64 { return n })
	for range 20 {
		y = y.times(y)
	}
	return y
}

// solve refines a root of f - a by Newton's method.
func (a exact) solve(guess float64, f, slope func(exact) exact) exact {
	x := exactly(guess)
	for range 3 {
		x = x.minus(f(x).minus(a).over(slope(x)))
	}
	return x
}

func (a exact) log() exact { return a.solve(math.Log(a.float()), exact.exp, exact.exp) }

func (a exact) smallSin() exact {
	return series(a, a.times(a), func(n float64) float64 { return -2 * n * (2*n + 1) })
}

var pi = func() exact {
	x := exactly(math.Pi)
	for range 2 {
		x = x.plus(x.smallSin())
	}
	return x
}()

func (a exact) sin() exact {
	return a.minus(pi.times(exactly(2 * math.Round(a.float()/(2*math.Pi))))).smallSin()
}

func (a exact) cos() exact { return a.plus(pi.over(two)).sin() }
func (a exact) tan() exact { return a.sin().over(a.cos()) }

func (a exact) asin() exact { return a.solve(math.Asin(a.float()), exact.sin, exact.cos) }

func (a exact) atan() exact {
	return a.solve(math.Atan(a.float()), exact.tan, func(x exact) exact { return one.over(x.cos().times(x.cos())) })
}

func (a exact) erf() exact {
	square := a.times(a)
	return series(a, square, func(n float64) float64 { return n + 0.5 }).times(two).over(square.exp().times(pi.sqrt()))
}
