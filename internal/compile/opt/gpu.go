package opt

import (
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// hoistOnGPU takes the checks out of each inner loop that can lose them all. CUDA's compiler can
// then unroll it and start its loads early.
//
// A loop over a thread's own array is left whole unless it is known to unroll: its rolled, checked
// twin would force that array out of registers.
func hoistOnGPU(fn *ir.Func, body []ir.Stmt, p pointsTo, addressed targets) []ir.Stmt {
	return ir.MapLoops(body, func(f *ir.For) []ir.Stmt {
		if f.Spread != ir.OverLaunch && innermost(f) && !cooperates(f.Body) && (f.Hint == ir.Unroll || !indexesOwnArray(fn, p, f)) {
			h, fast := newHoister(f, addressed, axisOf(f)), *f
			if fast.Body = h.hoist(f.Body, ir.Truth(true)); len(h.kept) == 0 {
				return h.guarded([]ir.Stmt{&fast}, f)
			}
		}
		f.Body = hoistOnGPU(fn, f.Body, p, addressed)
		return []ir.Stmt{f}
	})
}

// cooperates reports whether body has threads work together, so that they must not take different copies of it.
func cooperates(body []ir.Stmt) bool {
	for s := range ir.All(body) {
		if e, ok := s.(*ir.Effect); ok && e.Atomic == nil && !movesVector(e) && e.Name != "suri_copy" && e.Name != "suri_prefetch" {
			return true
		}
	}
	return false
}

func movesVector(e *ir.Effect) bool {
	return strings.HasPrefix(e.Name, "suri_load<") || e.Name == "suri_store"
}

// findAlignment gives each wide load and store a last argument: a number that is aligned as its
// address is. Within a region that is the offset, whose alignment the compiler can usually see.
func findAlignment(fn *ir.Func) {
	for s := range ir.All(fn.Body) {
		e, ok := s.(*ir.Effect)
		if !ok || !movesVector(e) {
			continue
		}
		base, offset := e.Args[0].Expand(func(v *ir.Var) bool { return v.Type.HasPointers() && v.Def.Stable() }), ir.Index(0)
		for ; base.Op == ir.Offset; base = base.Args[0] {
			offset = offset.Plus(base.Args[1])
		}
		where := offset.Times(ir.Index(base.Type.Elem.Size))
		if r := fn.RegionOf(base.Var); r == nil || r.Private && r.Dynamic {
			where = ir.Prelude("suri_address", ir.I64, e.Args[0])
		}
		e.Args = append(slices.Clip(e.Args), where)
	}
}

// relaxAwaits lets Await use plain loads in a kernel that publishes nothing for it to acquire.
func relaxAwaits(body []ir.Stmt) {
	var effects []*ir.Effect
	for s := range ir.All(body) {
		if e, ok := s.(*ir.Effect); ok {
			if strings.HasPrefix(e.Name, "suri_atomic_publish_") {
				return
			}
			effects = append(effects, e)
		}
	}
	for _, e := range effects {
		e.Name = strings.Replace(e.Name, "suri_await_", "suri_await_relaxed_", 1)
	}
}

// watchForFaults marks the loops that might never end after a fault. On a GPU the other threads,
// and the stream's later kernels, run on with whatever the faulting thread did not write.
func watchForFaults(body []ir.Stmt) {
	for s := range ir.All(body) {
		if loop, ok := s.(*ir.Loop); ok {
			loop.Wary = cooperates(loop.Body) || !counts(loop)
		}
	}
}

// counts reports whether a loop begins by comparing variables, as one with a stride does.
func counts(loop *ir.Loop) bool {
	if len(loop.Body) == 0 {
		return false
	}
	test, ok := loop.Body[0].(*ir.If)
	if !ok || !endsInExit(test.Then) {
		return false
	}
	goesOn := ir.Negate(test.Cond)
	variable := func(e *ir.Expr) bool { return e.Op == ir.Ref && e.Var.Mutable && e.Type.IsInteger() }
	return goesOn.Op == ir.Lt && variable(goesOn.Args[0]) && !goesOn.Any(func(e *ir.Expr) bool { return e.Op == ir.Deref })
}
