package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

// operand lowers an expression that stands alone in its statement.
func (l *lowerer) operand(e ast.Expr) *ir.Expr {
	l.prepare(e)
	return l.expr(e)
}

// exprAs lowers e, which is assigned to a t.
func (l *lowerer) exprAs(e ast.Expr, t types.Type) *ir.Expr {
	if t == nil {
		return l.expr(e)
	}
	form := l.irType(e, t)
	if l.info.Types[e].IsNil() {
		return ir.ZeroOf(form)
	}
	return l.expr(e)
}

// expr emits the checks that e needs, and returns its value. That is a place if e is addressable.
func (l *lowerer) expr(e ast.Expr) *ir.Expr {
	if results, ok := l.prepared(e); ok {
		return results[0]
	}
	if v := l.info.Types[e].Value; v != nil {
		return constantOf(l.typeOf(e), v)
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.expr(e.X)
	case *ast.Ident:
		return l.name(e)
	case *ast.SelectorExpr:
		return l.selector(e)
	case *ast.IndexExpr:
		x := l.indexable(e.X)
		return l.element(e.Lbrack, x, l.index(e.Index))
	case *ast.SliceExpr:
		return l.slice(e)
	case *ast.StarExpr:
		return l.deref(e, l.expr(e.X))
	case *ast.CompositeLit:
		return l.composite(e)
	case *ast.UnaryExpr:
		return l.unary(e)
	case *ast.BinaryExpr:
		return l.binary(e)
	case *ast.CallExpr:
		return l.call(e)[0]
	}
	return l.unsupported(e)
}

func constantOf(t *ir.Type, v constant.Value) *ir.Expr {
	switch t.Kind {
	case ir.BoolKind:
		return ir.Truth(constant.BoolVal(v))
	case ir.Signed:
		n, _ := constant.Int64Val(constant.ToInt(v))
		return ir.Int(t, n)
	case ir.Unsigned:
		n, _ := constant.Uint64Val(constant.ToInt(v))
		return ir.Int(t, int64(n))
	case ir.Float:
		x, _ := constant.Float64Val(constant.ToFloat(v))
		if t == ir.F32 {
			narrow, _ := constant.Float32Val(constant.ToFloat(v))
			x = float64(narrow)
		}
		if x == 0 {
			x = math.Abs(x) // no constant is a negative zero
		}
		return ir.Real(t, x)
	default:
		part, z := t.Fields[0].Type, constant.ToComplex(v)
		return ir.ComposeOf(t, constantOf(part, constant.Real(z)), constantOf(part, constant.Imag(z)))
	}
}

// unsupported refuses an expression or statement that has no place in a kernel.
func (l *lowerer) unsupported(n ast.Node) *ir.Expr {
	switch n := n.(type) {
	case *ast.GoStmt:
		l.refuse(n, "a kernel cannot start a goroutine; spread the work with a loop such as t.Grid")
	case *ast.DeferStmt:
		l.refuse(n, "a kernel cannot defer; make the call before each return")
	case *ast.SelectStmt, *ast.SendStmt:
		l.refuse(n, "a kernel cannot use channels; use Shared memory and t.Sync, or device.Await")
	case *ast.TypeSwitchStmt, *ast.TypeAssertExpr:
		l.refuse(n, "a kernel has no interface values to inspect; give the type parameter a method, or test unsafe.Sizeof")
	case *ast.IndexExpr:
		l.typeOf(n.X)
	case ast.Expr:
		if _, several := l.info.TypeOf(n).(*types.Tuple); !several {
			l.typeOf(n)
		}
	}
	return l.refuse(n, "this is not allowed in a kernel")
}

func (l *lowerer) name(id *ast.Ident) *ir.Expr {
	v, ok := l.info.Uses[id].(*types.Var)
	switch {
	case !ok || isFunc(l.goType(id)):
		return l.unsupported(id)
	case v.Kind() == types.PackageVar:
		return l.table(id, v)
	}
	return l.lookup(v).data
}

