package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const (
	maxUnrolledTrips = 64
	maxUnrolledSize  = 8192 // statements, apart from checks, which are usually hoisted
)

// unrollForRegisters marks for unrolling a GPU kernel's short loops over a thread's own arrays.
// Such an array lives in registers only if every index into it is a constant. A short loop around
// nothing but such loops is unrolled too, so that it can load for one round while it computes another.
func unrollForRegisters(u *unit) {
	fn := u.Func
	p := analysis.FindPointsTo(fn)
	for _, s := range slices.Backward(slices.Collect(ir.All(fn.Body))) { // inner loops first
		f, ok := s.(*ir.For)
		if !ok || f.Hint != ir.NoHint {
			continue
		}
		if trips, constant := f.Trips(); !constant || trips > maxUnrolledTrips || unrolledSize([]ir.Stmt{f}) > maxUnrolledSize {
			continue
		}
		if indexesOwnArray(fn, p, f) || analysis.Innermost(f) && !analysis.Cooperates(f.Body) && holdsUnrolled(f) {
			f.Hint = ir.Unroll
		}
	}
}

func holdsUnrolled(f *ir.For) bool {
	for s := range ir.All(f.Body) {
		if inner, ok := s.(*ir.For); ok && inner.Hint == ir.Unroll {
			return true
		}
	}
	return false
}

// indexesOwnArray reports whether f's variable may index a local array or a Private slice.
func indexesOwnArray(fn *ir.Func, p analysis.PointsTo, f *ir.For) (found bool) {
	ir.Visit(f.Body, func(e *ir.Expr) {
		if (e.Op == ir.Element || e.Op == ir.Deref) && mayDepend(e.Args[len(e.Args)-1], f.Var) {
			for v := range p.Holders(e) {
				found = found || v.Space == ir.Local && (v.Type.Kind != ir.Pointer || isPrivate(fn, v))
			}
		}
	})
	return found
}

// mayDepend reports whether the index or pointer e may change with the loop variable v.
func mayDepend(e *ir.Expr, v *ir.Var) bool {
	e = e.Expand(func(*ir.Var) bool { return true })
	return !e.Stable() && e.Any(func(e *ir.Expr) bool { return e.Op == ir.Ref && e.Var.Mutable }) ||
		e.Any(func(e *ir.Expr) bool { return e.Var == v })
}

func isPrivate(fn *ir.Func, v *ir.Var) bool {
	r := fn.RegionOf(v)
	return r != nil && r.Private
}

func unrolledSize(list []ir.Stmt) (size int64) {
	for _, s := range list {
		rounds := int64(1)
		if f, ok := s.(*ir.For); ok {
			if trips, constant := f.Trips(); constant && trips <= maxUnrolledTrips {
				rounds = trips
			}
		}
		if _, check := s.(*ir.Check); !check {
			size++
		}
		for _, inner := range ir.Lists(s) {
			size += rounds * min(unrolledSize(inner), maxUnrolledSize)
		}
	}
	return size
}

// limitUnrolling keeps rolled a loop of unknown length that lies between two unrolled ones.
// If NVRTC can bound it, it unrolls that too, and may then take minutes over the result.
func limitUnrolling(u *unit) {
	unrolled := func(s ir.Stmt) bool {
		f, ok := s.(*ir.For)
		return ok && f.Hint == ir.Unroll
	}
	for outer := range ir.All(u.Body) {
		if !unrolled(outer) {
			continue
		}
		for s := range ir.All(ir.Lists(outer)[0]) {
			if f, ok := s.(*ir.For); ok && f.Hint == ir.NoHint && f.Hi.Op != ir.Const && slices.ContainsFunc(slices.Collect(ir.All(f.Body)), unrolled) {
				f.Hint = ir.Rolled
			}
		}
	}
}
