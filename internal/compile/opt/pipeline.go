package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const maxPipelineSize = 256 // statements

// pipelineLoops asks for a few rounds at a time of each loop that only gathers, so that their loads overlap.
func pipelineLoops(u *unit) {
	for s := range ir.All(u.Body) {
		if f, ok := s.(*ir.For); ok && f.Spread != ir.OverLaunch && analysis.Innermost(f) && gathers(f) {
			f.Hint = ir.Pipeline
		}
	}
}

// gathers reports whether f is a loop of unknown length and modest size, which loads and assigns only to
// the thread's own variables. CUDA's compiler unrolls such a loop by itself only if it is tiny.
func gathers(f *ir.For) (loads bool) {
	if _, constant := f.Trips(); constant || f.Hint != ir.NoHint || unrolledSize(f.Body) > maxPipelineSize {
		return false
	}
	for s := range ir.All(f.Body) {
		switch s := s.(type) {
		case *ir.Decl, *ir.For:
		case *ir.Assign:
			if s.Dst.Root().Op != ir.Ref && !inOwnVariable(s.Dst.Root().Args[0]) {
				return false
			}
		default:
			return false
		}
	}
	ir.Visit(f.Body, func(e *ir.Expr) { loads = loads || e.Op == ir.Deref && !inOwnVariable(e.Args[0]) })
	return loads
}

func inOwnVariable(pointer *ir.Expr) bool {
	pointer = pointer.Expand(func(*ir.Var) bool { return true })
	return pointer.Op == ir.Addr && pointer.Args[0].Root().Op == ir.Ref
}