func (l *lowerer) selector(e *ast.SelectorExpr) *ir.Expr {
	sel := l.info.Selections[e]
	if sel == nil {
		return l.name(e.Sel)
	}
	if sel.Kind() != types.FieldVal {
		return l.unsupported(e)
	}
	x, _ := l.fields(e, l.expr(e.X), l.goType(e.X), sel.Index())
	return x
}

// fields follows a path of field indices from x, which is a t, through any pointers on the way.
func (l *lowerer) fields(n ast.Node, x *ir.Expr, t types.Type, path []int) (*ir.Expr, types.Type) {
	for _, i := range path {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			x, t = l.deref(n, x), pointer.Elem()
		}
		if fields, ok := t.Underlying().(*types.Struct); ok {
			x, t = x.Member(i), l.frame.substitute(fields.Field(i).Type())
		}
	}
	return x, t
}

func (l *lowerer) deref(n ast.Node, p *ir.Expr) *ir.Expr {
	if p.Type.Kind != ir.Pointer {
		l.refuse(n, threadAdvice)
	}
	if !p.NonNil() {
		p = l.shorten("p", p)
		l.check(n.Pos(), kernel.SiteNil, ir.Ne, ir.Prelude("suri_address", ir.I64, p), ir.Index(0))
	}
	return p.Deref()
}

// indexable lowers a slice, an array, or a pointer to an array, which it follows.
func (l *lowerer) indexable(e ast.Expr) *ir.Expr {
	l.typeOf(e)
	switch x := l.expr(e); {
	case x.Type.Kind == ir.Pointer:
		return l.deref(e, x)
	case x.Type.Kind == ir.Slice, x.Root().Op == ir.Compose:
		return l.shorten("x", x)
	default:
		return x
	}
}

// index lowers an integer of any type as an I64.
func (l *lowerer) index(e ast.Expr) *ir.Expr { return l.shorten("i", ir.Cast(ir.I64, l.expr(e))) }

func length(x *ir.Expr) *ir.Expr {
	if x.Type.Kind == ir.Array {
		return ir.Index(x.Type.Len)
	}
	return x.Len()
}

func (l *lowerer) element(pos token.Pos, x, i *ir.Expr) *ir.Expr {
	l.check(pos, kernel.SiteIndex, ir.Lt, i, length(x))
	if n := length(x); i.Op == ir.Const && n.Op == ir.Const && i.Bits >= n.Bits {
		i = l.variable("i", pos, i) // never used, but a C compiler would object to the constant
	}
	return x.At(i)
}

// sliceOf returns the slice of all of an array, which is a place.
func sliceOf(array *ir.Expr) *ir.Expr {
	first := array.At(ir.Index(0)).Addr()
	return ir.MakeSlice(first, length(array), length(array))
}

func (l *lowerer) slice(e *ast.SliceExpr) *ir.Expr {
	x := l.indexable(e.X)
	if x.Type.Kind == ir.Array {
		x = sliceOf(x)
	}
	bound := func(e ast.Expr, absent *ir.Expr) *ir.Expr {
		if e == nil {
			return absent
		}
		return l.index(e)
	}
	capacity := x.Member(ir.SliceCap)
	lo, hi, limit := bound(e.Low, ir.Index(0)), bound(e.High, x.Len()), bound(e.Max, capacity)
	l.check(e.Lbrack, kernel.SiteSlice, ir.Le, limit, capacity)
	if e.High != nil {
		l.check(e.Lbrack, kernel.SiteSlice, ir.Le, hi, limit)
	}
	l.check(e.Lbrack, kernel.SiteSlice, ir.Le, lo, hi)
	return ir.MakeSlice(x.Member(ir.SliceData).Offset(lo), difference(hi, lo), limit.Minus(lo))
}

// difference returns hi - lo, and sees that the length of x[i:i+n] is n.
func difference(hi, lo *ir.Expr) *ir.Expr {
	if hi.Op == ir.Ref && hi.Var.Def != nil && hi.Var.Def.Op == ir.Add && hi.Var.Def.Stable() {
		first, n := hi.Var.Def.Args[0], hi.Var.Def.Args[1]
		if ir.Equal(first, lo) || lo.Op == ir.Ref && lo.Var.Def != nil && ir.Equal(first, lo.Var.Def) {
			return n
		}
	}
	return hi.Minus(lo)
}
