package opt

import "github.com/suri/suri/internal/compile/ir"

// keepRounding adds a negative zero, which the C compiler cannot see to be one, to each float64 that
// is rounded to a float32. GCC 12 drops that rounding if it vectorises it and the value is widened again.
func keepRounding(u *unit) {
	converts := func(e *ir.Expr, from, to *ir.Type) bool {
		return e.Op == ir.Convert && e.Type == to && e.Args[0].Type == from
	}
	var narrows, widens bool
	ir.Visit(u.Body, func(e *ir.Expr) {
		narrows, widens = narrows || converts(e, ir.F64, ir.F32), widens || converts(e, ir.F32, ir.F64)
	})
	if !narrows || !widens || u.FastMath {
		return
	}
	var guard func(e *ir.Expr) *ir.Expr
	guard = func(e *ir.Expr) *ir.Expr {
		if !converts(e, ir.F64, ir.F32) {
			return nil
		}
		return ir.Cast(ir.F32, e.Args[0].Rewrite(guard)).Plus(ir.Prelude("suri_minus_zero", ir.F32))
	}
	u.Body = ir.Substitute(u.Body, guard)
}
