package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// prepare makes the calls in exprs, in order, and keeps their results for when the expressions
// are lowered. Go's compiler also makes a statement's calls first and reads its variables last.
// And nothing can then change an index between its check and its use.
func (l *lowerer) prepare(exprs ...ast.Expr) {
	for _, e := range exprs {
		l.eachCall(e, func(e ast.Expr) {
			var results []*ir.Expr
			if call, ok := e.(*ast.CallExpr); ok {
				results = l.call(call)
			} else {
				results = []*ir.Expr{l.expr(e)}
			}
			for i, r := range results {
				results[i] = l.keep("result", r)
			}
			l.frame.pending[e] = results
		})
	}
}

// eachCall visits the outermost calls in e that have not been made, and any && or || that holds one.
func (l *lowerer) eachCall(e ast.Expr, visit func(ast.Expr)) {
	if e == nil {
		return
	}
	ast.Inspect(e, func(n ast.Node) bool {
		e, ok := n.(ast.Expr)
		if _, done := l.frame.pending[e]; done || ok && l.info.Types[e].Value != nil {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				calls := false
				l.eachCall(n.X, func(ast.Expr) { calls = true })
				l.eachCall(n.Y, func(ast.Expr) { calls = true })
				if calls {
					visit(n)
				}
				return false
			}
		case *ast.CallExpr:
			if name := l.builtinName(n.Fun); name == "copy" || name == "" && !l.info.Types[n.Fun].IsType() {
				visit(n)
				return false
			}
		}
		return true
	})
}

// prepared returns and forgets what prepare kept for e.
func (l *lowerer) prepared(e ast.Expr) ([]*ir.Expr, bool) {
	results, ok := l.frame.pending[e]
	delete(l.frame.pending, e)
	return results, ok
}

// values lowers a list of expressions, or one call with several results. want gives the type of
// each, which a nil lacks.
func (l *lowerer) values(exprs []ast.Expr, want func(i int) types.Type) (values []value) {
	l.prepare(exprs...)
	for i, e := range exprs {
		if _, several := l.info.TypeOf(e).(*types.Tuple); several {
			results, ok := l.prepared(ast.Unparen(e))
			if !ok {
				l.unsupported(e)
			}
			for _, r := range results {
				values = append(values, value{data: r})
			}
		} else if isFunc(l.goType(e)) {
			values = append(values, value{fn: l.function(e)})
		} else {
			values = append(values, value{data: l.exprAs(e, want(i))})
		}
	}
	return values
}

// call lowers a call of any kind.
func (l *lowerer) call(call *ast.CallExpr) []*ir.Expr {
	if results, ok := l.prepared(call); ok {
		return results
	}
	if l.info.Types[call.Fun].IsType() {
		return []*ir.Expr{l.conversion(call)}
	}
	if name := l.builtinName(call.Fun); name != "" {
		return l.builtin(call, name)
	}

	var fn *function
	var args []value
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && l.isMethod(selector) {
		l.prepare(selector.X)
		l.prepare(call.Args...)
		var receiver *ir.Expr
		fn, receiver = l.method(selector)
		args = []value{{data: receiver}}
	} else {
		fn = l.function(call.Fun)
	}
	fn = l.resolve(call, fn)
	if fn.fullName() == load.DevicePath+".Fail" {
		l.fail(call)
		return nil
	}
	return l.apply(call, fn, append(args, l.arguments(call)...))
}

func (l *lowerer) arguments(call *ast.CallExpr) []value {
	sig, ok := l.goType(call.Fun).Underlying().(*types.Signature)
	if !ok {
		l.unsupported(call)
	}
	last := sig.Params().Len() - 1
	gather := sig.Variadic() && !call.Ellipsis.IsValid()
	args := l.values(call.Args, func(i int) types.Type {
		if rest, ok := sig.Params().At(min(i, last)).Type().(*types.Slice); ok && gather && i >= last {
			return rest.Elem()
		}
		return sig.Params().At(i).Type()
	})
	if !gather {
		return args
	}
	rest := l.irType(call, sig.Params().At(last).Type())
	packed := ir.ZeroOf(rest)
	if len(args) > last {
		packed = l.sliceLiteral(call, ir.ComposeOf(ir.ArrayOf(int64(len(args)-last), rest.Elem), data(args[last:])...))
	}
	return append(args[:last], value{data: packed})
}

func data(values []value) []*ir.Expr {
	exprs := make([]*ir.Expr, len(values))
	for i, v := range values {
		exprs[i] = v.data
	}
	return exprs
}

// apply inlines a call of fn, or lowers it as an intrinsic.
func (l *lowerer) apply(call ast.Node, fn *function, args []value) []*ir.Expr {
	if results, ok := l.intrinsic(call, fn, args); ok {
		return results
	}
	if l.calls++; l.calls > maxCalls {
		l.refuse(at(l.outermost(call.Pos())), "this call expands to more than %d calls, since every helper is inlined; use a loop", maxCalls)
	}
	var (
		f      *frame
		header *ast.FuncType
		body   *ast.BlockStmt
		sig    *types.Signature
	)
	if fn.literal != nil {
		f = l.newFrame(fn.outer.decl, "a function literal", call.Pos())
		f.outer, header, body = fn.outer, fn.literal.Type, fn.literal.Body
		maps.Copy(f.typeArgs, fn.outer.typeArgs)
		sig, _ = l.info.TypeOf(fn.literal).(*types.Signature)
	} else {
		d := l.prog.DeclAt(fn.object.Pos())
		if d == nil || d.Func() == nil || d.Func().Body == nil {
			l.refuse(call, "a kernel cannot call %s, which has no body in Go", fn.object.Name())
		}
		l.use(d)
		f = l.newFrame(d, d.Name(), call.Pos())
		header, body, sig = d.Func().Type, d.Func().Body, fn.object.Signature()
		f.bindTypes(sig.TypeParams(), fn.typeArgs)
		f.bindTypes(sig.RecvTypeParams(), fn.typeArgs)
	}
	l.checkRecursion(call, f.name, body, fn)

	l.frame = f
	results := l.body(header, body, sig, args)
	l.frame = f.caller
	return results
}

// checkRecursion refuses a function that is being inlined already. A helper may well be entered
// again from a function literal that it was given, so the search ends at the first literal.
func (l *lowerer) checkRecursion(call ast.Node, name string, body *ast.BlockStmt, fn *function) {
	depth, throughLiteral := 0, false
	for f := l.frame; f != nil; f = f.caller {
		if depth++; f.syntax == body && (!throughLiteral || fn.literal != nil) || depth > 200 {
			l.refuse(call, "a kernel cannot recurse, and %s calls itself; use a loop", name)
		}
		throughLiteral = throughLiteral || f.outer != nil
	}
}

// outermost returns where the kernel itself makes the call that has led to pos.
func (l *lowerer) outermost(pos token.Pos) token.Pos {
	for ; l.frame.caller != nil; l.frame = l.frame.caller {
		pos = l.frame.callPos
	}
	return pos
}
