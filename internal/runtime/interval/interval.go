package interval

import (
	"math"
	"math/bits"
)

// An Interval holds the integers from Lo to Hi. An empty one is that of code that never runs.
type Interval struct{ Lo, Hi int64 }

// All holds every integer, and None holds none.
var (
	All  = Interval{math.MinInt64, math.MaxInt64}
	None = Interval{1, 0}
)

// Point returns the interval of v alone.
func Point(v int64) Interval { return Interval{v, v} }

// Empty reports whether a holds nothing.
func (a Interval) Empty() bool { return a.Lo > a.Hi }

// Within reports whether all of a is in b.
func (a Interval) Within(b Interval) bool { return a.Empty() || a.Lo >= b.Lo && a.Hi <= b.Hi }

// Natural reports whether nothing in a is negative.
func (a Interval) Natural() bool { return a.Empty() || a.Lo >= 0 }

// Hull returns the least interval that holds a and b.
func (a Interval) Hull(b Interval) Interval { return Apply(Hull, a, b) }

// Meet returns what a and b have in common.
func (a Interval) Meet(b Interval) Interval { return Apply(Meet, a, b) }

// Apply returns an interval that holds the result of op, from Add to Given, for all operands in a
// and b. Arithmetic is that of int64 in package ir: it wraps, and division by zero has a value.
func Apply(op Op, a, b Interval) Interval {
	switch {
	case op == Hull && a.Empty():
		return b
	case op == Hull && b.Empty():
		return a
	case op == Given && !b.Natural():
		return All
	case a.Empty() || b.Empty():
		return None
	}
	switch op {
	case Add:
		return ends(op, a, b.Lo, b.Hi)
	case Sub:
		return ends(op, a, b.Hi, b.Lo)
	case Mul:
		return corners(op, a, b)
	case Div:
		if b.Lo > 0 {
			return corners(op, a, b)
		} else if b.Lo == 0 {
			return a.Hull(Point(0))
		}
	case Shr:
		if b.Lo >= 0 {
			return corners(op, a, b)
		}
	case Rem:
		if b.Lo > 0 {
			a = Interval{max(a.Lo, 1-b.Hi), min(a.Hi, b.Hi-1)}
		}
		return Interval{min(a.Lo, 0), max(a.Hi, 0)}
	case And:
		if a.Lo < 0 && b.Lo < 0 {
			return bitwise(a.Hull(b))
		} else if a.Lo < 0 || b.Lo >= 0 && b.Hi < a.Hi {
			a = b
		}
		return Interval{0, a.Hi}
	case Or:
		return bitwise(a.Hull(b))
	case Min:
		return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}
	case Max:
		return Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}
	case Hull:
		return Interval{min(a.Lo, b.Lo), max(a.Hi, b.Hi)}
	case Meet:
		return Interval{max(a.Lo, b.Lo), min(a.Hi, b.Hi)}
	case Span:
		return Interval{a.Lo, b.Hi}
	case Except:
		return except(a, b)
	case Wrap:
		if a.Within(b) {
			return a
		}
		return b
	case Given:
		return a
	default:
	}
	return All
}

// bitwise returns all the numbers that take no more bits than those of a.
func bitwise(a Interval) Interval {
	top := int64(1)<<bits.Len64(uint64(max(a.Hi, ^a.Lo))) - 1
	return Interval{a.Lo >> 63 &^ top, top}
}

func except(a, b Interval) Interval {
	switch {
	case b.Lo != b.Hi:
	case a == b:
		return None
	case a.Lo == b.Lo:
		a.Lo++
	case a.Hi == b.Lo:
		a.Hi--
	}
	return a
}

// ends bounds an operation that rises with a, and is least with lo and greatest with hi.
func ends(op Op, a Interval, lo, hi int64) Interval {
	least, ok := exact(op, a.Lo, lo)
	if greatest, alsoOK := exact(op, a.Hi, hi); ok && alsoOK {
		return Interval{least, greatest}
	}
	return All
}

// corners bounds an operation whose extremes lie at those of its operands.
func corners(op Op, a, b Interval) Interval {
	out := Interval{math.MaxInt64, math.MinInt64}
	for _, x := range [2]int64{a.Lo, a.Hi} {
		for _, y := range [2]int64{b.Lo, b.Hi} {
			v, ok := exact(op, x, y)
			if !ok {
				return All
			}
			out = Interval{min(out.Lo, v), max(out.Hi, v)}
		}
	}
	return out
}

// exact returns x op y, and whether that did not wrap.
func exact(op Op, x, y int64) (int64, bool) {
	switch op {
	case Add:
		return x + y, (x+y < x) == (y < 0)
	case Sub:
		return x - y, (x-y > x) == (y < 0)
	case Mul:
		high, low := bits.Mul64(uint64(x), uint64(y))
		return int64(low), int64(high)-x>>63&y-y>>63&x == int64(low)>>63
	case Div:
		return x / y, true
	default:
		return x >> y, true
	}
}
