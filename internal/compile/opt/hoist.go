package opt

import "github.com/suri/suri/internal/compile/ir"

// A hoister finds one condition, the guard, under which some of a loop's checks pass in every round.
type hoister struct {
	guard
	axes     []axis
	inside   targets // declared in the loop
	changing targets // declared outside, and perhaps changed in it
	kept     []*ir.Check
}

// An axis is a loop variable, which takes values from first to first+steps, both I64.
type axis struct {
	v            *ir.Var
	first, steps *ir.Expr
}

func axisOf(f *ir.For) axis {
	lo := ir.Cast(ir.I64, f.Lo)
	return axis{f.Var, lo, ir.Cast(ir.I64, f.Hi).Minus(lo).Minus(ir.Index(1))}
}

func newHoister(loop *ir.For, addressed targets, axes ...axis) *hoister {
	h := &hoister{axes: axes, inside: targets{loop.Var: true}, changing: make(targets)}
	for s := range ir.All(loop.Body) {
		if v := ir.Declares(s); v != nil {
			h.inside[v] = true
		}
		if a, ok := s.(*ir.Assign); ok && a.Dst.Root().Op == ir.Ref {
			h.changing[a.Dst.Root().Var] = true
		}
	}
	for v := range addressed {
		h.changing[v] = h.changing[v] || v.Mutable
	}
	return h
}

// hoist returns list without the checks that the guard covers. reached is a condition, the same in
// every round, without which list does not run: its checks must not fail the guard then.
func (h *hoister) hoist(list []ir.Stmt, reached *ir.Expr) (out []ir.Stmt) {
	for _, s := range list {
		switch s := s.(type) {
		case *ir.Check:
			if !h.cover(s, reached) {
				h.kept, out = append(h.kept, s), append(out, s)
			}
		case *ir.If:
			then, otherwise := reached, reached
			if cond := h.expand(s.Cond); h.invariant(cond) {
				then, otherwise = ir.Binary(ir.AndAlso, reached, cond), ir.Binary(ir.AndAlso, reached, ir.Negate(cond))
			}
			out = append(out, &ir.If{Cond: s.Cond, Then: h.hoist(s.Then, then), Else: h.hoist(s.Else, otherwise)})
			if endsInExit(s.Then) {
				reached = otherwise
			}
		case *ir.Block:
			out = append(out, &ir.Block{Label: s.Label, Body: h.hoist(s.Body, reached)})
		case *ir.For: // a short one with constant bounds
			inner := *s
			h.axes = append(h.axes, axisOf(s))
			inner.Body = h.hoist(s.Body, reached)
			h.axes = h.axes[:len(h.axes)-1]
			out = append(out, &inner)
		default:
			out = append(out, s)
		}
	}
	return out
}

func endsInExit(list []ir.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	_, ok := list[len(list)-1].(*ir.Exit)
	return ok
}

// cover adds to the guard what makes c pass in every round, and reports whether it could.
func (h *hoister) cover(c *ir.Check, reached *ir.Expr) bool {
	a, b := h.expand(c.A), h.expand(c.B)
	switch {
	case c.Op == ir.Ne:
		if !h.invariant(a) || !h.invariant(b) {
			return false
		}
		h.require(reached, ir.Binary(ir.Ne, a, b))
	case !h.linear(a) || !h.linear(b):
		return false
	case h.invariant(b):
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
		if ax := h.axis(e.Var); ax != nil {
			return ir.Cast(e.Type, ax.first)
		}
		return nil
	})
	greatest = least
	for _, ax := range h.axes {
		slope := h.slope(e, ax.v)
		h.require(reached, modest(slope, ax.steps))
		travel := slope.Times(ax.steps)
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

func (h *hoister) axis(v *ir.Var) *axis {
	for i := range h.axes {
		if h.axes[i].v == v {
			return &h.axes[i]
		}
	}
	return nil
}

// expand writes e in terms of the axes and of what is declared outside the loop, as far as it can.
func (h *hoister) expand(e *ir.Expr) *ir.Expr {
	return e.Expand(func(v *ir.Var) bool { return h.inside[v] && h.axis(v) == nil })
}

// invariant reports whether e can be worked out before the loop.
func (h *hoister) invariant(e *ir.Expr) bool {
	return !e.Any(func(e *ir.Expr) bool {
		return e.Op == ir.Deref || e.Op == ir.Element && e.Args[1].Op != ir.Const || h.inside[e.Var] || h.changing[e.Var]
	})
}

// linear reports whether the 64-bit integer e is, modulo 2⁶⁴, an invariant plus an invariant
// multiple of each axis.
func (h *hoister) linear(e *ir.Expr) bool { return h.slope(e, nil) != nil }

// slope returns that multiple for the axis v, or nil if e is not linear.
func (h *hoister) slope(e *ir.Expr, v *ir.Var) *ir.Expr {
	if e.Op == ir.Convert && h.axis(e.Args[0].Var) != nil && e.Type.Size == 8 && e.Type.IsInteger() {
		e = e.Args[0].Var.Expr() // a narrow counter never wraps
	} else if !e.Type.IsInteger() || e.Type.Size != 8 {
		return nil
	}
	switch {
	case e.Op == ir.Ref && e.Var == v:
		return ir.Index(1)
	case h.invariant(e) || h.axis(e.Var) != nil:
		return ir.Index(0)
	case e.Op == ir.Convert:
		return h.slope(e.Args[0], v)
	case e.Op != ir.Add && e.Op != ir.Sub && e.Op != ir.Mul && e.Op != ir.Shl:
		return nil
	}
	x, y := e.Args[0], e.Args[1]
	if e.Op == ir.Mul && h.invariant(x) {
		x, y = y, x
	}
	left, right := h.slope(x, v), h.slope(y, v)
	switch {
	case left == nil || right == nil:
		return nil
	case e.Op == ir.Add || e.Op == ir.Sub:
		return ir.Binary(e.Op, left, right)
	case !h.invariant(y):
		return nil
	case e.Op == ir.Shl:
		return ir.Binary(ir.Shl, left, y)
	}
	return left.Times(ir.Cast(ir.I64, y))
}

// innermost reports whether f holds no loops but short ones, which the C compiler unrolls.
func innermost(f *ir.For) bool {
	for s := range ir.All(f.Body) {
		if inner, ok := s.(*ir.For); ok {
			if trips, constant := inner.Trips(); !constant || trips > shortTrips && inner.Hint != ir.Lanes {
				return false
			}
		}
	}
	return ir.Count[*ir.Loop](f.Body) == 0
}

// guarded returns a choice between the statements fast and, where the guard fails, the loop slow.
func (h *hoister) guarded(fast []ir.Stmt, slow *ir.For) []ir.Stmt {
	return choose(h.condition(), fast, slow)
}

func choose(cond *ir.Expr, fast []ir.Stmt, slow *ir.For) []ir.Stmt {
	if cond.Is(1) {
		return fast
	}
	if slow.Hint != ir.Unroll {
		slow.Hint = ir.Rolled
	}
	return []ir.Stmt{&ir.If{Cond: cond, Then: fast, Else: []ir.Stmt{slow}}}
}
