package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

var operators = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.SHL: ir.Shl, token.SHR: ir.Shr,
	token.LSS: ir.Lt, token.LEQ: ir.Le, token.LAND: ir.AndAlso, token.LOR: ir.OrElse,
}

func (l *lowerer) unary(e *ast.UnaryExpr) *ir.Expr {
	x := l.expr(e.X)
	switch e.Op {
	case token.AND:
		if _, literal := ast.Unparen(e.X).(*ast.CompositeLit); literal {
			return l.allocate(e, x)
		}
		return addressOf(x)
	case token.XOR:
		return complement(x)
	case token.ADD:
		return x
	default:
		if isComplex(l.goType(e)) {
			z := l.keep("z", x)
			return ir.ComposeOf(z.Type, ir.Negate(z.Member(0)), ir.Negate(z.Member(1)))
		}
		return ir.Negate(x)
	}
}

// addressOf returns the address of a place whose checks have passed, marked as not nil.
func addressOf(place *ir.Expr) *ir.Expr {
	p := place.Addr()
	if !p.NonNil() && p.Type.Elem.Size > 0 {
		return &ir.Expr{Op: ir.Offset, Type: p.Type, Args: []*ir.Expr{p, ir.Index(0)}}
	}
	return p
}

func complement(x *ir.Expr) *ir.Expr { return ir.Binary(ir.Xor, x, ir.Int(x.Type, -1)) }

func (l *lowerer) binary(e *ast.BinaryExpr) *ir.Expr {
	switch e.Op {
	case token.LAND, token.LOR:
		return l.shortCircuit(e.OpPos, operators[e.Op], l.operand(e.X), func() *ir.Expr { return l.operand(e.Y) })
	case token.EQL:
		return l.equality(e)
	case token.NEQ:
		return ir.Negate(l.equality(e))
	default:
		x := l.expr(e.X)
		return l.arithmetic(at(e.OpPos), e.Op, l.goType(e.X), x, l.expr(e.Y))
	}
}

// arithmetic lowers x op y, for any operator but the logical ones, == and !=. t is the type of x.
func (l *lowerer) arithmetic(n ast.Node, op token.Token, t types.Type, x, y *ir.Expr) *ir.Expr {
	switch {
	case isComplex(t):
		return l.complexArithmetic(n, op, x, y)
	case op == token.GTR:
		return y.Less(x)
	case op == token.GEQ:
		return ir.Binary(ir.Le, y, x)
	case op == token.AND_NOT:
		return ir.Binary(ir.And, x, complement(y))
	case op == token.SHL || op == token.SHR:
		if y.Type.Kind == ir.Signed && !y.NonNegative() {
			y = l.shorten("count", ir.Cast(ir.I64, y))
			l.check(n.Pos(), kernel.SiteShift, ir.Le, y, ir.Index(math.MaxInt64))
		}
		y = ir.Cast(ir.U64, y)
	case (op == token.QUO || op == token.REM) && x.Type.IsInteger():
		y = l.shorten("divisor", y)
		l.check(n.Pos(), kernel.SiteDivide, ir.Ne, ir.Cast(ir.I64, y), ir.Index(0))
	}
	return ir.Binary(operators[op], x, y)
}

func (l *lowerer) complexArithmetic(n ast.Node, op token.Token, x, y *ir.Expr) *ir.Expr {
	x, y = l.keep("z", x), l.keep("z", y)
	if op == token.ADD || op == token.SUB {
		part := func(i int) *ir.Expr { return ir.Binary(operators[op], x.Member(i), y.Member(i)) }
		return ir.ComposeOf(x.Type, part(0), part(1))
	}
	name := "ComplexProduct"
	if op == token.QUO {
		name = "ComplexQuotient"
	}
	wide := complexOf(ir.F64)
	result := l.apply(n, l.library(name), []value{{data: l.resize(wide, x)}, {data: l.resize(wide, y)}})
	return l.resize(x.Type, result[0])
}

