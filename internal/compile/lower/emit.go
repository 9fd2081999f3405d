package lower

import (
	"go/token"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

func (l *lowerer) emit(stmts ...ir.Stmt) { l.out.stmts = append(l.out.stmts, stmts...) }

// nested returns what f emits.
func (l *lowerer) nested(f func()) []ir.Stmt {
	outer := l.out
	l.out = new(list)
	f()
	inner := l.out
	l.out = outer
	return inner.stmts
}

// labelled emits what f emits, in a Block if anything leaves by label.
func (l *lowerer) labelled(label *ir.Label, f func()) {
	body := l.nested(f)
	if label.Used {
		body = []ir.Stmt{&ir.Block{Label: label, Body: body}}
	}
	l.emit(body...)
}

func (l *lowerer) exit(label *ir.Label) {
	label.Used = true
	l.emit(&ir.Exit{Label: label})
	l.out.ended = true
}

// branch emits an If or, for a constant condition, only the side that is taken. otherwise may be nil.
func (l *lowerer) branch(cond *ir.Expr, then, otherwise func()) {
	if otherwise == nil {
		otherwise = func() {}
	}
	switch {
	case cond.Is(1):
		then()
	case cond.Is(0):
		otherwise()
	default:
		l.emit(&ir.If{Pos: l.blame(l.pos), Cond: cond, Then: l.nested(then), Else: l.nested(otherwise)})
	}
}

// variable declares a variable that may be assigned.
func (l *lowerer) variable(name string, pos token.Pos, init *ir.Expr) *ir.Expr {
	v := &ir.Var{Name: name, Type: init.Type, Pos: l.blame(pos), Mutable: true}
	l.emit(&ir.Decl{Var: v, Init: init})
	return v.Expr()
}

// keep returns a short Stable expression with the value that e has now.
func (l *lowerer) keep(name string, e *ir.Expr) *ir.Expr {
	switch {
	case brief(e) && e.Stable():
		return e
	case e.Op == ir.Compose && e.Type.Kind != ir.Array:
		parts := make([]*ir.Expr, len(e.Args))
		for i, part := range e.Args {
			parts[i] = l.keep(name+"_"+e.Type.Fields[i].Name, part)
		}
		return ir.ComposeOf(e.Type, parts...)
	}
	v := &ir.Var{Name: name, Type: e.Type, Pos: l.blame(l.pos), Def: e, NonNegative: e.Type.IsInteger() && e.NonNegative()}
	l.emit(&ir.Decl{Var: v, Init: e})
	return v.Expr()
}

// shorten is keep for a value that is used again before anything can change it.
func (l *lowerer) shorten(name string, e *ir.Expr) *ir.Expr {
	if brief(e) {
		return e
	}
	return l.keep(name, e)
}

// brief reports whether e costs nothing to repeat.
func brief(e *ir.Expr) bool {
	switch e.Op {
	case ir.Member, ir.Addr:
		return brief(e.Args[0])
	case ir.Element:
		return e.Args[1].Op == ir.Const && brief(e.Args[0])
	default:
		return len(e.Args) == 0
	}
}

func (l *lowerer) assign(pos token.Pos, dst, src *ir.Expr) {
	if dst.Type.Size > 0 {
		l.emit(&ir.Assign{Dst: dst, Src: src, Pos: l.blame(pos)})
	}
}

// check emits a test that a op b, unless that is known.
func (l *lowerer) check(pos token.Pos, kind kernel.SiteKind, op ir.Op, a, b *ir.Expr) {
	c := &ir.Check{Op: op, A: a, B: b, Site: ir.Site{Pos: l.blame(pos), Kind: kind}}
	switch {
	case c.Holds().Is(1), op == ir.Le && (a.Is(0) || ir.Equal(a, b)):
	case op != ir.Ne && a.Op == ir.Ref && a.Var.NonNegative && a.Var.Below != nil && atMost(a.Var.Below, b):
	default:
		l.emit(c)
	}
}

// atMost reports whether a <= b is known, for a length b.
func atMost(a, b *ir.Expr) bool { return ir.Equal(a, b) || ir.Binary(ir.Le, a, b).Is(1) }

// effect calls a function of the prelude. It returns the result if there is a type for one.
func (l *lowerer) effect(e *ir.Effect, result *ir.Type) *ir.Expr {
	e.Pos = l.blame(e.Pos)
	l.emit(e)
	if result == nil {
		return nil
	}
	e.Result = &ir.Var{Name: "result", Type: result}
	return e.Result.Expr()
}

// count emits a counted loop, whose Var and Body it fills in. Var is below f.Hi.
func (l *lowerer) count(name string, f *ir.For, body func(i *ir.Expr)) {
	f.Hi = l.keep("end", f.Hi)
	if f.Step == nil {
		f.Step = ir.Int(f.Hi.Type, 1)
	}
	f.Var = &ir.Var{Name: name, Type: f.Hi.Type, Below: f.Hi}
	f.Var.NonNegative = f.Spread != ir.Serial || f.Hi.Type.Kind == ir.Signed && f.Lo.NonNegative()
	f.Body = l.nested(func() { body(f.Var.Expr()) })
	l.emit(f)
}
