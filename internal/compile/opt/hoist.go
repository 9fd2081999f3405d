package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// hoistChecks makes two versions of each innermost loop some of whose checks can be made beforehand:
// one without them, and the original, to find the fault if they fail. The C compiler can then
// vectorise or unroll the first. A GPU pays in registers for the second, so where it can it has only a
// rehearsal of the checks.
func hoistChecks(u *unit) {
	addressed, pointers := analysis.Addressed(u.Body), analysis.FindPointsTo(u.Func)
	var hoist func(f *ir.For) []ir.Stmt
	hoist = func(f *ir.For) []ir.Stmt {
		h, fast := newHoister(f, addressed, analysis.AxisOf(f)), *f
		if analysis.Innermost(f) {
			fast.Body = h.hoist(f.Body, ir.Truth(true))
		}
		if u.Target.SIMT() && f.Spread != ir.OverLaunch {
			if f.Hint == ir.Rolled {
				return []ir.Stmt{f} // a batch or a slow path
			}
			if rehearsal := h.rehearsal(f); rehearsal != nil && plainGPU(u.Func) && analysis.Innermost(f) && len(h.kept) == 0 {
				u.report.moved(f.Body, fast.Body, beforeLoop)
				return []ir.Stmt{&ir.If{Cond: ir.Negate(h.condition()), Then: rehearsal}, &fast}
			}
		}
		if !analysis.Innermost(f) || u.Target.SIMT() && (len(h.kept) > 0 || !u.mayVersion(f, pointers)) {
			f.Body = ir.MapLoops(f.Body, hoist)
			return []ir.Stmt{f}
		}
		if u.report.moved(f.Body, fast.Body, beforeLoop); !u.Target.SIMT() {
			fast.Body, f.Body = ir.MapLoops(fast.Body, hoist), ir.MapLoops(f.Body, hoist)
		}
		return versions{h.condition(), &fast, f}.stmts()
	}
	u.Body = ir.MapLoops(u.Body, hoist)
}

// mayVersion reports whether a GPU's threads may take different copies of f, at no cost. A loop over a
// thread's own array must be known to unroll: a rolled copy would force that array out of registers.
func (u *unit) mayVersion(f *ir.For, pointers analysis.PointsTo) bool {
	return f.Spread != ir.OverLaunch && !analysis.Cooperates(f.Body) && (f.Hint == ir.Unroll || !indexesOwnArray(u.Func, pointers, f))
}

// rehearsal returns a loop that does nothing but make the checks of f, in the same order, or nil if
// data has a say in which are made, or f prints.
func (h *hoister) rehearsal(f *ir.For) []ir.Stmt {
	ok := ir.Count[*ir.Check](f.Body) > 0
	list := ir.RemoveDead(ir.Map([]ir.Stmt{f}, func(s ir.Stmt) []ir.Stmt {
		switch s := s.(type) {
		case *ir.Assign, *ir.Effect:
			return nil
		case *ir.Fault, *ir.Loop:
			ok = false
		case *ir.Block:
			if ir.Count[*ir.Check](s.Body) == 0 && !leaves(s) {
				return nil
			}
		case *ir.For:
			if s.Hint, s.Spread = ir.Rolled, ir.Serial; ir.Count[*ir.Check](s.Body) == 0 && !leaves(s) {
				return nil
			}
		}
		return []ir.Stmt{s}
	}))
	known := make(analysis.VarSet)
	for s := range ir.All(list) {
		for _, e := range ir.Exprs(s) {
			ok = ok && len(analysis.Loads(e)) == 0 && !e.Any(func(e *ir.Expr) bool { return h.Changing[e.Var] || h.Inside[e.Var] && !known[e.Var] })
		}
		known[ir.Declares(s)] = true
	}
	if !ok || leaves(f) || analysis.Synchronised(f.Body) || analysis.Prints(f.Body) {
		return nil
	}
	return list
}
