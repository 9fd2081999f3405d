package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

const (
	maxBatchBytes = 64  // that one round loads; a loop with more keeps memory busy by itself
	maxBatchCost  = 256 // of one round
)

// batchRounds has a thread take several rounds of a light loop over the launch at once. CUDA's
// compiler cannot do that: it does not know that the rounds are independent.
//
// The rounds of a batch are best close together, but that changes which thread gets which index.
// Two loops over one range must agree on that, so it is done only in a kernel with a single loop.
// In a tiled grid they lie along the slowest axis, where a stencil's rounds share the most loads.
func batchRounds(u *unit) {
	addressed, pointers := analysis.Addressed(u.Body), analysis.FindPointsTo(u.Func)
	tiled, single := u.Tuning.TileCols > 0, launchLoops(u.Body) == 1
	rounds, threads := ir.Prelude(ir.RoundCount, ir.I64), ir.Prelude(ir.ThreadCount, ir.I64)
	var batch func(f *ir.For) []ir.Stmt
	batch = func(f *ir.For) []ir.Stmt {
		if f.Spread != ir.OverLaunch || launchLoops(f.Body) > 0 {
			f.Body = ir.MapLoops(f.Body, batch)
			return []ir.Stmt{f}
		}
		if len(f.Axes) == 0 && !tiled || !analysis.Innermost(f) || analysis.Cooperates(f.Body) || cost(f.Body) > maxBatchCost || declaresArray(f.Body) {
			return []ir.Stmt{f}
		}
		lo, gap := f.Lo, f.Step
		if tiled {
			lo, gap = f.Lo.Times(rounds), ir.Index(1)
		} else if single {
			lo, gap = ir.Prelude(ir.BlockIndex, ir.I64).Times(threads).Times(rounds).Plus(ir.Prelude(ir.ThreadIndex, ir.I64)), threads
		}
		first, done, failed := counter("first"), new(ir.Label), new(ir.Label)
		reach := gap.Times(rounds.Minus(ir.Index(1)))
		h := newHoister(f, addressed, analysis.Axis{Var: f.Var, First: first.Expr(), Steps: reach})
		body := h.hoist(f.Body, ir.Truth(true))
		st := findStages(f, body, addressed, pointers)
		if st.bytes == 0 || st.bytes > maxBatchBytes && !tiled || st.gathers && st.bytes > maxBatchBytes/2 || !plainGPU(u.Func) && (len(h.kept) > 0 || st.ifDisjoint) {
			return []ir.Stmt{f}
		}
		if u.Tuning.Unroll = kernel.Batch; analysis.Cooperates(u.Body) {
			u.Tuning.Unroll *= 4 // to pay for a reduction at the end
		}

		u.report.batched(f, body, st.rest, kernel.Batch)

		// Threads may differ on the guard, so it has no say in which rounds they get.
		whole := ir.Binary(ir.AndAlso, first.Expr().Plus(reach).Less(f.Hi), st.guard(h))
		inTurn := *f
		inTurn.Lo, inTurn.Hi, inTurn.Step = first.Expr(), ir.Binary(ir.Min, f.Hi, first.Expr().Plus(gap.Times(rounds))), gap
		inTurn.Spread, inTurn.Hint = ir.Serial, ir.Rolled
		attempt := &ir.If{Cond: whole, Then: append(st.batch(first.Expr(), gap, rounds, ir.MaxRounds, failed), &ir.Exit{Label: done})}
		return []ir.Stmt{&ir.For{
			Var: first, Lo: lo, Hi: f.Hi, Step: f.Step.Times(rounds), Spread: ir.OverLaunch, Hint: ir.Rolled, Pos: f.Pos,
			Body: labelled(done, append(labelled(failed, []ir.Stmt{attempt}), &inTurn)),
		}}
	}
	u.Body = ir.MapLoops(u.Body, batch)
}

// declaresArray reports whether body has an array of its own, which several rounds would each need in registers.
func declaresArray(body []ir.Stmt) bool {
	return ir.Has(body, func(d *ir.Decl) bool { return d.Var.Mutable && d.Var.Type.Kind == ir.Array })
}
