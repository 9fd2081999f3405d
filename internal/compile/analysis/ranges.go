package analysis

import (
	"math"

	"github.com/suri/suri/internal/compile/ir"
)

// An interval holds every value of an integer expression. A U64 is read as an I64.
type interval struct{ lo, hi int64 }

// Ranges holds the intervals of variables that never change.
type Ranges map[*ir.Var]interval

// FindRanges returns what constants, loop bounds and the widths of types say of the variables of body.
func FindRanges(body []ir.Stmt) Ranges {
	known := make(Ranges)
	for s := range ir.All(body) {
		switch s := s.(type) {
		case *ir.Decl:
			if s.Var.Type.IsInteger() && !s.Var.Mutable {
				known[s.Var] = known.of(s.Init)
			}
		case *ir.For:
			if lo, hi := known.of(s.Lo), known.of(s.Hi); s.Var.Type.Kind == ir.Signed || lo.lo >= 0 && hi.lo >= 0 {
				known[s.Var] = interval{lo.lo, max(lo.lo, max(hi.hi, math.MinInt64+1)-1)}
			}
		}
	}
	return known
}

// Passes reports whether c is sure to pass.
func (r Ranges) Passes(c *ir.Check) bool {
	a, b := r.of(c.A), r.of(c.B)
	if c.Op == ir.Ne {
		return a.hi < b.lo || b.hi < a.lo
	}
	return a.lo >= 0 && (a.hi < b.lo || c.Op == ir.Le && a.hi == b.lo)
}

// of returns an interval for the integer e.
func (r Ranges) of(e *ir.Expr) interval {
	all := interval{math.MinInt64, math.MaxInt64}
	if bits := e.Type.Bits(); bits < 64 && e.Type.Kind == ir.Signed {
		all = interval{-1 << (bits - 1), 1<<(bits-1) - 1}
	} else if bits < 64 {
		all = interval{0, 1<<bits - 1}
	}
	if v, ok := r.unwrapped(e); ok && v.lo >= all.lo && v.hi <= all.hi {
		all = v
	}
	if e.NonNegative() {
		all = interval{max(all.lo, 0), max(all.hi, 0)}
	}
	return all
}

// unwrapped returns an interval that e would have if its last operation did not wrap round.
func (r Ranges) unwrapped(e *ir.Expr) (v interval, ok bool) {
	switch {
	case e.Op == ir.Const:
		return interval{e.Int64(), e.Int64()}, true
	case e.Op == ir.Ref:
		v, ok = r[e.Var]
		return v, ok
	case e.Op == ir.Convert && e.Args[0].Type.IsInteger():
		return r.of(e.Args[0]), true
	case e.Op < ir.Add || e.Op > ir.Max:
		return v, false
	}
	a, b := r.of(e.Args[0]), r.of(e.Args[1])
	small, natural := a.within(1<<31) && b.within(1<<31), a.lo >= 0 && b.lo >= 0
	switch e.Op {
	case ir.Add:
		return interval{a.lo + b.lo, a.hi + b.hi}, a.within(1<<61) && b.within(1<<61)
	case ir.Sub:
		return interval{a.lo - b.hi, a.hi - b.lo}, a.within(1<<61) && b.within(1<<61)
	case ir.Mul:
		return interval{a.lo * b.lo, a.hi * b.hi}, natural && small
	case ir.Div:
		return interval{a.lo / max(b.hi, 1), a.hi / max(b.lo, 1)}, natural && b.lo > 0
	case ir.Rem:
		return interval{0, b.hi - 1}, b.lo > 0 && (a.lo >= 0 || e.Type.Kind == ir.Unsigned)
	case ir.Shr:
		return interval{0, a.hi >> max(b.lo, 0)}, natural
	case ir.And:
		if a.lo < 0 || b.lo >= 0 && b.hi < a.hi {
			a = b
		}
		return interval{0, a.hi}, a.lo >= 0
	case ir.Min:
		return interval{min(a.lo, b.lo), min(a.hi, b.hi)}, natural || e.Type.Kind == ir.Signed
	case ir.Max:
		return interval{max(a.lo, b.lo), max(a.hi, b.hi)}, natural || e.Type.Kind == ir.Signed
	default:
		return v, false
	}
}

func (v interval) within(limit int64) bool { return v.lo >= -limit && v.hi <= limit }
