package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// hoistChecks makes two versions of each innermost loop some of whose checks can be made beforehand:
// one without them, and the original, to find the fault if they fail. The C compiler can then
// vectorise or unroll the first.
func hoistChecks(u *unit) {
	addressed, pointers := analysis.Addressed(u.Body), analysis.FindPointsTo(u.Func)
	var hoist func(f *ir.For) []ir.Stmt
	hoist = func(f *ir.For) []ir.Stmt {
		h, fast := newHoister(f, addressed, analysis.AxisOf(f)), *f
		if analysis.Innermost(f) {
			fast.Body = h.hoist(f.Body, ir.Truth(true))
		}
		if !analysis.Innermost(f) || u.Target.SIMT() && (len(h.kept) > 0 || !u.mayVersion(f, pointers)) {
			f.Body = ir.MapLoops(f.Body, hoist)
			return []ir.Stmt{f}
		}
		if !u.Target.SIMT() {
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
