package opt

import "github.com/suri/suri/internal/compile/ir"

const maxOverlapSize = 256 // statements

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
				if gathers(&fast) {
					fast.Hint = ir.Overlap
				}
				return h.guarded([]ir.Stmt{&fast}, f)
			}
		}
		f.Body = hoistOnGPU(fn, f.Body, p, addressed)
		return []ir.Stmt{f}
	})
}

// gathers reports whether f is a loop of unknown length and modest size, which loads and assigns only to
// the thread's own variables. CUDA's compiler unrolls such a loop by itself only if it is tiny.
func gathers(f *ir.For) (loads bool) {
	if _, constant := f.Trips(); constant || f.Hint != ir.NoHint || unrolledSize(f.Body) > maxOverlapSize {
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

// cooperates reports whether body has threads work together, so that they must not take different copies of it.
func cooperates(body []ir.Stmt) bool {
	for s := range ir.All(body) {
		if e, ok := s.(*ir.Effect); ok && (e.Kind == ir.Collective || e.Kind == ir.Await) {
			return true
		}
	}
	return false
}
