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
	for _, f := range slices.Backward(slices.Collect(ir.Each[*ir.For](fn.Body))) { // inner loops first
		if trips, constant := f.Trips(); f.Hint != ir.NoHint || !constant || trips > maxUnrolledTrips || unrolledSize([]ir.Stmt{f}) > maxUnrolledSize {
			continue
		}
		if indexesOwnArray(fn, p, f) || analysis.Innermost(f) && !analysis.Cooperates(f.Body) && holdsUnrolled(f) {
			f.Hint = ir.Unroll
		}
	}
}

func holdsUnrolled(f *ir.For) bool {
	return ir.Has(f.Body, func(inner *ir.For) bool { return inner.Hint == ir.Unroll })
}

// indexesOwnArray reports whether f's variable may index a local array or a Private slice.
func indexesOwnArray(fn *ir.Func, p analysis.PointsTo, f *ir.For) bool {
	own := func(v *ir.Var) bool {
		r := fn.RegionOf(v)
		return v.Space == ir.Local && (v.Type.Kind != ir.Pointer || r != nil && r.Private)
	}
	return ir.Any(f.Body, func(e *ir.Expr) bool {
		return (e.Op == ir.Element || e.Op == ir.Deref) && mayDepend(e.Args[len(e.Args)-1], f.Var) && p.Holders(e).Any(own)
	})
}

// mayDepend reports whether the index or pointer e may change with the loop variable v.
func mayDepend(e *ir.Expr, v *ir.Var) bool {
	e = e.Expanded()
	return !e.Stable() && e.Any(func(e *ir.Expr) bool { return e.Op == ir.Ref && e.Var.Mutable }) || e.Mentions(v)
}

func unrolledSize(list []ir.Stmt) (size int64) {
	for _, s := range list {
		rounds := int64(1)
		if f, ok := s.(*ir.For); ok {
			if trips, constant := f.Trips(); constant && trips <= maxUnrolledTrips {
				rounds = trips
			}
		}
		if !ir.Is[*ir.Check](s) {
			size++
		}
		for _, inner := range ir.Lists(s) {
			size += rounds * min(unrolledSize(inner), maxUnrolledSize)
		}
	}
	return size
}
