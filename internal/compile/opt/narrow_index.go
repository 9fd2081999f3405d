package opt

import (
	"maps"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// maxDisplacement bounds the constant part of an index that is kept apart, to go in the instruction.
const maxDisplacement = 1 << 20

// element returns the address p+i of an access whose index comes from data, or nil unless it is
// in a buffer. Checks or a guard have seen to it that i is in range, so its low bits say it all.
func (n narrower) element(p, i *ir.Expr) *ir.Expr {
	buffers := slices.Collect(maps.Keys(n.pointers.Of(p)))
	if len(buffers) != 1 || buffers[0].Space != ir.Args || i.Type != ir.I64 || p.Type.Elem.Name != buffers[0].Type.Elem.Name {
		return nil
	}
	base, displacement := splitConstant(n.expand(i))
	if operands(base) == nil || max(displacement, -displacement) > maxDisplacement {
		return nil
	}
	n.require(buffers[0].Def.Member(ir.SliceCap).Plus(ir.Index(maxDisplacement)))
	return n.expr(p).Offset(convert(ir.I64, convert(ir.Ix, n.lowBits(base)))).Offset(ir.Index(displacement))
}

// expand writes out the wide variables in e, until it has grown large.
func (n narrower) expand(e *ir.Expr) *ir.Expr {
	budget := 32
	var expand func(e *ir.Expr) *ir.Expr
	expand = func(e *ir.Expr) *ir.Expr {
		if def := n.defs[e.Var]; def != nil && budget > 0 {
			budget--
			return def.Rewrite(expand)
		}
		return nil
	}
	return e.Rewrite(expand)
}

// lowBits returns e as a Ux. Those of a sum or a product need only the low bits of its operands.
func (n narrower) lowBits(e *ir.Expr) *ir.Expr {
	if e.Op == ir.Add || e.Op == ir.Sub || e.Op == ir.Mul {
		return &ir.Expr{Op: e.Op, Type: ir.Ux, Args: []*ir.Expr{n.lowBits(e.Args[0]), n.lowBits(e.Args[1])}}
	}
	return convert(ir.Ux, n.expr(e))
}
