package lower

import (
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

// builtinName returns the name of the built-in function that e is, or "".
func (l *lowerer) builtinName(e ast.Expr) string {
	e = ast.Unparen(e)
	if selector, ok := e.(*ast.SelectorExpr); ok {
		e = selector.Sel
	}
	if id, ok := e.(*ast.Ident); ok {
		if builtin, ok := l.info.Uses[id].(*types.Builtin); ok {
			return builtin.Name()
		}
	}
	return ""
}

var refusedBuiltins = map[string]string{
	"make":    "use an array, device.Shared, or a buffer allocated by the host",
	"append":  "keep a count and store by index",
	"print":   printAdvice + ", whose lines stay whole",
	"close":   "use Shared memory and t.Sync, or device.Await",
	"delete":  "use a slice, sorted or hashed into",
	"recover": "a fault fails the stream, where the host can handle it",
}

func (l *lowerer) builtin(call *ast.CallExpr, name string) []*ir.Expr {
	if advice := refusedBuiltins[name]; advice != "" {
		l.refuse(call, "a kernel cannot call %s; %s", name, advice)
	}
	switch name {
	case "Sizeof":
		return one(ir.Int(ir.U64, l.typeOf(call.Args[0]).Size))
	case "Alignof":
		return one(ir.Int(ir.U64, l.typeOf(call.Args[0]).Align))
	case "panic":
		l.panicCall(call)
		return nil
	case "println":
		l.printLine(call)
		return nil
	case "new":
		if l.info.Types[call.Args[0]].IsType() {
			return one(l.allocate(call, ir.ZeroOf(l.typeOf(call).Elem)))
		}
		return one(l.allocate(call, l.operand(call.Args[0])))
	}

	args := data(l.values(call.Args, func(int) types.Type { return nil }))
	x := args[0]
	switch name {
	case "len", "cap":
		return one(lengthOrCapacity(x, name))
	case "min", "max":
		for _, y := range args[1:] {
			x = ir.Binary(map[string]ir.Op{"min": ir.Min, "max": ir.Max}[name], x, y)
		}
		return one(x)
	case "real":
		return one(x.Member(0))
	case "imag":
		return one(x.Member(1))
	case "complex":
		return one(ir.ComposeOf(l.typeOf(call), args...))
	case "copy":
		return one(l.copyCall(call, l.keep("dst", x), l.keep("src", args[1])))
	case "clear":
		l.clearSlice(call, l.keep("x", x))
		return nil
	}
	return one(l.refuse(call, "a kernel cannot call %s; of package unsafe it can use Sizeof, Alignof and constants", types.ExprString(call.Fun)))
}

func one(e *ir.Expr) []*ir.Expr { return []*ir.Expr{e} }

func lengthOrCapacity(x *ir.Expr, name string) *ir.Expr {
	switch {
	case x.Type.Kind == ir.Pointer:
		return ir.Index(x.Type.Elem.Len)
	case x.Type.Kind == ir.Slice && name == "cap":
		return x.Member(ir.SliceCap)
	}
	return length(x)
}

func (l *lowerer) copyCall(n ast.Node, dst, src *ir.Expr) *ir.Expr {
	count := l.keep("count", ir.Binary(ir.Min, dst.Len(), src.Len()))
	if dst.Type.Elem.Size > 0 {
		args := []*ir.Expr{dst.Member(ir.SliceData), src.Member(ir.SliceData), count}
		l.effect(&ir.Effect{Name: "suri_copy", Args: args, Writes: true, Pos: n.Pos()}, nil)
	}
	return count
}

func (l *lowerer) clearSlice(n ast.Node, x *ir.Expr) {
	l.count("i", &ir.For{Lo: ir.Index(0), Hi: x.Len()}, func(i *ir.Expr) {
		l.assign(n.Pos(), x.At(i), ir.ZeroOf(x.Type.Elem))
	})
}

func (l *lowerer) panicCall(call *ast.CallExpr) {
	v := l.info.Types[call.Args[0]].Value
	if v == nil || v.Kind() != constant.String {
		l.refuse(call.Args[0], "a kernel can panic only with a constant string; to report values, call device.Fail")
	}
	site := ir.Site{Pos: l.blame(call.Pos()), Kind: kernel.SitePanic, Message: constant.StringVal(v)}
	l.emit(&ir.Fault{A: ir.Index(0), B: ir.Index(0), Site: site})
}
