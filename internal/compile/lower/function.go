package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// A function is a declared function with its type arguments, or a literal with its surroundings.
type function struct {
	object   *types.Func
	typeArgs []types.Type // of the function, or of a method's receiver

	literal *ast.FuncLit
	outer   *frame
}

// function returns the function that e stands for.
func (l *lowerer) function(e ast.Expr) *function {
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return &function{literal: e, outer: l.frame}
	case *ast.IndexExpr:
		if isFunc(l.goType(e.X)) {
			return l.function(e.X)
		}
	case *ast.IndexListExpr:
		return l.function(e.X)
	case *ast.SelectorExpr:
		if l.info.Selections[e] == nil {
			return l.function(e.Sel)
		}
		if l.info.Selections[e].Kind() != types.FieldVal {
			l.refuse(e, "a kernel cannot use a method as a value; call it from a function literal")
		}
	case *ast.Ident:
		switch obj := l.info.Uses[e].(type) {
		case *types.Func:
			fn := &function{object: obj.Origin(), typeArgs: slices.Collect(l.info.Instances[e].TypeArgs.Types())}
			for i, arg := range fn.typeArgs {
				fn.typeArgs[i] = l.frame.substitute(arg)
			}
			return fn
		case *types.Var:
			if obj.Kind() != types.PackageVar {
				return l.lookup(obj).fn
			}
		}
	case *ast.CallExpr:
		if l.info.Types[e.Fun].IsType() {
			return l.function(e.Args[0])
		}
	}
	l.refuse(e, "a kernel can call only a function that is known when it is compiled: a declared function, a literal, or a parameter that was given one")
	return nil
}

func (l *lowerer) isMethod(e *ast.SelectorExpr) bool {
	sel := l.info.Selections[e]
	return sel != nil && sel.Kind() == types.MethodVal
}

// method returns the method that e selects in the current instance, and its receiver.
func (l *lowerer) method(e *ast.SelectorExpr) (*function, *ir.Expr) {
	t := l.goType(e.X)
	obj, path, _ := types.LookupFieldOrMethod(t, true, l.info.Selections[e].Obj().Pkg(), e.Sel.Name)
	receiver := l.expr(e.X)
	method, ok := obj.(*types.Func)
	if !ok {
		l.unsupported(e)
	}
	if isThread(t) {
		return &function{object: method}, receiver
	}
	receiver, t = l.fields(e, receiver, t, path[:len(path)-1])
	pointer, isPointer := t.Underlying().(*types.Pointer)
	switch {
	case isThread(t):
	case hasPointerReceiver(method) && !isPointer:
		receiver = receiver.Addr()
	case !hasPointerReceiver(method) && isPointer:
		receiver = l.deref(e, receiver)
	}
	if isPointer {
		t = pointer.Elem()
	}
	fn := &function{object: method.Origin()}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		fn.typeArgs = slices.Collect(named.TypeArgs().Types())
	}
	return fn, receiver
}
