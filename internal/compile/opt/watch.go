package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// watchForFaults marks the loops that might never end after a fault. On a GPU the other threads,
// and the stream's later kernels, run on with whatever the faulting thread did not write.
func watchForFaults(u *unit) {
	for loop := range ir.Each[*ir.Loop](u.Body) {
		test := exitTest(loop.Body, 0)
		loop.Watches = test == nil || !shrinks(loop, ir.Negate(test.Cond)) && !strides(loop, ir.Negate(test.Cond), u.Target)
	}
}

// shrinks reports whether a loop goes on only while a variable is above zero, and halves that in each round.
func shrinks(loop *ir.Loop, while *ir.Expr) bool {
	return slices.ContainsFunc(conjuncts(while), func(goesOn *ir.Expr) bool {
		var v *ir.Var
		switch zero := ir.Negate(goesOn); {
		case goesOn.Op == ir.Lt && goesOn.Args[0].Op == ir.Const && goesOn.Args[0].NonNegative():
			v = goesOn.Args[1].Var
		case zero.Op == ir.Eq && zero.Args[1].Is(0) && zero.Args[0].Type.Kind == ir.Unsigned:
			v = zero.Args[0].Var
		}
		update := onlyUpdate(v, loop.Body)
		if update == nil || update.Src.Op != ir.Shr && update.Src.Op != ir.Div || update.Src.Args[0].Var != v {
			return false
		}
		by := update.Src.Args[1]
		return v.Type.IsInteger() && by.Op == ir.Const && (by.Int64() > 1 || by.Is(1) && update.Src.Op == ir.Shr)
	})
}

// onlyUpdate returns the assignment to v that every round of body makes, if nothing else changes v.
func onlyUpdate(v *ir.Var, body []ir.Stmt) (update *ir.Assign) {
	if v == nil || v.Aliased {
		return nil
	}
	for a := range ir.Each[*ir.Assign](body) {
		if a.Dst.Var == v {
			if update != nil || !slices.Contains(body, ir.Stmt(a)) {
				return nil
			}
			update = a
		}
	}
	return update
}

// strides reports whether a loop goes on only while a variable is below a fixed bound, and all that
// changes it is a step forwards in each round.
func strides(loop *ir.Loop, while *ir.Expr, target ir.Target) bool {
	if while.Op != ir.Lt || !while.Args[0].Type.IsInteger() || !while.Args[1].Stable() {
		return false
	}
	v := while.Args[0].Var
	step := onlyUpdate(v, loop.Body)
	return step != nil && step.Src.Op == ir.Add && step.Src.Args[0].Var == v && positive(step.Src.Args[1].Expanded(), target)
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
