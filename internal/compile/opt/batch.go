package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

const (
	batchRounds   = 4  // rounds whose loads a GPU thread has in flight at once
	maxBatchLoads = 8  // in one round; a loop with more keeps memory busy by itself
	maxBatchBody  = 40 // statements
)

// batchLoads rewrites a GPU kernel's streaming loops so that a thread loads for several rounds
// before it stores for any. CUDA's compiler cannot do that: it does not know that the rounds of a
// loop over the launch are independent, and it will not move a load above a check. It returns the
// rounds that a thread should be given.
func batchLoads(fn *ir.Func) (rounds int) {
	addressed := addressed(fn.Body)
	fn.Body = ir.MapLoops(fn.Body, func(f *ir.For) []ir.Stmt {
		var batched []ir.Stmt
		if f.Spread == ir.OverLaunch && streams(f.Body) {
			batched = batch(f, addressed)
		}
		switch {
		case batched == nil:
			return []ir.Stmt{f}
		case cooperates(fn.Body):
			rounds = 4 * batchRounds // to pay for a reduction at the end
		default:
			rounds = batchRounds
		}
		return batched
	})
	return rounds
}

// streams reports whether body is a few statements in a straight line, with a few loads.
func streams(body []ir.Stmt) bool {
	loads := 0
	ir.Visit(body, func(e *ir.Expr) {
		if e.Op == ir.Deref {
			loads++
		}
	})
	simple := ir.Count[*ir.Decl](body) + ir.Count[*ir.Check](body) + ir.Count[*ir.Assign](body)
	return simple == ir.Count[ir.Stmt](body) && simple <= maxBatchBody && loads > 0 && loads <= maxBatchLoads
}

// batch returns f as a loop over batches, which runs for as long as whole batches are sure to pass
// their checks, followed by f itself for the rest. It returns nil if f has other checks.
func batch(f *ir.For, addressed targets) []ir.Stmt {
	next := &ir.Var{Name: "next", Type: ir.I64, Mutable: true}
	round := func(k int64) *ir.Expr { return next.Expr().Plus(f.Step.Times(ir.Index(k))) }
	last := round(batchRounds - 1)
	h := newHoister(f, addressed, axis{f.Var, round(0), f.Step.Times(ir.Index(batchRounds - 1))})
	if m := f.Matrix; m != nil {
		whole := func(v *ir.Var) axis { return axis{v, ir.Index(0), v.Below.Minus(ir.Index(1))} }
		h.axes = []axis{whole(m.Row), whole(m.Col)}
		h.require(ir.Truth(true), f.Hi.Less(ir.Index(1<<32)))
	}
	body := h.hoist(f.Body, ir.Truth(true))
	if len(h.kept) > 0 {
		return nil
	}
	if f.Matrix != nil {
		body = narrowDivision(body, f.Var)
	}
	body, split := loadsFirst(body, h)
	if split == 0 {
		return nil
	}

	done := &ir.Label{Used: true}
	whole := ir.Binary(ir.AndAlso, last.Less(f.Hi), h.condition())
	loads := []ir.Stmt{&ir.If{Cond: ir.Negate(whole), Then: []ir.Stmt{&ir.Exit{Label: done}}}}
	var rest []ir.Stmt
	for k := range int64(batchRounds) {
		one := ir.Copy(body, f.Var, round(k))
		loads, rest = append(loads, one[:split]...), append(rest, one[split:]...)
	}
	advance := &ir.Assign{Dst: next.Expr(), Src: round(batchRounds)}
	tail := *f
	tail.Lo, tail.Hint = next.Expr(), ir.Rolled
	return with(next, f.Lo, []ir.Stmt{
		&ir.Block{Label: done, Body: []ir.Stmt{&ir.Loop{Body: slices.Concat(loads, rest, []ir.Stmt{advance})}}},
		&tail,
	})
}

// narrowDivision finds the row of cell i in 32 bits, which takes a GPU a fraction of the time.
func narrowDivision(body []ir.Stmt, i *ir.Var) []ir.Stmt {
	first := true
	return ir.Substitute(body, func(e *ir.Expr) *ir.Expr {
		if !first || e.Op != ir.Div || !ir.Equal(e.Args[0], ir.Cast(ir.U64, i.Expr())) {
			return nil
		}
		first = false
		cols := ir.Binary(ir.Max, ir.Cast(ir.U32, e.Args[1]), ir.Int(ir.U32, 1)) // as it is, but now the compiler knows
		return ir.Cast(e.Type, ir.Binary(ir.Div, ir.Cast(ir.U32, e.Args[0]), cols))
	})
}

// loadsFirst returns body rearranged, and how many of its statements can run before all that
// earlier rounds assign: the leading declarations, and the loads of the first assignment.
func loadsFirst(body []ir.Stmt, h *hoister) (out []ir.Stmt, split int) {
	early := func(e *ir.Expr) bool {
		return !e.Any(func(e *ir.Expr) bool {
			return h.changing[e.Var] || e.Op == ir.Deref && !h.inBuffer(e.Args[0])
		})
	}
	for i, s := range body {
		if d, ok := s.(*ir.Decl); ok && early(d.Init) {
			out = append(out, s)
			continue
		}
		if a, ok := s.(*ir.Assign); ok {
			moved := *a
			moved.Src = a.Src.Rewrite(func(e *ir.Expr) *ir.Expr {
				if e.Op == ir.Addr {
					return e // not a load
				}
				if e.Root().Op != ir.Deref || !early(e) {
					return nil
				}
				v := &ir.Var{Name: "loaded", Type: e.Type}
				out = append(out, &ir.Decl{Var: v, Init: e})
				return v.Expr()
			})
			s = &moved
		}
		return slices.Concat(out, []ir.Stmt{s}, body[i+1:]), len(out)
	}
	return body, 0
}

// inBuffer reports whether p is sure to point into a buffer, at an element that depends on the
// round. The rules for a loop over the launch say that no other round writes that.
func (h *hoister) inBuffer(p *ir.Expr) bool {
	p = h.expand(p)
	if h.invariant(p) {
		return false
	}
	for p.Op == ir.Offset {
		p = p.Args[0]
	}
	_, ok := p.ArgOffset()
	return ok
}
