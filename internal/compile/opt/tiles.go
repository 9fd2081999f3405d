package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// A register tile is a small local matrix that a loop updates over and over, such as the sums of a matrix
// product. It belongs in the CPU's vector registers for as long as that loop runs.

// tileRow returns the assignment in s, if s is a loop of a few whole vectors along a local array
// and does nothing else.
func tileRow(s ir.Stmt) *ir.Assign {
	f, ok := s.(*ir.For)
	if !ok || len(f.Body) == 0 || ir.Count[ir.Stmt](f.Body) != ir.Count[*ir.Decl](f.Body)+ir.Count[*ir.Check](f.Body)+1 {
		return nil
	}
	trips, constant := f.Trips()
	a, ok := f.Body[len(f.Body)-1].(*ir.Assign)
	if ok && constant && trips%16 == 0 && trips <= 64 &&
		a.Dst.Op == ir.Element && a.Dst.Root().Op == ir.Ref && a.Dst.Args[1].Var == f.Var {
		return a
	}
	return nil
}

// fitTiles keeps tiles in the vector registers.
func fitTiles(u *unit) {
	// Half of the registers hold the operands.
	v := tiler{analysis.Addressed(u.Body), u.Target.Registers * u.Target.VectorBytes / 2}
	u.Body = v.copyByRows(ir.Map(u.Body, func(s ir.Stmt) []ir.Stmt {
		if f, ok := s.(*ir.For); ok && f.Hint == ir.NoHint && ir.Count[*ir.Check](f.Body) == 0 {
			return v.distribute(f)
		}
		return []ir.Stmt{s}
	}))
}

type tiler struct {
	addressed  analysis.VarSet
	stripBytes int64 // how much of a tile fits in registers
}

// distribute returns f, which has no checks. If all that f does is to update the rows of a tile, each
// from itself alone, a machine whose registers cannot hold them all runs f once for each few rows.
// Every element still sees the same operations in the same order.
func (v tiler) distribute(f *ir.For) []ir.Stmt {
	var strips [][]*ir.Assign
	var size int64
	for _, s := range f.Body {
		if _, ok := s.(*ir.Decl); ok {
			continue
		}
		a := tileRow(s)
		if a == nil || !a.Dst.Args[0].FixedPlace() || v.addressed[a.Dst.Root().Var] || !keepsToItself(f, a) {
			return []ir.Stmt{f}
		}
		trips, _ := s.(*ir.For).Trips() //nolint:forcetypeassert // tileRow has seen to it
		if size += trips * a.Dst.Type.Size; len(strips) == 0 || size > v.stripBytes {
			strips, size = append(strips, nil), trips*a.Dst.Type.Size
		}
		strips[len(strips)-1] = append(strips[len(strips)-1], a)
	}
	if len(strips) < 2 {
		return []ir.Stmt{f}
	}
	var passes []ir.Stmt
	for _, strip := range strips {
		pass := *f
		pass.Body = ir.RemoveDead(slices.DeleteFunc(slices.Clone(f.Body), func(s ir.Stmt) bool {
			a := tileRow(s)
			return a != nil && !slices.Contains(strip, a)
		}))
		passes = append(passes, &pass)
	}
	return []ir.Stmt{&ir.If{Cond: ir.Prelude("suri_wide", ir.Bool), Then: []ir.Stmt{f}, Else: passes}}
}

// keepsToItself reports whether a is the only assignment in f to its row, and f reads no element of
// that tile but to update that very element.
func keepsToItself(f *ir.For, a *ir.Assign) bool {
	tile, mentions, updates := a.Dst.Root().Var, 0, 0
	ir.Visit(f.Body, func(e *ir.Expr) {
		if e.Var == tile {
			mentions++
		}
	})
	for s := range ir.All(f.Body) {
		other, ok := s.(*ir.Assign)
		if ok && other.Dst.Root().Var == tile && other.Src.Any(func(e *ir.Expr) bool { return ir.Equal(e, other.Dst) }) {
			updates++
		}
		if ok && other != a && other.Dst.Op == ir.Element && ir.Equal(other.Dst.Args[0], a.Dst.Args[0]) {
			return false
		}
	}
	return mentions == 2*updates
}

// copyByRows rewrites each copy of a whole tile to or from memory as a loop along each row. The C
// compiler keeps a tile that is copied whole on the stack as well as in registers.
func (v tiler) copyByRows(body []ir.Stmt) []ir.Stmt {
	tiles := make(map[*ir.Var]bool)
	for s := range ir.All(body) {
		if a := tileRow(s); a != nil && a.Dst.Args[0].Op == ir.Element && a.Dst.Args[0].Args[0].Op == ir.Ref {
			tile := a.Dst.Root().Var
			tiles[tile] = !v.addressed[tile] && tile.Type.Len <= analysis.ShortTrips
		}
	}
	inMemory := func(e *ir.Expr) bool { return e.Op == ir.Deref && e.Args[0].Stable() }
	return ir.Map(body, func(s ir.Stmt) []ir.Stmt {
		if d, ok := s.(*ir.Decl); ok && tiles[d.Var] && inMemory(d.Init) {
			return append([]ir.Stmt{&ir.Decl{Var: d.Var, Init: ir.ZeroOf(d.Var.Type)}}, rowCopies(d.Var.Expr(), d.Init)...)
		}
		if a, ok := s.(*ir.Assign); ok && (tiles[a.Dst.Var] && inMemory(a.Src) || tiles[a.Src.Var] && inMemory(a.Dst)) {
			return rowCopies(a.Dst, a.Src)
		}
		return []ir.Stmt{s}
	})
}

func rowCopies(dst, src *ir.Expr) (loops []ir.Stmt) {
	for i := range dst.Type.Len {
		row, col := ir.Index(i), counter("col")
		loop := upTo(col, ir.Index(dst.Type.Elem.Len), []ir.Stmt{
			&ir.Assign{Dst: dst.At(row).At(col.Expr()), Src: src.At(row).At(col.Expr())},
		})
		loop.Hint = ir.Lanes
		loops = append(loops, loop)
	}
	return loops
}
