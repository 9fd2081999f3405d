package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/suri/suri/internal/compile/ir"
)

// sequences are the iterators of package slices.
var sequences = []string{"slices.All", "slices.Backward", "slices.Chunk", "slices.Values"}

// sequenceLoop lowers s if it ranges over a call of one of the sequences, and reports whether it does.
func (l *lowerer) sequenceLoop(s *ast.RangeStmt, t *target) bool {
	call, _ := ast.Unparen(s.X).(*ast.CallExpr)
	if call == nil {
		return false
	}
	object, _ := typeutil.Callee(l.info, call).(*types.Func)
	name := (&function{object: object}).fullName()
	if !slices.Contains(sequences, name) {
		return false
	}
	args := data(l.arguments(call))
	x := l.keep("x", args[0])
	n := x.Len()
	var round func(i *ir.Expr) (key, val *ir.Expr)
	switch name {
	case "slices.All":
		round = func(i *ir.Expr) (_, _ *ir.Expr) { return i, x.At(i) }
	case "slices.Values":
		round = func(i *ir.Expr) (_, _ *ir.Expr) { return x.At(i), nil }
	case "slices.Backward":
		round = func(i *ir.Expr) (_, _ *ir.Expr) {
			i = l.keep("i", x.Len().Minus(ir.Index(1)).Minus(i))
			return i, x.At(i)
		}
	case "slices.Chunk":
		operands := []value{{data: x}, {data: l.keep("size", args[1])}}
		helper := func(name string, operands ...value) *ir.Expr {
			fn := l.library(name)
			fn.typeArgs = l.function(call.Fun).typeArgs[1:]
			return l.apply(call, fn, operands)[0]
		}
		n = helper("ChunkCount", operands...)
		round = func(i *ir.Expr) (_, _ *ir.Expr) { return helper("ChunkAt", append(operands, value{data: i})...), nil }
	}
	l.loop(t, func() {
		l.count("i", &ir.For{Lo: ir.Index(0), Hi: n, Pos: l.blame(s.Pos())}, func(i *ir.Expr) {
			key, val := round(i)
			l.rangeRound(s, t, key, val)
		})
	})
	return true
}
