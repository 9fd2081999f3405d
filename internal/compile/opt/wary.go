package opt

import "github.com/suri/suri/internal/compile/ir"

// watchForFaults marks the loops that might never end after a fault. On a GPU the other threads,
// and the stream's later kernels, run on with whatever the faulting thread did not write.
func watchForFaults(body []ir.Stmt) {
	for s := range ir.All(body) {
		if loop, ok := s.(*ir.Loop); ok {
			v, bound := countsTo(loop)
			ends := v != nil && (!cooperates(loop.Body) || bound.Stable() && strides(loop, v))
			loop.Wary = !ends
		}
	}
}

// countsTo returns the variable and the bound, if a loop begins by comparing the one with the other.
func countsTo(loop *ir.Loop) (v *ir.Var, bound *ir.Expr) {
	if len(loop.Body) == 0 {
		return nil, nil
	}
	test, ok := loop.Body[0].(*ir.If)
	if !ok || !endsInExit(test.Then) {
		return nil, nil
	}
	goesOn := ir.Negate(test.Cond)
	variable := func(e *ir.Expr) bool { return e.Op == ir.Ref && e.Var.Mutable && e.Type.IsInteger() }
	if goesOn.Op != ir.Lt || !variable(goesOn.Args[0]) || goesOn.Any(func(e *ir.Expr) bool { return e.Op == ir.Deref }) {
		return nil, nil
	}
	return goesOn.Args[0].Var, goesOn.Args[1]
}

// strides reports whether all that changes v in a loop is a constant step at the end of each round.
func strides(loop *ir.Loop, v *ir.Var) bool {
	step, ok := loop.Body[len(loop.Body)-1].(*ir.Assign)
	if !ok || v.Aliased || step.Dst.Var != v || step.Src.Op != ir.Add || step.Src.Args[0].Var != v {
		return false
	}
	for s := range ir.All(loop.Body) {
		if a, ok := s.(*ir.Assign); ok && a != step && a.Dst.Var == v {
			return false
		}
	}
	by := step.Src.Args[1]
	return by.Op == ir.Const && by.Int64() > 0
}
