package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

const (
	maxBatchLoads = 8  // in one round; a loop with more keeps memory busy by itself
	maxBatchBody  = 40 // statements
)

// batchLoads rewrites a GPU kernel's streaming loops so that a thread loads for several rounds
// before it stores for any. CUDA's compiler cannot do that: it does not know that the rounds of a
// loop over the launch are independent, and it will not move a load above a check. It returns the
// rounds that a thread should be given.
//
// The rounds of a batch are best close together, but that changes which thread gets which index.
// Two loops over one range must agree on that, so it is done only in a kernel with a single loop.
func batchLoads(u *unit) {
	fn := u.Func
	loops := 0
	for s := range ir.All(fn.Body) {
		if f, ok := s.(*ir.For); ok && f.Spread == ir.OverLaunch {
			loops++
		}
	}
	addressed := analysis.Addressed(fn.Body)
	fn.Body = ir.MapLoops(fn.Body, func(f *ir.For) []ir.Stmt {
		var batched []ir.Stmt
		switch {
		case f.Spread != ir.OverLaunch || !streams(f.Body):
		case len(f.Axes) > 1 && loops == 1:
			batched = batchRows(f, u.Target, addressed)
		case len(f.Axes) == 1 && loops == 1:
			threads := ir.Prelude(ir.ThreadCount, ir.I64)
			tile := ir.Prelude(ir.BlockIndex, ir.I64).Times(threads).Times(ir.Index(kernel.Batch))
			batched = batchLine(f, tile.Plus(ir.Prelude(ir.ThreadIndex, ir.I64)), threads, addressed)
		default:
			batched = batchLine(f, f.Lo, f.Step, addressed)
		}
		switch {
		case batched == nil:
			return []ir.Stmt{f}
		case analysis.Cooperates(fn.Body):
			u.Tuning.Unroll = 4 * kernel.Batch // to pay for a reduction at the end
		default:
			u.Tuning.Unroll = kernel.Batch
		}
		return batched
	})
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

// batchLine returns f as a loop over batches, whose rounds are gap apart and of which a thread's
// first begins at lo. One that is not whole, or not sure to pass its checks, runs as f did.
// It returns nil if f cannot be batched.
func batchLine(f *ir.For, lo, gap *ir.Expr, addressed analysis.VarSet) []ir.Stmt {
	first := counter("first")
	reach := gap.Times(ir.Index(kernel.Batch - 1))
	h := newHoister(f, addressed, analysis.Axis{Var: f.Var, First: first.Expr(), Steps: reach})
	whole := interleaved(h.hoist(f.Body, ir.Truth(true)), h, f.Var, first.Expr(), gap)
	if whole == nil {
		return nil
	}
	safe := ir.Binary(ir.AndAlso, first.Expr().Plus(reach).Less(f.Hi), h.condition())
	return []ir.Stmt{&ir.For{Var: first, Lo: lo, Hi: f.Hi, Step: f.Step.Times(ir.Index(kernel.Batch)), Hint: ir.Rolled, Body: []ir.Stmt{
		&ir.If{Cond: safe, Then: whole, Else: inTurn(f.Body, f.Var, first.Expr(), gap, f.Hi)},
	}}}
}

// batchRows is batchLine for a matrix or a box. A batch runs down a column, so that its rounds share
// the divisions that place it and, in a stencil, some of their loads. A grid too narrow for a warp's
// loads to coalesce in that way runs as f did.
func batchRows(f *ir.For, target ir.Target, addressed analysis.VarSet) []ir.Stmt {
	row, col := f.Axes[len(f.Axes)-2], f.Axes[len(f.Axes)-1]
	wide := ir.Binary(ir.Le, ir.Index(target.WarpSize), col.Below)
	if wide.Is(0) || f.Hi.Is(0) {
		return nil
	}
	h := newHoister(f, addressed)
	for _, v := range f.Axes {
		h.Axes = append(h.Axes, analysis.Axis{Var: v, First: ir.Index(0), Steps: v.Below.Minus(ir.Index(1))})
	}
	withoutAxes := func(body []ir.Stmt) []ir.Stmt {
		return removeUnused(slices.DeleteFunc(body, func(s ir.Stmt) bool { return slices.Contains(f.Axes, ir.Declares(s)) }))
	}
	top, one, size := counter("top"), ir.Index(1), ir.Index(kernel.Batch)
	whole := interleaved(withoutAxes(h.hoist(f.Body, ir.Truth(true))), h, row, top.Expr(), one)
	if whole == nil {
		return nil
	}

	batch, band := counter("batch"), counter("band")
	bands := row.Below.CeilDiv(size) // in a plane
	batches, inPlane := bands.Times(col.Below), band.Expr()
	place := []ir.Stmt{
		&ir.Decl{Var: band, Init: batch.Expr().Over(col.Below)},
		&ir.Decl{Var: col, Init: batch.Expr().Minus(band.Expr().Times(col.Below))},
	}
	if plane := f.Axes[0]; plane != row {
		place = append(place, &ir.Decl{Var: plane, Init: band.Expr().Over(bands)})
		batches, inPlane = batches.Times(plane.Below), inPlane.Minus(plane.Expr().Times(bands))
	}
	// Threads may differ on the guard, so it has no say in which cells they get.
	safe := ir.Binary(ir.AndAlso, ir.Binary(ir.Le, top.Expr().Plus(size), row.Below), h.condition())
	columns := &ir.For{Var: batch, Lo: f.Lo, Hi: batches, Step: f.Step, Hint: ir.Rolled, Body: append(place,
		&ir.Decl{Var: top, Init: inPlane.Times(size)},
		&ir.If{Cond: safe, Then: whole, Else: inTurn(withoutAxes(slices.Clone(f.Body)), row, top.Expr(), one, row.Below)},
	)}
	return choose(wide, removeUnused([]ir.Stmt{columns}), f)
}

// interleaved returns a batch of rounds of body, in which v is first, first+gap and so on, with all
// their loads in front. It returns nil if body has kept a check, or has no load that can move.
func interleaved(body []ir.Stmt, h *hoister, v *ir.Var, first, gap *ir.Expr) []ir.Stmt {
	body, split := loadsFirst(body, h)
	if len(h.kept) > 0 || split == 0 {
		return nil
	}
	var loads, rest []ir.Stmt
	for k := range int64(kernel.Batch) {
		round := ir.Copy(body, v, first.Plus(gap.Times(ir.Index(k))))
		loads, rest = append(loads, round[:split]...), append(rest, round[split:]...)
	}
	return append(loads, rest...)
}

// inTurn returns those rounds of a batch that are below end, one after another.
func inTurn(body []ir.Stmt, v *ir.Var, first, gap, end *ir.Expr) []ir.Stmt {
	end = ir.Binary(ir.Min, end, first.Plus(gap.Times(ir.Index(kernel.Batch))))
	return []ir.Stmt{&ir.For{Var: v, Lo: first, Hi: end, Step: gap, Hint: ir.Rolled, Body: body}}
}

// loadsFirst returns body rearranged, and how many of its statements can run before all that
// earlier rounds assign: the leading declarations, and the loads of the first assignment.
func loadsFirst(body []ir.Stmt, h *hoister) (out []ir.Stmt, split int) {
	early := func(e *ir.Expr) bool {
		return !e.Any(func(e *ir.Expr) bool {
			return h.Changing[e.Var] || e.Op == ir.Deref && !h.inBuffer(e.Args[0])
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
	p = h.Expand(p)
	if h.Invariant(p) {
		return false
	}
	for p.Op == ir.Offset {
		p = p.Args[0]
	}
	_, ok := p.ArgOffset()
	return ok
}
