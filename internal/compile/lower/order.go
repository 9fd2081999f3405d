package lower

import (
	"go/ast"
	"go/token"

	"github.com/suri/suri/internal/compile/ir"
)

// prepare makes the calls in exprs, in order, and keeps their results for when the expressions
// are lowered. Go's compiler also makes a statement's calls first and reads its variables last.
// And nothing can then change an index between its check and its use.
//
// Built-in functions and the operators && and || also take their turn. After the last call that
// can change anything, nobody can tell, so they are left in their expressions.
func (l *lowerer) prepare(exprs ...ast.Expr) {
	last := token.NoPos
	for _, e := range exprs {
		l.eachCall(e, token.NoPos, func(call ast.Expr) { last = max(last, call.Pos()) })
	}
	for _, e := range exprs {
		l.eachCall(e, last, func(e ast.Expr) {
			var results []*ir.Expr
			if call, ok := e.(*ast.CallExpr); ok {
				results = l.call(call)
			} else {
				results = one(l.expr(e))
			}
			for i, r := range results {
				results[i] = l.keep("result", r)
			}
			l.frame.pending[e] = results
		})
	}
}

// eachCall visits the outermost calls in e that have not been made, and any && or || that holds
// one. It visits those that change nothing only if they end before last.
func (l *lowerer) eachCall(e ast.Expr, last token.Pos, visit func(ast.Expr)) {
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
				if n.End() <= last || l.holdsCall(n.X) || l.holdsCall(n.Y) {
					visit(n)
				}
				return false
			}
		case *ast.CallExpr:
			switch name := l.builtinName(n.Fun); {
			case name == "Sizeof" || name == "Alignof": // their operands are not evaluated
				return false
			case l.info.Types[n.Fun].IsType():
			case name == "" || name == "copy" || n.End() <= last:
				visit(n)
				return false
			}
		}
		return true
	})
}

// holdsCall reports whether e has a call that can change anything, and that has yet to be made.
func (l *lowerer) holdsCall(e ast.Expr) (found bool) {
	l.eachCall(e, token.NoPos, func(ast.Expr) { found = true })
	return found
}

// prepared returns and forgets what prepare kept for e.
func (l *lowerer) prepared(e ast.Expr) ([]*ir.Expr, bool) {
	results, ok := l.frame.pending[e]
	delete(l.frame.pending, e)
	return results, ok
}
