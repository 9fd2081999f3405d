package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const (
	tinyTrips = 4
	smallBody = 48 // statements

	vectorTrips = 16 // the rounds of a loop that fill a whole number of vectors at every level
)

// unrollShortLoops unrolls two kinds of loop for the CPU. One is tiny: once its variable is a constant,
// its checks may be hoisted, its pointers followed and its sums split. The other is short, and holds loops
// over a few vectors of a local array, which should stay in registers. Left alone, the C compiler unrolls
// those too and vectorises the one outside both, which is many times slower.
func unrollShortLoops(u *unit) {
	u.Body = ir.Map(u.Body, func(f *ir.For) []ir.Stmt {
		if f.Spread != ir.Serial || ir.Count[ir.Stmt](f.Body) > smallBody {
			return []ir.Stmt{f}
		}
		trips, constant := f.Trips()
		switch {
		case constant && trips <= analysis.ShortTrips && slices.ContainsFunc(f.Body, fillsVectors):
			for _, s := range f.Body {
				if inner, ok := s.(*ir.For); ok && fillsVectors(inner) {
					inner.Hint = ir.Lanes
				}
			}
			return unrolled(f, trips)
		case constant && trips <= tinyTrips && (ir.Count[*ir.Check](f.Body) > 0 || len(analysis.Addressed(f.Body)) > 0 || addsToLocalArray(f.Body)):
			return unrolled(f, trips)
		}
		return []ir.Stmt{f}
	})
}

// fillsVectors reports whether s is a loop of a few whole vectors along local arrays, and does nothing else.
func fillsVectors(s ir.Stmt) bool {
	f, ok := s.(*ir.For)
	if !ok || ir.Count[*ir.Assign](f.Body) == 0 {
		return false
	}
	trips, constant := f.Trips()
	return constant && trips%vectorTrips == 0 && trips <= 4*vectorTrips && all(f.Body, func(s ir.Stmt) bool {
		a, assigns := s.(*ir.Assign)
		return ir.Is[*ir.Decl](s) || ir.Is[*ir.Check](s) || assigns && a.Dst.Op == ir.Element && a.Dst.Root().Op == ir.Ref && a.Dst.Args[1].Var == f.Var
	})
}

func addsToLocalArray(body []ir.Stmt) bool {
	return ir.Has(body, func(a *ir.Assign) bool {
		return a.Dst.Root().Op == ir.Ref && !a.Dst.FixedPlace() && accumulates(a)
	})
}

func unrolled(f *ir.For, trips int64) (list []ir.Stmt) {
	for i := range trips {
		list = append(list, ir.Copy(f.Body, f.Var, f.Lo.Plus(ir.Int(f.Var.Type, i)))...)
	}
	list = ir.Substitute(list, func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Ref && e.Var.Def != nil && e.Var.Def.Op == ir.Addr && e.Var.Def.Args[0].FixedPlace() {
			return e.Var.Def
		}
		return nil
	})
	return ir.Map(ir.RemoveDead(list), func(s ir.Stmt) []ir.Stmt {
		if d, ok := s.(*ir.Decl); ok && d.Var.Def != nil {
			d.Var.Def = d.Init // which no longer names those pointers
		}
		if c, ok := s.(*ir.Check); ok && c.Holds().Is(1) {
			return nil
		}
		return []ir.Stmt{s}
	})
}
