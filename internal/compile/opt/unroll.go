package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

const (
	tinyTrips  = 4
	shortTrips = 16
	smallBody  = 48 // statements
	groupSize  = 32 // see ir.Groups
)

// unrollShortLoops unrolls two kinds of loop for the CPU. One is tiny: once its variable is a constant,
// its checks may be hoisted, its pointers followed and its sums split. The other runs over the rows of a
// patch, which should each stay in vector registers. Left alone, the C compiler unrolls the loop along a row
// too and vectorises the one outside both, which is many times slower.
func unrollShortLoops(body []ir.Stmt) []ir.Stmt {
	return ir.Map(body, func(s ir.Stmt) []ir.Stmt {
		f, ok := s.(*ir.For)
		if !ok || f.Spread != ir.Serial || ir.Count[ir.Stmt](f.Body) > smallBody {
			return []ir.Stmt{s}
		}
		trips, constant := f.Trips()
		row := slices.IndexFunc(f.Body, func(s ir.Stmt) bool { return patchRow(s) != nil })
		switch {
		case constant && trips <= shortTrips && row >= 0:
			f.Body[row].(*ir.For).Hint = ir.Lanes //nolint:forcetypeassert // patchRow has seen to it
			return unrolled(f, trips)
		case constant && trips <= tinyTrips && (ir.Count[*ir.Check](f.Body) > 0 || len(addressed(f.Body)) > 0 || addsToLocalArray(f.Body)):
			return unrolled(f, trips)
		}
		return []ir.Stmt{s}
	})
}

func addsToLocalArray(body []ir.Stmt) bool {
	for s := range ir.All(body) {
		if a, ok := s.(*ir.Assign); ok && a.Dst.Root().Op == ir.Ref && !fixedPlace(a.Dst) && accumulation(a) != ir.Const {
			return true
		}
	}
	return false
}

func unrolled(f *ir.For, trips int64) (list []ir.Stmt) {
	for i := range trips {
		list = append(list, ir.Copy(f.Body, f.Var, f.Lo.Plus(ir.Int(f.Var.Type, i)))...)
	}
	list = ir.Substitute(list, func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Ref && e.Var.Def != nil && e.Var.Def.Op == ir.Addr && fixedPlace(e.Var.Def.Args[0]) {
			return e.Var.Def
		}
		return nil
	})
	return ir.Map(removeUnused(list), func(s ir.Stmt) []ir.Stmt {
		if d, ok := s.(*ir.Decl); ok && d.Var.Def != nil {
			d.Var.Def = d.Init // which no longer names those pointers
		}
		if c, ok := s.(*ir.Check); ok && c.Holds().Is(1) {
			return nil
		}
		return []ir.Stmt{s}
	})
}

// grouped returns f, cut into unrolled groups if it asks for that. Such a loop starts at 0.
func grouped(f *ir.For) []ir.Stmt {
	if f.Hint != ir.Groups {
		return []ir.Stmt{f}
	}
	group, member := counter("group"), counter("member")
	size := ir.Index(groupSize)
	quotient, remainder := ir.Binary(ir.Div, f.Var.Expr(), size), ir.Binary(ir.Rem, f.Var.Expr(), size)
	body := ir.Substitute(f.Body, func(e *ir.Expr) *ir.Expr {
		switch {
		case ir.Equal(e, quotient):
			return group.Expr()
		case ir.Equal(e, remainder):
			return member.Expr()
		}
		return nil
	})
	groups := ir.Binary(ir.Div, ir.Binary(ir.Max, f.Hi, ir.Index(0)), size)
	inner := upTo(member, size, with(f.Var, group.Expr().Times(size).Plus(member.Expr()), body))
	inner.Hint = ir.Unroll
	rest := *f
	rest.Lo, rest.Hint = groups.Times(size), ir.Rolled
	return []ir.Stmt{upTo(group, groups, []ir.Stmt{inner}), &rest}
}
