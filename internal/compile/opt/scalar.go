package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// findScalar marks a kernel to which wider vectors would make little difference, so that the C compiler
// need not optimise it for each vector level. It has no floats and no lanes, and at least a third
// of its operations lie outside the loops that can be vectorised.
func findScalar(u *unit) {
	if ir.Any(u.Body, func(e *ir.Expr) bool { return e.Type.Kind == ir.Float || e.Name == ir.VectorLevel }) ||
		ir.Has(u.Body, func(e *ir.Effect) bool { return e.Routine != nil }) {
		return
	}
	usual := ir.Map(u.Body, func(s *ir.If) []ir.Stmt {
		if s.Versioned {
			return s.Then
		}
		return []ir.Stmt{s}
	})
	var scalar func(f *ir.For) []ir.Stmt
	scalar = func(f *ir.For) []ir.Stmt {
		if analysis.Innermost(f) && (vectoriser{remarks: u.Remarks}).obstacle(f, checksOf(f.Body)) == "" {
			return nil
		}
		f.Body = ir.MapLoops(f.Body, scalar)
		return []ir.Stmt{f}
	}
	u.Scalar = 3*cost(ir.MapLoops(usual, scalar)) >= cost(usual)
}
