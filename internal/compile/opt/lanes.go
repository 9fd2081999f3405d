package opt

import (
	"fmt"
	"go/token"
	"math/bits"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/lanes"
)

// A verdict is what the pass lanes has to say of a loop.
type verdict struct {
	inLanes  bool   // it is, or lies in one that is
	obstacle string // otherwise, why not
}

// spreadOverLanes runs in vector lanes the rounds of each innermost spreading loop, unless a rival
// would be as fast.
func spreadOverLanes(u *unit) {
	u.verdicts = make(map[token.Pos]verdict)
	if u.Errors.Len() == 0 {
		u.Body = mapSpreadingLoops(u.Body, u.inLanes)
	}
}

// mapSpreadingLoops returns a copy of list with each innermost spreading loop replaced by what f makes of it.
func mapSpreadingLoops(list []ir.Stmt, f func(*ir.For) []ir.Stmt) []ir.Stmt {
	return ir.MapLoops(list, func(loop *ir.For) []ir.Stmt {
		if loop.Spread == ir.Serial || spreads(loop.Body) {
			loop.Body = mapSpreadingLoops(loop.Body, f)
		} else if loop.Step.Is(1) && loop.Hint == ir.NoHint {
			return f(loop)
		}
		return []ir.Stmt{loop}
	})
}

func (u *unit) inLanes(f *ir.For) []ir.Stmt {
	rivals, weighed := u.rivals[f.Var]
	if weighed && rivals.Gain == nil {
		return []ir.Stmt{f}
	}
	h, fast := newHoister(f, analysis.Addressed(u.Body), analysis.AxisOf(f)), *f
	fast.Body, _ = h.hoistUnconditional(f.Body, ir.Truth(true))
	result, obstacle := lanes.Plan(u.Func, lanes.Loop{Checked: f, Fast: &fast, Guard: h.condition()}, rivals)
	if obstacle != nil {
		reason := obstacle.Reason
		if obstacle.Pos.IsValid() {
			reason = fmt.Sprintf("line %d %s", u.Remarks.Fset.Position(obstacle.Pos).Line, reason)
		}
		u.verdicts[f.Pos] = verdict{obstacle: reason}
		return []ir.Stmt{f}
	}
	for s := range ir.All([]ir.Stmt{f}) {
		if ir.IsLoop(s) {
			u.verdicts[ir.Position(s)] = verdict{inLanes: true}
		}
	}
	u.Remarks.Addf(f.Pos, "loop: %s", describeLanes(result.Routine))
	if f.Spread == ir.OverLaunch {
		u.Tuning.Cost = costInLanes(u.Tuning.Cost, result)
	}
	return result.Stmts
}

// hoistUnconditional is hoist for a loop that holds others, and only for the checks that every round
// makes: the guard must not fail for a check that a branch on data keeps from failing. It also
// reports whether list may be left early.
func (h *hoister) hoistUnconditional(list []ir.Stmt, reached *ir.Expr) (out []ir.Stmt, mayLeave bool) {
	invariant := func(e *ir.Expr) bool { return h.Invariant(h.Expand(e)) }
	for i, s := range list {
		if mayLeave {
			return append(out, list[i:]...), true
		}
		mayLeave = leaves(s)
		switch s := s.(type) {
		case *ir.Check:
			if h.cover(s, reached) {
				continue
			}
		case *ir.Block:
			body, _ := h.hoistUnconditional(s.Body, reached)
			out = append(out, &ir.Block{Label: s.Label, Body: body})
			continue
		case *ir.If:
			if s.Versioned && invariant(s.Cond) {
				h.require(reached, h.Expand(s.Cond))
				body, _ := h.hoistUnconditional(s.Then, reached)
				out = append(out, body...)
				continue
			}
		case *ir.For:
			if inner := *s; s.Step.Is(1) && invariant(s.Lo) && invariant(s.Hi) && !mayLeave {
				inner.Lo, inner.Hi = h.Expand(s.Lo), h.Expand(s.Hi)
				h.Axes = append(h.Axes, analysis.AxisOf(&inner))
				inner.Body, _ = h.hoistUnconditional(s.Body, ir.Binary(ir.AndAlso, reached, inner.Lo.Less(inner.Hi)))
				h.Axes = h.Axes[:len(h.Axes)-1]
				out = append(out, &inner)
				continue
			}
		}
		out = append(out, s)
	}
	return out, mayLeave
}

func describeLanes(r *ir.Routine) string {
	var counts []string
	for level, name := range slices.Backward([]string{"NEON", "AVX2", "AVX-512"}) {
		switch n := r.Lanes(ir.Level(level)); {
		case !r.At[level]:
		case len(counts) == 0:
			counts = append(counts, fmt.Sprintf("in %d lanes with %s", n, name))
		default:
			counts = append(counts, fmt.Sprintf("%d with %s", n, name))
		}
	}
	if r.Races {
		return strings.Join(counts, ", ") + ", wherever that proves faster"
	}
	return strings.Join(counts, ", ")
}

// costInLanes returns an item's cost when it runs in lanes. That is a power of two, and small enough
// that a block, which has 2¹⁶ of it, has whole gangs.
func costInLanes(cost int, result *lanes.Result) int {
	cost = max(1, int(float64(cost)/max(1, result.Gain[ir.AVX2])))
	return min(1<<(bits.Len(uint(cost))-1), 1<<16/result.Routine.Lanes(ir.AVX512))
}
