package cgen

import (
	"math"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// testsFloats reports whether fn may ask if a value is NaN or infinite, so that a GPU must
// keep them through a division. It may do so by a value's bits, by an equality, with the
// largest numbers, or by a negated comparison, which NaN passes.
func testsFloats(fn *ir.Func) bool {
	compares := func(e *ir.Expr) bool { return e.Op >= ir.Eq && e.Op <= ir.Le && e.Args[0].Type.Kind == ir.Float }
	extreme := func(e *ir.Expr) bool {
		return e.Op == ir.Const && e.Type.Kind == ir.Float && !(math.Abs(e.Float64()) < math.MaxFloat32)
	}
	return ir.Any(fn.Body, func(e *ir.Expr) bool {
		return extreme(e) || e.Op == ir.Call && strings.Contains(e.Name, "_bits_") ||
			compares(e) && (e.Op == ir.Eq || e.Op == ir.Ne || ir.Equal(e.Args[0], e.Args[1])) ||
			e.Op == ir.Not && e.Args[0].Expanded().Any(compares)
	})
}

// divider returns the function by which a GPU divides floats of type t by b, or "" for the operator:
// see suri_divide in the CUDA prelude.
func (p *printer) divider(t *ir.Type, b *ir.Expr) string {
	switch {
	case b.Op == ir.Const && b.Float64() != 0, p.fn.FastMath && !p.testsFloats:
		return ""
	case p.fn.FastMath && t == ir.F32:
		return "__fdividef"
	}
	return "suri_divide_" + t.Name
}
