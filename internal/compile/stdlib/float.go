package stdlib

import (
	"math"
	"unsafe"
)

// The elementary functions, named CPUExp and so on, are what math.Exp and device.Exp are compiled to
// for the CPU. They are made to run in vector lanes, and to give the same bits on every processor:
//
//   - They use no tables, no fused multiply-add, and no conversions between floats and 64-bit integers.
//   - A branch is short, or rarely taken. For rare arguments they call package math, which here means
//     the C library.
//
// Those that have a namesake in package device are generic. The rest serve only float64.
//
// Each polynomial is the minimax one, by Remez's algorithm, for the function and interval in its
// comment, weighted by what it adds to the relative error of the result. Its coefficients were rounded
// one at a time, lowest first, and the rest fitted again.

// Float is a type for which there are elementary functions.
type Float interface{ float32 | float64 }

// wide reports whether T is float64. The compiler keeps only the branches that it chooses.
func wide[T Float]() bool { return unsafe.Sizeof(T(0)) == 8 }

// by returns a constant for the precision of T.
func by[T Float](single float32, double float64) T {
	if wide[T]() {
		return T(double)
	}
	return T(single)
}

func largest[T Float]() T { return by[T](math.MaxFloat32, math.MaxFloat64) }

// below is for negating: unlike x >= limit, !below(x, limit) is true of NaN.
func below[T Float](x, limit T) bool { return x < limit }

// within takes its bounds as arguments, since a call on the right of && would make that a branch.
func within[T Float](x, lo, hi T) bool { return lo <= x && x <= hi }

func abs[T Float](x T) T { return T(math.Abs(float64(x))) }

func sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// timesSign returns x with its sign changed if y's is negative.
func timesSign[T Float](x, y T) T {
	if wide[T]() {
		return T(math.Float64frombits(math.Float64bits(float64(x)) ^ math.Float64bits(float64(y))&signBit))
	}
	return T(math.Float32frombits(math.Float32bits(float32(x)) ^ math.Float32bits(float32(y))&(1<<31)))
}

// leading returns the first n significant bits of x.
func leading(x float64, n uint) float64 {
	return math.Float64frombits(math.Float64bits(x) &^ (1<<(53-n) - 1))
}

// high returns the first half of the bits of x. The product of two such numbers is exact.
func high[T Float](x T) T {
	if wide[T]() {
		return T(leading(float64(x), 26))
	}
	return T(math.Float32frombits(math.Float32bits(float32(x)) &^ (1<<12 - 1)))
}

// A whole is a whole number, both as a float and in the low bits of another.
type whole[T Float] struct{ n, bits T }

// nearest rounds x, by adding a number so large that no fraction is left.
func nearest[T Float](x T) whole[T] {
	shift := by[T](0x1.8p23, 0x1.8p52)
	sum := x + shift
	return whole[T]{sum - shift, sum}
}

// scale returns x·2ⁿ, if that and x are normal numbers.
func (k whole[T]) scale(x T) T {
	if wide[T]() {
		return T(math.Float64frombits(math.Float64bits(float64(x)) + math.Float64bits(float64(k.bits))<<52))
	}
	return T(math.Float32frombits(math.Float32bits(float32(x)) + math.Float32bits(float32(k.bits))<<23))
}

// inverse returns 2⁻ⁿ, if that is a normal number.
func (k whole[T]) inverse() T {
	if wide[T]() {
		return T(math.Float64frombits(1023<<52 - math.Float64bits(float64(k.bits))<<52))
	}
	return T(math.Float32frombits(127<<23 - math.Float32bits(float32(k.bits))<<23))
}

// choose returns even or odd, as k is. A branch here would be mispredicted half the time.
func (k whole[T]) choose(even, odd T) T {
	if wide[T]() {
		a, b := math.Float64bits(float64(even)), math.Float64bits(float64(odd))
		return T(math.Float64frombits(a ^ (a^b)&-(math.Float64bits(float64(k.bits))&1)))
	}
	a, b := math.Float32bits(float32(even)), math.Float32bits(float32(odd))
	return T(math.Float32frombits(a ^ (a^b)&-(math.Float32bits(float32(k.bits))&1)))
}

// sign returns something whose sign is the given bit of k.
func (k whole[T]) sign(bit uint) T {
	if wide[T]() {
		return T(math.Float64frombits(math.Float64bits(float64(k.bits)) << (63 - bit)))
	}
	return T(math.Float32frombits(math.Float32bits(float32(k.bits)) << (31 - bit)))
}

// The polynomials take their coefficients lowest first, and follow Estrin's scheme, whose chains are short.

func poly2[T Float](x, a, b T) T             { return a + b*x }
func poly3[T Float](x, a, b, c T) T          { return poly2(x, a, b) + x*x*c }
func poly4[T Float](x, a, b, c, d T) T       { return poly2(x, a, b) + x*x*poly2(x, c, d) }
func poly5[T Float](x, a, b, c, d, rest T) T { return poly4(x, a, b, c, d) + (x*x)*(x*x)*rest }

func poly9[T Float](x, a, b, c, d, e, f, g, h, rest T) T {
	x4 := (x * x) * (x * x)
	return poly5(x, a, b, c, d, poly4(x, e, f, g, h)) + x4*x4*rest
}
