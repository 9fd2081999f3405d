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

	receiver *ir.Expr                          // of a method that was selected from a value
	adapt    func(ast.Node, *ir.Expr) *ir.Expr // makes a receiver of the first argument of T.Method
	passed   bool                              // it has been an argument or a variable's value
	unboxed  bool                              // it takes as it is an argument that the call would convert to an interface
}

// callee returns the function that call calls.
func (l *lowerer) callee(call *ast.CallExpr) *function {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && l.isMethod(selector) {
		l.prepare(append([]ast.Expr{selector.X}, call.Args...)...)
	}
	return l.function(call.Fun)
}

// functionValue is function for one that is called later.
func (l *lowerer) functionValue(e ast.Expr) *function {
	fn := *l.function(e)
	if fn.passed = true; fn.receiver != nil {
		fn.receiver = l.keep("receiver", fn.receiver)
	}
	return &fn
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
			return l.method(e)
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

// method returns the method that e selects in the current instance, from a value or a type.
func (l *lowerer) method(e *ast.SelectorExpr) *function {
	whole := l.goType(e.X)
	l.irType(e.X, whole)
	obj, path, _ := types.LookupFieldOrMethod(whole, true, l.info.Selections[e].Obj().Pkg(), e.Sel.Name)
	method, ok := obj.(*types.Func)
	if !ok {
		l.unsupported(e)
	}
	fn := &function{object: method.Origin()}
	declared := method.Signature().Recv().Type()
	if pointer, ok := types.Unalias(declared).(*types.Pointer); ok {
		declared = pointer.Elem()
	}
	if named, ok := types.Unalias(declared).(*types.Named); ok {
		for arg := range named.TypeArgs().Types() {
			fn.typeArgs = append(fn.typeArgs, l.frame.substitute(arg))
		}
	}
	fn.adapt = func(n ast.Node, x *ir.Expr) *ir.Expr {
		x, t := l.fields(n, x, whole, path[:len(path)-1])
		switch _, isPointer := t.Underlying().(*types.Pointer); {
		case isThread(t):
		case hasPointerReceiver(method) && !isPointer:
			return x.Addr()
		case !hasPointerReceiver(method) && isPointer:
			return l.deref(n, x)
		}
		return x
	}
	if l.isMethod(e) {
		fn.receiver = fn.adapt(e, l.expr(e.X))
	}
	return fn
}
