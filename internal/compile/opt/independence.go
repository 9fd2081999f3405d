package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const (
	compilerPairs = 10 // the most overlaps for which the C compiler tests by itself
	maxPairs      = 1024
)

// An access is the elements base[index] that a loop reads or writes, in all its rounds.
type access struct {
	base, index *ir.Expr
	writes      bool
}

// testIndependence adds to the guard of a loop over many slices that those it writes overlap no other.
func testIndependence(u *unit) {
	addressed := analysis.Addressed(u.Body)
	var visit func(loop versions) []ir.Stmt
	visit = func(loop versions) []ir.Stmt {
		f := loop.fast
		if h := newHoister(f, addressed, analysis.AxisOf(f)); f.Hint == ir.NoHint && straight(f.Body) && h.separate(f, addressed) {
			f.Hint, loop.guard = ir.Independent, ir.Binary(ir.AndAlso, loop.guard, h.condition())
		} else {
			f.Body = mapVersions(f.Body, visit)
		}
		return loop.stmts()
	}
	u.Body = mapVersions(u.Body, visit)
}

// straight reports whether list is sure to run to its end, and has no loops or effects.
func straight(list []ir.Stmt) bool {
	own := make(map[*ir.Label]bool)
	for s := range ir.All(list) {
		switch s := s.(type) {
		case *ir.Decl, *ir.Assign, *ir.If:
		case *ir.Block:
			own[s.Label] = true
		case *ir.Exit:
			if !own[s.Label] {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// separate adds to the guard that what f writes overlaps nothing else that it touches, and reports
// whether it has. Its rounds are then independent. It does so only for a loop with so many slices
// that the C compiler would give up on it.
func (h *hoister) separate(f *ir.For, addressed analysis.VarSet) bool {
	accesses, ok := h.accesses(f, addressed)
	var pairs [][2]access
	for i, a := range accesses {
		for _, b := range accesses[:i] {
			if a.writes || b.writes {
				pairs = append(pairs, [2]access{a, b})
			}
		}
	}
	interleaved := func(p [2]access) bool {
		x, _ := splitConstant(p[0].index)
		y, _ := splitConstant(p[1].index)
		return ir.Equal(p[0].base, p[1].base) && ir.Equal(x, y)
	}
	if !ok || len(pairs) <= compilerPairs || len(pairs) > maxPairs || slices.ContainsFunc(pairs, interleaved) {
		return false
	}
	for _, p := range pairs {
		aStart, aEnd := h.bytes(p[0])
		bStart, bEnd := h.bytes(p[1])
		h.require(ir.Truth(true), ir.Binary(ir.OrElse, ir.Binary(ir.Le, aEnd, bStart), ir.Binary(ir.Le, bEnd, aStart)))
	}
	return true
}

// bytes returns the addresses between which a lies.
func (h *hoister) bytes(a access) (start, end *ir.Expr) {
	least, greatest := h.extent(a.index, ir.Truth(true))
	base, size := ir.Prelude("suri_address", ir.I64, a.base), ir.Index(a.base.Type.Elem.Size)
	return base.Plus(least.Times(size)), base.Plus(greatest.Plus(ir.Index(1)).Times(size))
}

// accesses lists the memory that f touches, and reports whether that list is whole, and no two
// rounds make the same write.
func (h *hoister) accesses(f *ir.For, addressed analysis.VarSet) (list []access, ok bool) {
	ok = true
	note := func(e *ir.Expr, writes bool) {
		a := access{h.Expand(e.Args[0]), ir.Index(0), writes}
		for ; a.base.Op == ir.Offset; a.base = a.base.Args[0] {
			a.index = a.base.Args[1].Plus(a.index)
		}
		slope := h.Slope(a.index, f.Var)
		if !h.Invariant(a.base) || slope == nil || writes && (slope.Op != ir.Const || slope.Is(0)) {
			ok = false
		} else if i := slices.IndexFunc(list, func(b access) bool { return ir.Equal(a.base, b.base) && ir.Equal(a.index, b.index) }); i >= 0 {
			list[i].writes = list[i].writes || writes
		} else {
			list = append(list, a)
		}
	}
	for s := range ir.All(f.Body) {
		if a, assigns := s.(*ir.Assign); assigns && a.Dst.Root().Op == ir.Deref {
			note(a.Dst.Root(), true)
		}
	}
	ir.Visit(f.Body, func(e *ir.Expr) {
		switch {
		case e.Op == ir.Deref:
			note(e, false)
		case e.Op == ir.Element && e.Args[1].Op != ir.Const, e.Op == ir.Ref && addressed[e.Var]:
			ok = false // a variable that may be kept in memory
		}
	})
	return list, ok
}
