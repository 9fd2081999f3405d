package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// distributeLoops is loop distribution, for the sake of the registers. Where a loop updates more vectors
// than a machine has room for, it runs once for each few of its statements, provided that these do not
// depend on the others. Every variable still sees the same operations in the same order.
func distributeLoops(u *unit) {
	pointers := analysis.FindPointsTo(u.Func)
	room := u.Target.Registers * u.Target.VectorBytes / 2 // the other half holds operands
	u.Body = ir.Map(u.Body, func(f *ir.For) []ir.Stmt {
		groups := partition(f.Body, room)
		if f.Hint != ir.NoHint || len(groups) < 2 || !onlyComputes(f, pointers) {
			return []ir.Stmt{f}
		}
		var loops []ir.Stmt
		for _, group := range groups {
			others := func(s ir.Stmt) bool { return !ir.Is[*ir.Decl](s) && !slices.Contains(group, s) }
			loop := *f
			loop.Body = ir.RemoveDead(slices.DeleteFunc(slices.Clone(f.Body), others))
			if slices.ContainsFunc(f.Body, func(s ir.Stmt) bool { return others(s) && analysis.Depends(loop.Body, s) }) {
				return []ir.Stmt{f}
			}
			loops = append(loops, &loop)
		}
		return []ir.Stmt{&ir.If{Cond: ir.Prelude("suri_wide", ir.Bool), Then: []ir.Stmt{f}, Else: loops}}
	})
}

// partition cuts list into groups, each of which updates vectors of at most so many bytes.
func partition(list []ir.Stmt, room int64) (groups [][]ir.Stmt) {
	start, used := 0, int64(0)
	for i, s := range list {
		var size int64
		if f, ok := s.(*ir.For); ok && f.Hint == ir.Lanes {
			trips, _ := f.Trips()
			for a := range ir.Each[*ir.Assign](f.Body) {
				size += trips * a.Dst.Type.Size
			}
		}
		if used += size; used > room && size > 0 && used > size {
			groups, start, used = append(groups, list[start:i]), i, size
		}
	}
	return append(groups, list[start:])
}

// onlyComputes reports whether f runs all its rounds, and changes nothing but variables that it
// reaches by name alone.
func onlyComputes(f *ir.For, pointers analysis.PointsTo) bool {
	mutable := func(v *ir.Var) bool { return v.Mutable }
	return runsThrough(f.Body) && len(pointers.Written(f.Body)) == 0 &&
		!ir.Any(f.Body, func(e *ir.Expr) bool { return e.Op == ir.Deref && pointers.Holders(e).Any(mutable) })
}
