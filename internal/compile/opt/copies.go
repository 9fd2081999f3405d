package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// splitCopies copies row by row, to or from memory, an array whose rows are worked on as vectors. The C
// compiler keeps one that is copied whole on the stack as well as in registers.
func splitCopies(u *unit) {
	addressed, inRegisters := analysis.Addressed(u.Body), make(analysis.VarSet)
	for f := range ir.Each[*ir.For](u.Body) {
		for a := range ir.Each[*ir.Assign](f.Body) {
			if v := a.Dst.Root().Var; f.Hint == ir.Lanes && v != nil && v.Type.Kind == ir.Array && v.Type.Elem.Kind == ir.Array {
				inRegisters[v] = !addressed[v] && v.Type.Len <= analysis.ShortTrips
			}
		}
	}
	inMemory := func(e *ir.Expr) bool { return e.Op == ir.Deref && e.Args[0].Stable() }
	u.Body = ir.Map(u.Body, func(s ir.Stmt) []ir.Stmt {
		if d, ok := s.(*ir.Decl); ok && inRegisters[d.Var] && inMemory(d.Init) {
			return append([]ir.Stmt{&ir.Decl{Var: d.Var, Init: ir.ZeroOf(d.Var.Type)}}, rowCopies(d.Var.Expr(), d.Init)...)
		}
		if a, ok := s.(*ir.Assign); ok && (inRegisters[a.Dst.Var] && inMemory(a.Src) || inRegisters[a.Src.Var] && inMemory(a.Dst)) {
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
