package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// proveChecks removes the checks that the ranges of their operands decide. The C compiler would too,
// but only after they had kept their loops from being batched or vectorised.
func proveChecks(u *unit) {
	known := analysis.FindRanges(u.Body)
	u.Body = ir.Map(u.Body, func(s ir.Stmt) []ir.Stmt {
		if c, ok := s.(*ir.Check); ok && known.Passes(c) {
			return nil
		}
		return []ir.Stmt{s}
	})
}