// resize converts between the two complex types.
func (l *lowerer) resize(t *ir.Type, z *ir.Expr) *ir.Expr {
	z = l.keep("z", z)
	return ir.ComposeOf(t, ir.Cast(t.Fields[0].Type, z.Member(0)), ir.Cast(t.Fields[1].Type, z.Member(1)))
}

// shortCircuit lowers x && y or x || y, with a branch if y has checks or calls.
func (l *lowerer) shortCircuit(pos token.Pos, op ir.Op, x *ir.Expr, right func() *ir.Expr) *ir.Expr {
	undecided := func(x *ir.Expr) *ir.Expr { return x }
	if op == ir.OrElse {
		undecided = ir.Negate
	}
	if undecided(x).Is(0) {
		return x
	}
	var y *ir.Expr
	steps := l.nested(func() { l.conditionally(func() { y = right() }) })
	if len(steps) == 0 || x.Op == ir.Const {
		l.emit(steps...)
		return ir.Binary(op, x, y)
	}
	result := l.variable("truth", pos, x)
	l.branch(undecided(result), func() {
		l.emit(steps...)
		l.assign(pos, result, y)
	}, nil)
	return result
}

func (l *lowerer) equality(e *ast.BinaryExpr) *ir.Expr {
	t := l.goType(e.X)
	if l.info.Types[e.X].IsNil() {
		t = l.goType(e.Y)
	}
	if isThread(t) {
		l.refuse(e, threadAdvice)
	}
	x := l.exprAs(e.X, t)
	return l.compare(e, x, l.exprAs(e.Y, t))
}

// compare lowers x == y, which the source has at n.
func (l *lowerer) compare(n ast.Node, x, y *ir.Expr) *ir.Expr {
	if x.Type.Kind == ir.Slice {
		l.refuse(n, "a kernel cannot compare a slice with nil, since an empty buffer may or may not be; test its length")
	}
	return l.equal(x, y)
}

func (l *lowerer) equal(x, y *ir.Expr) *ir.Expr {
	if x.Type.IsScalar() || x.Type.Kind == ir.Pointer {
		return ir.Binary(ir.Eq, x, y)
	}
	x, y = l.keep("x", x), l.keep("y", y)
	same := ir.Truth(true)
	for i, f := range x.Type.Fields {
		if f.Name != "_" {
			same = ir.Binary(ir.AndAlso, same, l.equal(x.Member(i), y.Member(i)))
		}
	}
	if x.Type.Kind == ir.Array {
		same = l.variable("same", token.NoPos, same)
		l.count("i", &ir.For{Lo: ir.Index(0), Hi: length(x)}, func(i *ir.Expr) {
			l.assign(token.NoPos, same, ir.Binary(ir.AndAlso, same, l.equal(x.At(i), y.At(i))))
		})
	}
	return same
}

func (l *lowerer) conversion(call *ast.CallExpr) *ir.Expr {
	to := l.typeOf(call)
	x := l.exprAs(call.Args[0], l.goType(call))
	if v := l.info.Types[call.Args[0]].Value; v != nil && (isComplex(l.goType(call)) || to.Kind == ir.Float) {
		return constantOf(to, v) // to a type parameter
	}
	switch {
	case isComplex(l.goType(call)):
		return l.resize(to, x)
	case to == ir.F32 && x.Type == ir.F64:
		return l.narrow(x)
	case to.IsScalar() && x.Type.IsScalar():
		return ir.Cast(to, x)
	case x.Type.Kind == ir.Slice && to.Kind == ir.Array:
		return l.arrayPointer(call, ir.PointerTo(to), x).Deref()
	case x.Type.Kind == ir.Slice && to.Kind == ir.Pointer:
		return l.arrayPointer(call, to, x)
	case x.Type.Name != to.Name:
		return l.unsupported(call)
	}
	return x
}

func (l *lowerer) arrayPointer(n ast.Node, to *ir.Type, slice *ir.Expr) *ir.Expr {
	slice, l.views[to.Elem.Name] = l.shorten("x", slice), true
	l.check(n.Pos(), kernel.SiteSlice, ir.Le, ir.Index(to.Elem.Len), slice.Len())
	return addressOf(ir.Cast(to, slice.Member(ir.SliceData)).Deref())
}
