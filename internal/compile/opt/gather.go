package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const (
	maxGatherRounds = 16
	fewRounds       = 4
	maxGatherBytes  = 320 // that a batch loads, and so holds in registers
	maxGatherCost   = 320 // of a batch
	lightRound      = 6   // the cost of one that is nearly all loads
)

// batchGathers has each inner loop that loads from buffers run in batches of rounds, as long as there
// are enough left: first large ones, then small ones. The loop itself does the rest.
func batchGathers(u *unit) {
	addressed, pointers := analysis.Addressed(u.Body), analysis.FindPointsTo(u.Func)
	var batch func(list []ir.Stmt) []ir.Stmt
	batch = func(list []ir.Stmt) (out []ir.Stmt) {
		for _, s := range list {
			var batched []ir.Stmt
			switch s := s.(type) {
			case *ir.If:
				if s.Versioned {
					batched = []ir.Stmt{&ir.If{Cond: s.Cond, Then: batch(s.Then), Else: s.Else, Versioned: true}}
				}
			case *ir.For:
				if batched = u.inBatches(s, addressed, pointers); s.Hint == ir.Rolled && s.Spread == ir.Serial {
					batched = []ir.Stmt{s} // a slow path
				}
			}
			if batched == nil {
				batched = []ir.Stmt{ir.MapLists(s, batch)}
			}
			out = append(out, batched...)
		}
		return out
	}
	u.Body = batch(u.Body)
}

// inBatches returns f as batches and a remainder, or nil if that would gain nothing.
func (u *unit) inBatches(f *ir.For, addressed analysis.VarSet, pointers analysis.PointsTo) []ir.Stmt {
	t := f.Var.Type
	if trips, constant := f.Trips(); constant && trips <= maxUnrolledTrips || !constant && byBlockSize(f.Hi) || f.Spread == ir.OverLaunch || f.Hint != ir.NoHint ||
		t.Size < 4 || !analysis.Innermost(f) || analysis.Cooperates(f.Body) || !smallStep(f.Step, u.Target) {
		return nil
	}
	h := newHoister(f, addressed, analysis.AxisOf(f))
	body := h.hoist(f.Body, ir.Truth(true))
	st := findStages(f, body, addressed, pointers)
	rounds := int64(maxGatherRounds)
	apart := f.Spread == ir.Serial && (st.gathers && st.tests() || u.walksOwnRun(st, h.Loop)) // are the lanes' loads
	if !apart {
		rounds = fewRounds
	}
	if cost(st.rest) > lightRound {
		rounds = min(rounds, maxGatherRounds/2) // lanes whose loops differ in length would wait too long for each other
	}
	for rounds*st.bytes > maxGatherBytes || int(rounds)*cost(st.rest) > maxGatherCost {
		rounds /= 2
	}
	if rounds < 2 || st.bytes == 0 || !st.tests() && !apart {
		return nil
	}

	u.report.batched(f, body, st.rest, rounds)

	next, failed := &ir.Var{Name: "next", Type: t, Mutable: true}, new(ir.Label)
	var batches []ir.Stmt
	for _, n := range slices.Compact([]int64{rounds, min(rounds, fewRounds)}) {
		first, stride := &ir.Var{Name: "first", Type: t, NonNegative: f.Var.NonNegative}, f.Step.Times(ir.Int(t, n))
		reach := stride.Minus(f.Step)
		end := ir.Binary(ir.Max, f.Hi, t.Least().Plus(reach)).Minus(reach)
		batches = append(batches, &ir.For{Var: first, Lo: next.Expr(), Hi: end, Step: stride, Hint: ir.Rolled, Body: append(
			st.batch(first.Expr(), f.Step, ir.Index(n), n, failed), &ir.Assign{Dst: next.Expr(), Src: first.Expr().Plus(stride)})})
	}
	remainder := *f
	remainder.Lo, remainder.Hint = next.Expr(), ir.Rolled
	if guard := st.guard(h); !guard.Is(1) {
		first, _ := batches[len(batches)-1].(*ir.For)
		guard = ir.Binary(ir.AndAlso, f.Lo.Less(first.Hi), guard) // a short loop is spared the rest
		batches = []ir.Stmt{&ir.If{Cond: guard, Then: batches}}
	}
	return slices.Concat([]ir.Stmt{&ir.Decl{Var: next, Init: f.Lo}}, labelled(failed, batches), []ir.Stmt{&remainder})
}

// byBlockSize reports whether e is made of constants and the block's size, so that the C compiler knows it.
func byBlockSize(e *ir.Expr) bool {
	return !e.Expanded().Any(func(e *ir.Expr) bool {
		return e.Op == ir.Ref || e.Op == ir.Deref || e.Op == ir.Call && e.Name != ir.ThreadCount
	})
}

// walksOwnRun reports whether each thread loads consecutive elements, from a start of its own. One
// at a time, they would each bring in a whole sector, and the cache cannot keep those of all threads.
func (u *unit) walksOwnRun(st *stages, loop *analysis.Loop) bool {
	spread := make(analysis.VarSet)
	for f := range ir.Each[*ir.For](u.Body) {
		spread[f.Var] = spread[f.Var] || f.Spread != ir.Serial
	}
	varies := func(e *ir.Expr) bool {
		return e.Expanded().Any(func(e *ir.Expr) bool { return spread[e.Var] || e.Name == ir.ThreadIndex })
	}
	return slices.ContainsFunc(st.early, func(s staged) bool {
		if !s.load {
			return false
		}
		p := loop.Expand(ir.Exprs(s.Stmt)[0].Root().Args[0])
		if p.Op != ir.Offset {
			return false
		}
		slope := loop.Slope(p.Args[1], st.counter)
		return slope != nil && (slope.Is(1) || slope.Is(-1)) && (varies(p) || varies(loop.Axes[0].First))
	})
}

// smallStep reports whether a batch of such steps cannot wrap round.
func smallStep(step *ir.Expr, target ir.Target) bool {
	step = step.Expanded()
	return step.Op == ir.Const && step.Bits < 1<<16 || step.Type == ir.I64 && step.Op != ir.Const && step.Op != ir.Mul && positive(step, target)
}
