package lanes

import (
	"math"
	"math/bits"

	"github.com/suri/suri/internal/compile/ir"
)

// An interval holds every value of an integer. A U64 is read as an I64.
type interval struct{ lo, hi int64 }

var (
	anything = interval{math.MinInt64, math.MaxInt64}
	int32s   = interval{math.MinInt32, math.MaxInt32}
	uint32s  = interval{0, math.MaxUint32}
	small    = interval{-1 << 29, 1<<29 - 1} // a few of these add up to an int32
)

func intervalOf(t *ir.Type) interval {
	switch {
	case t.Size == 8 || t.Kind == ir.Float:
		return anything
	case t.Kind == ir.Signed:
		return interval{-1 << (t.Bits() - 1), 1<<(t.Bits()-1) - 1}
	}
	return interval{0, 1<<t.Bits() - 1}
}

func (a interval) in(b interval) bool { return a.lo >= b.lo && a.hi <= b.hi }

func (a interval) union(b interval) interval { return interval{min(a.lo, b.lo), max(a.hi, b.hi)} }

// meet returns the part of a that lies in b. If there is none the code cannot be reached, and any
// answer is right.
func (a interval) meet(b interval) interval {
	return interval{min(max(a.lo, b.lo), b.hi), max(min(a.hi, b.hi), b.lo)}
}

// corners returns the interval of f, which is monotonic in each operand.
func corners(a, b interval, f func(x, y int64) int64) interval {
	p, q, r, s := f(a.lo, b.lo), f(a.lo, b.hi), f(a.hi, b.lo), f(a.hi, b.hi)
	return interval{min(p, q, r, s), max(p, q, r, s)}
}

func (a interval) magnitude() float64 { return max(-float64(a.lo), float64(a.hi)) }

// apply returns the interval of a op b, for operands of type t.
func apply(op ir.Op, t *ir.Type, a, b interval) interval {
	if r := unwrapped(op, t, a, b); r.in(intervalOf(t)) {
		return r
	}
	return intervalOf(t)
}

// unwrapped is apply for an operation that does not wrap round at less than 64 bits.
func unwrapped(op ir.Op, t *ir.Type, a, b interval) interval {
	const roomy = 1 << 62
	natural := a.lo >= 0 && b.lo >= 0
	ordered := natural || t.Kind == ir.Signed // the numbers are what their intervals say
	switch {
	case op == ir.Add && a.magnitude()+b.magnitude() < roomy:
		return interval{a.lo + b.lo, a.hi + b.hi}
	case op == ir.Sub && a.magnitude()+b.magnitude() < roomy:
		return interval{a.lo - b.hi, a.hi - b.lo}
	case op == ir.Mul && a.magnitude()*b.magnitude() < roomy:
		return corners(a, b, func(x, y int64) int64 { return x * y })
	case op == ir.Shl && b.in(interval{0, 62}) && a.magnitude()*float64(int64(1)<<b.hi) < roomy:
		return corners(a, b, func(x, y int64) int64 { return x << y })
	case op == ir.Shr && b.lo >= 0 && ordered:
		return corners(a, b, func(x, y int64) int64 { return x >> y })
	case op == ir.Shr && b.lo > 0:
		return interval{0, int64(uint64(math.MaxUint64) >> b.lo)}
	case op == ir.Div && ordered && b.lo > 0:
		return corners(a, b, func(x, y int64) int64 { return x / y })
	case op == ir.Div && natural:
		return interval{0, a.hi}
	case op == ir.Div && ordered && a.lo > -roomy:
		return interval{min(a.lo, -a.hi), max(a.hi, -a.lo)}
	case op == ir.Rem && ordered && b.lo > -roomy && (b.lo > 0 || b.hi < 0):
		most := max(b.hi, -b.lo) - 1
		return interval{min(0, max(a.lo, -most)), max(0, min(a.hi, most))}
	case op == ir.Rem && ordered:
		return a.union(interval{})
	case op == ir.Rem && b.lo > 0:
		return interval{0, b.hi - 1}
	case op == ir.And && natural:
		return interval{0, min(a.hi, b.hi)}
	case op == ir.And && a.lo >= 0:
		return interval{0, a.hi}
	case op == ir.And && b.lo >= 0:
		return interval{0, b.hi}
	case op == ir.And || op == ir.Or || op == ir.Xor:
		both := a.union(b)
		top := int64(uint64(1)<<bits.Len64(uint64(max(both.hi, ^both.lo))) - 1)
		return interval{both.lo >> 63 &^ top, top}
	case op == ir.Min && ordered:
		return interval{min(a.lo, b.lo), min(a.hi, b.hi)}
	case op == ir.Max && ordered:
		return interval{max(a.lo, b.lo), max(a.hi, b.hi)}
	}
	return anything
}
