package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// watchForFaults marks the loops that might never end after a fault. On a GPU the other threads,
// and the stream's later kernels, run on with whatever the faulting thread did not write.
func watchForFaults(u *unit) {
	for s := range ir.All(u.Body) {
		if loop, ok := s.(*ir.Loop); ok {
			v := counts(loop)
			loop.Watches = v == nil || !strides(loop, v, u.Target)
		}
	}
}

// counts returns the variable, if a loop begins by making sure that one is below a fixed bound.
func counts(loop *ir.Loop) *ir.Var {
	if len(loop.Body) == 0 {
		return nil
	}
	test, ok := loop.Body[0].(*ir.If)
	if !ok || !endsInExit(test.Then) {
		return nil
	}
	goesOn := ir.Negate(test.Cond)
	if goesOn.Op != ir.Lt || goesOn.Args[0].Op != ir.Ref || !goesOn.Args[0].Type.IsInteger() || !goesOn.Args[1].Stable() {
		return nil
	}
	return goesOn.Args[0].Var
}

// strides reports whether all that changes v in a loop is a step forwards at the end of each round.
func strides(loop *ir.Loop, v *ir.Var, target ir.Target) bool {
	step, ok := loop.Body[len(loop.Body)-1].(*ir.Assign)
	if !ok || v.Aliased || step.Dst.Var != v || step.Src.Op != ir.Add || step.Src.Args[0].Var != v {
		return false
	}
	for s := range ir.All(loop.Body) {
		if a, ok := s.(*ir.Assign); ok && a != step && a.Dst.Var == v {
			return false
		}
	}
	return positive(step.Src.Args[1].Expand(func(*ir.Var) bool { return true }), target)
}

// positive reports whether e is a positive constant, a size of the launch, or a product of those.
func positive(e *ir.Expr, target ir.Target) bool {
	if e.Op == ir.Mul || e.Op == ir.Convert && e.Type.Size >= 4 {
		return !slices.ContainsFunc(e.Args, func(e *ir.Expr) bool { return !positive(e, target) })
	}
	threads := ir.Prelude(ir.ThreadCount, ir.I64)
	warps := ir.Binary(ir.Div, threads, ir.Index(target.WarpSize))
	return e.Op == ir.Const && e.Int64() > 0 || ir.Equal(e, threads) || ir.Equal(e, warps) || ir.Equal(e, ir.Prelude(ir.BlockCount, ir.I64))
}
