package opt

import "github.com/suri/suri/internal/compile/ir"

// keepRounding adds a negative zero, which the C compiler cannot see to be one, to each float64 that
// is rounded to a float32. GCC 12 drops that rounding if it vectorises it and the value is widened again.
func keepRounding(u *unit) {
	converts := func(e *ir.Expr, from, to *ir.Type) bool {
		return e.Op == ir.Convert && e.Type == to && e.Args[0].Type == from
	}
	narrows := func(e *ir.Expr) bool { return converts(e, ir.F64, ir.F32) }
	rounds := func(e *ir.Expr) bool {
		return narrows(e) || e.Helper != nil && e.Type == ir.F32 && ir.Any(e.Helper.Body, narrows)
	}
	if u.FastMath || !ir.Any(u.Body, rounds) || !ir.Any(u.Body, func(e *ir.Expr) bool { return converts(e, ir.F32, ir.F64) }) {
		return
	}
	var guard func(e *ir.Expr) *ir.Expr
	guard = func(e *ir.Expr) *ir.Expr {
		if !rounds(e) {
			return nil
		}
		inner := e.Rewrite(func(part *ir.Expr) *ir.Expr {
			if part == e {
				return nil
			}
			return guard(part)
		})
		return inner.Plus(ir.Prelude("suri_minus_zero", ir.F32))
	}
	u.Body = ir.Substitute(u.Body, guard)
}
