package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// A hoister finds one condition, the guard, under which some of a loop's checks pass in every round.
type hoister struct {
	loop        *ir.For
	first, last *ir.Expr // the loop variable's values, as I64
	inside      targets  // declared in the loop
	changing    targets  // declared outside, and perhaps changed in it

	guards []*ir.Expr
	kept   []*ir.Check
}

func newHoister(loop *ir.For, addressed targets, first, last *ir.Expr) *hoister {
	h := &hoister{loop: loop, first: first, last: last, inside: targets{loop.Var: true}, changing: make(targets)}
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

// guard returns the condition under which the result of hoist may run.
func (h *hoister) guard() *ir.Expr {
	all := ir.Truth(true)
	for _, g := range h.guards {
		all = ir.Binary(ir.AndAlso, all, g)
	}
	return all
}

// hoist returns list without the checks that the guard covers. reached is a condition, the same in
// every round, without which list does not run: its checks must not fail the guard then.
func (h *hoister) hoist(list []ir.Stmt, reached *ir.Expr) (out []ir.Stmt) {
	for _, s := range list {
		switch s := s.(type) {
		case *ir.Check:
			if terms := h.cover(s); terms != nil {
				h.require(reached, terms)
				continue
			}
			h.kept = append(h.kept, s)
		case *ir.If:
			then, otherwise := reached, reached
			if cond := h.expand(s.Cond); h.invariant(cond) {
				then, otherwise = ir.Binary(ir.AndAlso, reached, cond), ir.Binary(ir.AndAlso, reached, ir.Negate(cond))
			}
			out = append(out, &ir.If{Cond: s.Cond, Then: h.hoist(s.Then, then), Else: h.hoist(s.Else, otherwise)})
			if endsInExit(s.Then) {
				reached = otherwise
			}
			continue
		case *ir.Block:
			out = append(out, &ir.Block{Label: s.Label, Body: h.hoist(s.Body, reached)})
			continue
		case *ir.For:
			inner := *s
			inner.Body = h.hoist(s.Body, reached)
			out = append(out, &inner)
			continue
		}
		out = append(out, s)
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

func (h *hoister) require(reached *ir.Expr, terms []*ir.Expr) {
	for _, term := range terms {
		term = ir.Binary(ir.OrElse, ir.Negate(reached), term)
		if !slices.ContainsFunc(h.guards, func(g *ir.Expr) bool { return ir.Equal(g, term) }) {
			h.guards = append(h.guards, term)
		}
	}
}

// cover returns conditions under which c passes in every round, or nil. If both sides of c move
// in a straight line and neither wraps, it is enough that c passes in the first and the last.
func (h *hoister) cover(c *ir.Check) []*ir.Expr {
	a, b := h.expand(c.A), h.expand(c.B)
	holds := func(i *ir.Expr) *ir.Expr { return (&ir.Check{Op: c.Op, A: h.at(a, i), B: h.at(b, i)}).Holds() }
	if h.invariant(a) && h.invariant(b) {
		return []*ir.Expr{holds(h.first)}
	}
	slopeA, slopeB := h.slope(a), h.slope(b)
	if slopeA == nil || slopeB == nil || c.Op == ir.Ne {
		return nil
	}
	terms := []*ir.Expr{holds(h.last)}
	if slopeA.Is(1) && slopeB.Is(0) {
		if a.NonNegative() && h.isCounter(a) {
			return terms
		}
		return append(terms, (&ir.Check{Op: ir.Le, A: h.at(a, h.first), B: h.at(a, h.last)}).Holds())
	}
	terms = append(terms, holds(h.first))
	for _, side := range [][2]*ir.Expr{{a, slopeA}, {b, slopeB}} {
		if !side[1].Is(0) {
			terms = append(terms, ir.Prelude("suri_steady", ir.Bool, h.at(side[0], h.first), side[1], h.last.Minus(h.first)))
		}
	}
	return terms
}

// expand writes e without the variables that the loop declares, as far as it can.
func (h *hoister) expand(e *ir.Expr) *ir.Expr {
	return e.Expand(func(v *ir.Var) bool { return h.inside[v] })
}

// invariant reports whether e can be worked out before the loop.
func (h *hoister) invariant(e *ir.Expr) bool {
	return !e.Any(func(e *ir.Expr) bool {
		return e.Op == ir.Deref || e.Op == ir.Element && e.Args[1].Op != ir.Const || h.inside[e.Var] || h.changing[e.Var]
	})
}

// isCounter reports whether e is the loop variable, perhaps widened.
func (h *hoister) isCounter(e *ir.Expr) bool {
	return e.Var == h.loop.Var || e.Op == ir.Convert && e.Args[0].Var == h.loop.Var
}

// slope returns by how much the 64-bit integer e grows when the loop variable grows by 1, modulo
// 2⁶⁴, or nil if that is not the same throughout.
func (h *hoister) slope(e *ir.Expr) *ir.Expr {
	switch {
	case !e.Type.IsInteger() || e.Type.Size != 8:
		return nil
	case h.invariant(e):
		return ir.Index(0)
	case h.isCounter(e):
		return ir.Index(1)
	case e.Op == ir.Convert:
		return h.slope(e.Args[0])
	case e.Op != ir.Add && e.Op != ir.Sub && e.Op != ir.Mul && e.Op != ir.Shl:
		return nil
	}
	x, y := e.Args[0], e.Args[1]
	if e.Op == ir.Mul && h.invariant(x) {
		x, y = y, x
	}
	left, right := h.slope(x), h.slope(y)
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

// at returns e with the loop variable at i.
func (h *hoister) at(e, i *ir.Expr) *ir.Expr {
	return e.Rewrite(func(e *ir.Expr) *ir.Expr {
		if e.Var == h.loop.Var {
			return ir.Cast(e.Type, i)
		}
		return nil
	})
}
