package opt

import (
	"cmp"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// A hoister finds one condition, the guard, under which some of a loop's checks pass in every round.
type hoister struct {
	guard
	*analysis.Loop
	kept []*ir.Check
}

func newHoister(loop *ir.For, addressed analysis.VarSet, axes ...analysis.Axis) *hoister {
	return &hoister{Loop: analysis.NewLoop(loop, addressed, axes...)}
}

// hoist returns list without the checks that the guard covers. reached is a condition, the same in
// every round, without which list does not run: its checks must not fail the guard then.
func (h *hoister) hoist(list []ir.Stmt, reached *ir.Expr) (out []ir.Stmt) {
	for _, s := range list {
		switch s := s.(type) {
		case *ir.Check:
			if !h.cover(s, reached) {
				if out = append(out, s); s.Unless == nil {
					h.kept = append(h.kept, s)
				}
			}
		case *ir.If:
			then, otherwise := reached, reached
			if cond := h.Expand(s.Cond); h.Invariant(cond) {
				then, otherwise = ir.Binary(ir.AndAlso, reached, cond), ir.Binary(ir.AndAlso, reached, ir.Negate(cond))
			}
			out = append(out, &ir.If{Pos: s.Pos, Cond: s.Cond, Then: h.hoist(s.Then, then), Else: h.hoist(s.Else, otherwise), Versioned: s.Versioned})
			if ir.FinalExit(s.Then) != nil {
				reached = otherwise
			}
		case *ir.Block:
			out = append(out, &ir.Block{Label: s.Label, Body: h.hoist(s.Body, reached)})
		case *ir.For: // a short one with constant bounds
			inner := *s
			h.Axes = append(h.Axes, analysis.AxisOf(s))
			inner.Body = h.hoist(s.Body, reached)
			h.Axes = h.Axes[:len(h.Axes)-1]
			out = append(out, &inner)
		default:
			out = append(out, s)
		}
	}
	return out
}

// cover adds to the guard what makes c pass in every round, and reports whether it could.
func (h *hoister) cover(c *ir.Check, reached *ir.Expr) bool {
	a, b := h.Expand(c.A), h.Expand(c.B)
	h.unless = cmp.Or(c.Unless, ir.Truth(false))
	defer func() { h.unless = nil }()
	if narrow := a.Args; a.Op == ir.Convert && c.Op != ir.Ne && !h.Affine(a) && h.Invariant(b) && narrow[0].Type.IsInteger() && narrow[0].Type.Size < 8 {
		// Arithmetic in a narrow type is the same as in an int, provided that the result fits.
		a, b = widen(narrow[0]), ir.Binary(ir.Min, b, ir.Cast(ir.I64, narrow[0].Type.Greatest()))
	}
	switch {
	case c.Op == ir.Ne:
		if !h.Invariant(a) || !h.Invariant(b) {
			return false
		}
		h.require(reached, ir.Binary(ir.Ne, a, b))
	case !h.Affine(a) || !h.Affine(b):
		return false
	case h.Invariant(b):
		h.confine(a, c.Op, b, reached)
	default: // the bounds of a slice that moves: neither a nor the room between them is negative
		room, plenty := b.Minus(a), ir.Index(1<<61)
		if c.Op == ir.Lt {
			room = room.Minus(ir.Index(1))
		}
		h.confine(a, ir.Le, plenty, reached)
		h.confine(room, ir.Le, plenty, reached)
	}
	return true
}

// confine adds to the guard that 0 <= e op limit throughout. That holds if it holds for the least
// and the greatest value of e, and these are so close that e cannot wrap round between them.
func (h *hoister) confine(e *ir.Expr, op ir.Op, limit, reached *ir.Expr) {
	least, greatest := h.extent(e, reached)
	h.bound(reached, greatest, op, limit)
	if !least.NonNegative() {
		h.bound(reached, least, op, limit)
	}
}

// extent returns the least and the greatest value of the linear e, and adds to the guard that they are close.
func (h *hoister) extent(e, reached *ir.Expr) (least, greatest *ir.Expr) {
	least = e.Rewrite(func(e *ir.Expr) *ir.Expr {
		if ax := h.Axis(e.Var); ax != nil {
			return ir.Cast(e.Type, ax.First)
		}
		return nil
	})
	greatest = least
	for _, ax := range h.Axes {
		slope := h.Slope(e, ax.Var)
		h.require(reached, modest(slope, ax.Steps))
		travel := slope.Times(ax.Steps)
		switch {
		case slope.Op != ir.Const:
			least, greatest = least.Plus(ir.Binary(ir.Min, travel, ir.Index(0))), greatest.Plus(ir.Binary(ir.Max, travel, ir.Index(0)))
		case slope.NonNegative():
			greatest = greatest.Plus(travel)
		default:
			least = least.Plus(travel)
		}
	}
	return least, greatest
}

// modest returns a condition under which steps is not negative, and slope*steps is below 2⁵⁶ in size.
func modest(slope, steps *ir.Expr) *ir.Expr {
	below := func(e *ir.Expr, n uint64) *ir.Expr { return ir.Cast(ir.U64, e).Less(ir.Int(ir.U64, int64(n))) }
	switch {
	case slope.Is(0):
		return ir.Truth(true)
	case slope.Op == ir.Const:
		return below(steps, 1<<56/min(slope.Bits, -slope.Bits))
	}
	return ir.Binary(ir.AndAlso, below(steps, 1<<28), below(slope.Plus(ir.Index(1<<28)), 1<<29))
}

// widen returns the sum or product e as an I64, whose low bits are the same.
func widen(e *ir.Expr) *ir.Expr {
	if e.Op == ir.Add || e.Op == ir.Sub || e.Op == ir.Mul {
		return ir.Binary(e.Op, widen(e.Args[0]), widen(e.Args[1]))
	}
	return ir.Cast(ir.I64, e)
}
