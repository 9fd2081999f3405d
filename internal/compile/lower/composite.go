package lower

import (
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/suri/suri/internal/compile/ir"
)

func (l *lowerer) composite(e *ast.CompositeLit) *ir.Expr {
	t := l.goType(e)
	if pointer, ok := t.Underlying().(*types.Pointer); ok { // an element with its &T left out
		return l.allocate(e, l.compose(e, pointer.Elem()))
	}
	return l.compose(e, t)
}

func (l *lowerer) compose(e *ast.CompositeLit, t types.Type) *ir.Expr {
	form := l.irType(e, t)
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return l.structLiteral(e, u, form)
	case *types.Array:
		return l.arrayLiteral(e, u.Elem(), form.Len)
	case *types.Slice:
		return l.sliceLiteral(e, l.arrayLiteral(e, u.Elem(), 0))
	}
	return l.unsupported(e)
}

func (l *lowerer) structLiteral(e *ast.CompositeLit, t *types.Struct, form *ir.Type) *ir.Expr {
	parts := make([]*ir.Expr, len(form.Fields))
	for i, f := range form.Fields {
		parts[i] = ir.ZeroOf(f.Type)
	}
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, _ := pair.Key.(*ast.Ident)
			for i, element = 0, pair.Value; t.Field(i).Name() != key.Name; {
				i++
			}
		}
		if part := l.exprAs(element, t.Field(i).Type()); t.Field(i).Name() != "_" {
			parts[i] = part
		}
	}
	return ir.ComposeOf(form, parts...)
}

// arrayLiteral returns an array of e's elements, with at least n of them.
func (l *lowerer) arrayLiteral(e *ast.CompositeLit, elem types.Type, n int64) *ir.Expr {
	given := make(map[int64]*ir.Expr)
	next := int64(0)
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			next, _ = constant.Int64Val(constant.ToInt(l.info.Types[pair.Key].Value))
			element = pair.Value
		}
		given[next] = l.exprAs(element, elem)
		next++
		n = max(n, next)
	}
	form := l.irType(e, types.NewArray(elem, n))
	if len(given) == 0 {
		return ir.ZeroOf(form)
	}
	parts := make([]*ir.Expr, n)
	for i := range parts {
		if parts[i] = given[int64(i)]; parts[i] == nil {
			parts[i] = ir.ZeroOf(form.Elem)
		}
	}
	return ir.ComposeOf(form, parts...)
}

func (l *lowerer) sliceLiteral(n ast.Node, array *ir.Expr) *ir.Expr {
	return sliceOf(l.allocate(n, array).Deref())
}

// allocate returns the address of a new variable that holds v.
func (l *lowerer) allocate(n ast.Node, v *ir.Expr) *ir.Expr {
	place := l.variable("literal", n.Pos(), v)
	place.Var.Aliased = true
	return place.Addr()
}
