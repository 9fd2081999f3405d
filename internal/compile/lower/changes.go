package lower

import (
	"go/ast"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// changes lowers the function of that name in package device. It compares bits, so that it tells the
// two zeros apart, and without a branch, so that a loop around it can be vectorised.
func (l *lowerer) changes(call ast.Node, total, i *ir.Expr, op, item *function) *ir.Expr {
	var before, next, after *ir.Expr
	loading := l.nested(func() {
		before, next = l.keep("before", total), l.keep("next", l.apply(call, item, []value{{data: i}})[0])
	})
	combining := l.nested(func() {
		after = l.keep("after", l.apply(call, op, []value{{data: before}, {data: next}})[0])
	})
	if !repeatable(loading) || !repeatable(combining) || ir.Any(combining, rounds) || after.Any(rounds) {
		return ir.Int(ir.U32, 1)
	}
	l.emit(slices.Concat(loading, combining)...)
	differs, numbers := ir.Int(ir.U32, 0), numbersIn(after)
	for k, number := range numbersIn(before) {
		differs = ir.Binary(ir.Or, differs, mismatch(number, numbers[k]))
	}
	return differs
}

// rounds reports whether e may round a float. Terms that are each too small to change a sum may do so together.
func rounds(e *ir.Expr) bool {
	return e.Type.Kind == ir.Float && slices.Contains([]ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Call}, e.Op)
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
