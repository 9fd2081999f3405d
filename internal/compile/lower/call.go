package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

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
			values = append(values, value{fn: l.functionValue(e)})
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

	fn := l.resolve(call, l.callee(call))
	if fn.fullName() == load.DevicePath+".Fail" {
		l.fail(call)
		return nil
	}
	if fn.unboxed {
		return l.apply(call, fn, l.values(call.Args, func(int) types.Type { return nil }))
	}
	args := l.arguments(call)
	switch {
	case fn.receiver != nil:
		args = append([]value{{data: fn.receiver}}, args...)
	case fn.adapt != nil:
		args[0].data = fn.adapt(call, args[0].data)
	}
	return l.apply(call, fn, args)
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
		l.refuse(at(l.abandon(call.Pos())), "this call expands to more than %d calls, since every helper is inlined; use a loop", maxCalls)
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
		maps.Copy(f.typeArgs, l.frame.typeArgs)
		maps.Copy(f.typeArgs, fn.outer.typeArgs)
		sig, _ = l.info.TypeOf(fn.literal).(*types.Signature)
	} else {
		d := l.prog.DeclAt(fn.object.Pos())
		if d == nil || d.Func() == nil || d.Func().Body == nil {
			l.refuse(call, "a kernel cannot call %s, which has no body in Go; write one without assembly", fn.object.Name())
		}
		l.use(d)
		f = l.newFrame(d, d.Name(), call.Pos())
		l.entered[d] = cmp.Or(l.entered[d], f)
		header, body, sig = d.Func().Type, d.Func().Body, fn.object.Signature()
		maps.Copy(f.typeArgs, l.frame.typeArgs) // for a type that a generic caller declares
		f.bindTypes(sig.TypeParams(), fn.typeArgs)
		f.bindTypes(sig.RecvTypeParams(), fn.typeArgs)
	}
	f.passed = fn.passed
	l.checkRecursion(call, f, body)

	l.frame = f
	results := l.body(header, body, sig, args)
	l.frame = f.caller
	return results
}

// checkRecursion refuses a function that is being inlined already. A helper may well be entered
// again from a function that it was given, so the search ends at the first of those.
func (l *lowerer) checkRecursion(call ast.Node, callee *frame, body *ast.BlockStmt) {
	depth, passed := 0, callee.passed
	for f := l.frame; f != nil; f = f.caller {
		if f.syntax == body && !passed {
			l.refuse(call, "a kernel cannot recurse, and %s calls itself; use a loop", callee.name)
		}
		if depth++; depth > maxDepth {
			l.refuse(at(l.abandon(call.Pos())), "this leads to calls more than %d deep, and a kernel cannot recurse; use a loop", maxDepth)
		}
		passed = passed || f.passed
	}
}

// abandon stops all lowering, and returns where the kernel itself makes the call that has led to pos.
func (l *lowerer) abandon(pos token.Pos) token.Pos {
	l.exhausted = true
	for ; l.frame.caller != nil; l.frame = l.frame.caller {
		pos = l.frame.callPos
	}
	return pos
}
