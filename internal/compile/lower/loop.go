package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/suri/suri/internal/compile/ir"
)

// loop runs f, which lowers the loop t and calls round for its body.
func (l *lowerer) loop(t *target, f func()) {
	t.next = new(ir.Label)
	l.breakable(t, func() { l.labelled(t.end, f) })
}

func (l *lowerer) round(t *target, body *ast.BlockStmt) {
	l.labelled(t.next, func() { l.stmts(body.List) })
}

// ownPos returns where a loop stands, unless that is in the library. Its author could do nothing about
// a remark on such a loop, and one without a position gets none.
func (l *lowerer) ownPos(loop ast.Stmt) token.Pos {
	if l.blame(loop.Pos()) != loop.Pos() {
		return token.NoPos
	}
	return loop.Pos()
}

// forStmt lowers s to a Loop. The pass counted-loops finds those that count.
func (l *lowerer) forStmt(s *ast.ForStmt, t *target) {
	l.stmt(s.Init, "")
	l.loop(t, func() {
		shared := l.aliasedVariables(s.Init)
		var started *ir.Expr
		if len(shared) > 0 {
			started = l.variable("started", s.Pos(), ir.Truth(false))
		}
		l.emit(&ir.Loop{Pos: l.ownPos(s), Body: l.nested(func() {
			// Each round has its own copy of the loop's variables, which only a pointer can tell.
			// The copy is made before the post statement.
			carried := make([]*ir.Expr, len(shared))
			for i, obj := range shared {
				carried[i] = l.lookup(obj).data
				l.define(obj, value{data: carried[i]})
			}
			if started != nil {
				l.branch(started, func() { l.stmt(s.Post, "") }, nil)
				l.assign(s.Pos(), started, ir.Truth(true))
			}
			if s.Cond != nil {
				l.branch(ir.Negate(l.operand(s.Cond)), func() { l.exit(t.end) }, nil)
			}
			l.round(t, s.Body)
			for i, obj := range shared {
				l.assign(s.Pos(), carried[i], l.lookup(obj).data)
			}
			if started == nil {
				l.stmt(s.Post, "")
			}
		})})
	})
}

// aliasedVariables returns the variables that init declares, of those whose address is taken.
func (l *lowerer) aliasedVariables(init ast.Stmt) (list []types.Object) {
	for _, e := range assignedBy(init) {
		if id, ok := e.(*ast.Ident); ok && l.frame.changes[l.info.Defs[id]]&aliased != 0 {
			list = append(list, l.info.Defs[id])
		}
	}
	return list
}

func (l *lowerer) rangeStmt(s *ast.RangeStmt, t *target) {
	if isFunc(l.goType(s.X)) {
		if !l.sequenceLoop(s, t) {
			l.threadLoop(s, t)
		}
		return
	}
	var x, n *ir.Expr
	switch form := l.typeOf(s.X); {
	case form.IsInteger():
		n = l.operand(s.X)
	case form.Kind != ir.Slice && isBlank(s.Value): // only the length is needed, which is constant
		if l.holdsCall(s.X) { // otherwise Go does not evaluate it
			l.operand(s.X)
		}
		n = lengthOrCapacity(ir.ZeroOf(form), "len")
	default:
		x = l.keep("x", l.operand(s.X))
		n = lengthOrCapacity(x, "len")
	}
	l.loop(t, func() {
		l.count(nameOf(s.Key), &ir.For{Lo: ir.ZeroOf(n.Type), Hi: n, Pos: l.ownPos(s)}, func(i *ir.Expr) {
			var element *ir.Expr
			if !isBlank(s.Value) {
				if x.Type.Kind == ir.Pointer {
					x = l.deref(s.X, x)
				}
				element = x.At(i)
			}
			l.rangeRound(s, t, i, element)
		})
	})
}

// rangeRound lowers the body of s, for the given values of its variables.
func (l *lowerer) rangeRound(s *ast.RangeStmt, t *target, key, val *ir.Expr) {
	l.prepare(s.Key, s.Value)
	l.store([]ast.Expr{s.Key, s.Value}, []value{{data: key}, {data: val}})
	l.round(t, s.Body)
}

// nameOf returns a name for the counter behind the loop variable e.
func nameOf(e ast.Expr) string {
	if id, ok := e.(*ast.Ident); ok && !isBlank(id) {
		return id.Name
	}
	return "i"
}
