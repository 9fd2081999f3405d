package lower

import (
	"go/ast"

	"github.com/suri/suri/internal/compile/ir"
)

// changes lowers the function of that name in package device. It compares bits, so that it tells the
// two zeros apart, and without a branch, so that a loop around it can be vectorised.
func (l *lowerer) changes(call ast.Node, total, i *ir.Expr, op, item *function) *ir.Expr {
	differs := ir.Int(ir.U32, 0)
	body := l.nested(func() {
		before := l.keep("before", total)
		next := l.invoke(call, item, value{data: i})[0]
		after := numbersIn(l.keep("after", l.invoke(call, op, value{data: before}, value{data: next})[0]))
		for k, number := range numbersIn(before) {
			differs = ir.Binary(ir.Or, differs, mismatch(number, after[k]))
		}
	})
	if !repeatable(body) {
		return ir.Int(ir.U32, 1)
	}
	l.emit(body...)
	return differs
}

// mismatch returns a uint32 that is 0 if two numbers have the same bits.
func mismatch(a, b *ir.Expr) *ir.Expr {
	if a.Type == ir.Bool {
		return ir.Cast(ir.U32, ir.Binary(ir.Ne, a, b))
	}
	bits := ir.Binary(ir.Xor, bitCast(a.Type.ToUnsigned(), a), bitCast(a.Type.ToUnsigned(), b))
	if bits.Type == ir.U64 {
		bits = ir.Binary(ir.Or, bits, ir.Binary(ir.Shr, bits, ir.Int(ir.U64, 32)))
	}
	return ir.Cast(ir.U32, bits)
}

// repeatable reports whether list changes nothing but its own variables.
func repeatable(list []ir.Stmt) bool {
	own := make(map[*ir.Var]bool)
	for s := range ir.All(list) {
		switch s := s.(type) {
		case *ir.Decl:
			own[s.Var] = true
		case *ir.Assign:
			if root := s.Dst.Root(); root.Op != ir.Ref || !own[root.Var] {
				return false
			}
		case *ir.Effect:
			return false
		}
	}
	return true
}
