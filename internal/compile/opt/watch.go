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
			loop.Watches = !shrinks(loop) && (v == nil || !strides(loop, v, u.Target))
		}
	}
}

// firstTest returns the branch by which a loop may end before it does anything else, or nil.
func firstTest(loop *ir.Loop) *ir.If {
	if len(loop.Body) > 0 {
		if test, ok := loop.Body[0].(*ir.If); ok && len(test.Then) == 1 && endsInExit(test.Then) {
			return test
		}
	}
	return nil
}

// counts returns the variable, if a loop begins by making sure that one is below a fixed bound.
func counts(loop *ir.Loop) *ir.Var {
	test := firstTest(loop)
	if test == nil {
		return nil
	}
	goesOn := ir.Negate(test.Cond)
	if goesOn.Op != ir.Lt || goesOn.Args[0].Op != ir.Ref || !goesOn.Args[0].Type.IsInteger() || !goesOn.Args[1].Stable() {
		return nil
	}
	return goesOn.Args[0].Var
}

// shrinks reports whether a loop goes on only while a variable is above zero, and halves that in each round.
func shrinks(loop *ir.Loop) bool {
	test := firstTest(loop)
	if test == nil {
		return false
	}
	return slices.ContainsFunc(conjuncts(ir.Negate(test.Cond)), func(goesOn *ir.Expr) bool {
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
	for s := range ir.All(body) {
		if a, ok := s.(*ir.Assign); ok && a.Dst.Var == v {
			if update != nil || !slices.Contains(body, s) {
				return nil
			}
			update = a
		}
	}
	return update
}

// strides reports whether all that changes v in a loop is a step forwards in each round.
func strides(loop *ir.Loop, v *ir.Var, target ir.Target) bool {
	step := onlyUpdate(v, loop.Body)
	if step == nil || step.Src.Op != ir.Add || step.Src.Args[0].Var != v {
		return false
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

// watchSeldom moves the rounds of each loop that watches for faults into an inner one. ptxas takes a
// loop with the volatile load for one that spins, and lets its warp's lanes drift apart in every round.
func watchSeldom(u *unit) {
	const rounds = 128
	u.Body = ir.Map(u.Body, func(s ir.Stmt) []ir.Stmt {
		if loop, ok := s.(*ir.Loop); ok && loop.Watches {
			round := &ir.Var{Name: "round", Type: ir.I32}
			loop.Body = []ir.Stmt{&ir.For{Var: round, Lo: ir.Int(ir.I32, 0), Hi: ir.Int(ir.I32, rounds), Step: ir.Int(ir.I32, 1), Hint: ir.Rolled, Body: loop.Body}}
		}
		return []ir.Stmt{s}
	})
}
