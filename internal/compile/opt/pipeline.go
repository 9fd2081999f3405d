package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const maxPipelineSize = 256 // statements

// pipelineLoops asks for a few rounds at a time of each inner loop that only loads and computes, so that
// their loads overlap. CUDA's compiler unrolls such a loop by itself only if it is tiny.
func pipelineLoops(u *unit) {
	pointers := analysis.FindPointsTo(u.Func)
	notOwn := func(v *ir.Var) bool { return !v.Mutable } // unlike a variable of the thread
	for f := range ir.Each[*ir.For](u.Body) {
		if f.Spread == ir.OverLaunch || f.Hint != ir.NoHint || byBlockSize(f.Hi) || !analysis.Innermost(f) || unrolledSize(f.Body) > maxPipelineSize {
			continue
		}
		onlyComputes := !leaves(f) && !ir.Has(f.Body, func(s ir.Stmt) bool {
			check, isCheck := s.(*ir.Check)
			return isCheck && check.Unless == nil || ir.Is[*ir.Effect](s) || ir.Is[*ir.Fault](s) || ir.Is[*ir.If](s)
		})
		stores := pointers.Written(f.Body).Any(notOwn)
		loads := ir.Any(f.Body, func(e *ir.Expr) bool {
			return e.Op == ir.Deref && pointers.Holders(e).Any(notOwn)
		})
		if loads && !stores && onlyComputes {
			f.Hint = ir.Pipeline
		}
	}
}
