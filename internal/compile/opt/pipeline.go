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
	for s := range ir.All(u.Body) {
		f, ok := s.(*ir.For)
		if !ok || f.Spread == ir.OverLaunch || f.Hint != ir.NoHint || byBlockSize(f.Hi) || !analysis.Innermost(f) || unrolledSize(f.Body) > maxPipelineSize {
			continue
		}
		loads, onlyComputes := false, !leaves(f)
		for s := range ir.All(f.Body) {
			switch s := s.(type) {
			case *ir.Check:
				onlyComputes = onlyComputes && s.Unless != nil
			case *ir.Effect, *ir.Fault, *ir.If:
				onlyComputes = false
			}
		}
		for target := range pointers.Written(f.Body) {
			onlyComputes = onlyComputes && target.Mutable // a variable of the thread's own
		}
		ir.Visit(f.Body, func(e *ir.Expr) {
			if e.Op == ir.Deref {
				for target := range pointers.Holders(e) {
					loads = loads || !target.Mutable
				}
			}
		})
		if loads && onlyComputes {
			f.Hint = ir.Pipeline
		}
	}
}
