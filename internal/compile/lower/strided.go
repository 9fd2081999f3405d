package lower

import (
	"go/ast"
	"go/types"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/runtime/kernel"
)

// The views of package device are ordinary Go, inlined like any helper, above the few intrinsics here.

var viewRanks = map[string]int{"View2": 2, "View3": 3, "View4": 4}

// ViewOf returns the type of the cells and the number of axes if t is a view, and otherwise a rank of 0.
func ViewOf(t types.Type) (elem types.Type, rank int) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || named.Obj().Pkg().Path() != load.DevicePath || viewRanks[named.Obj().Name()] == 0 {
		return nil, 0
	}
	return named.TypeArgs().At(0), viewRanks[named.Obj().Name()]
}

// noteStrides lists the last stride of each view in arg, a part of the argument block of type t.
func (l *lowerer) noteStrides(arg *ir.Expr, t types.Type) {
	if !arg.Type.HasPointers() {
		return
	}
	t = l.frame.substitute(t)
	if _, rank := ViewOf(t); rank > 0 {
		l.fn.Strides = append(l.fn.Strides, arg.Member(0).Member(rank).Member(1)) // the axes follow the data
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		for i := range arg.Type.Len {
			l.noteStrides(arg.At(ir.Index(i)), u.Elem())
		}
	case *types.Struct:
		for i := range u.NumFields() {
			l.noteStrides(arg.Member(i), u.Field(i).Type())
		}
	}
}

// viewIntrinsic lowers a call of a function of package device, and reports whether it is one that serves views.
func (l *lowerer) viewIntrinsic(call ast.Node, name string, args []*ir.Expr) ([]*ir.Expr, bool) {
	switch name {
	case "below":
		l.checkAxis(call, ir.Lt, args[0], args[1], args[2], args[3])
	case "atMost":
		l.checkAxis(call, ir.Le, args[0], args[1], args[2], args[3])
	case "skip":
		data, n := l.keep("data", args[0]), l.keep("first", args[1])
		rest := data.Len().Minus(ir.Cast(ir.I64, ir.Binary(ir.Min, ir.Cast(ir.U64, n), ir.Cast(ir.U64, data.Len()))))
		if n.Is(0) {
			return one(data), true
		}
		return one(ir.MakeSlice(data.Member(ir.SliceData).Offset(n), rest, rest)), true
	case "loadCell":
		return one(args[0].At(args[1])), true
	case "storeCell":
		l.assign(call.Pos(), args[0].At(args[1]), args[2])
	case "addressOfCell":
		return one(addressOf(args[0].At(args[1]))), true
	default:
		return nil, false
	}
	return nil, true
}

// checkAxis checks that a op b. The site says on which axis, so there is one for each that it may be.
func (l *lowerer) checkAxis(call ast.Node, op ir.Op, kind, axis, a, b *ir.Expr) {
	a, b = l.shorten("i", a), l.shorten("n", b)
	for k := range int64(kernel.MaxRank) {
		l.branch(ir.Binary(ir.Eq, axis, ir.Index(k)), func() { l.check(call.Pos(), kernel.SiteKind(kind.Int64()+k), op, a, b) }, nil)
	}
}
