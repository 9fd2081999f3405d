package opt

import "github.com/suri/suri/internal/compile/ir"

// fixedPlace reports whether e is a variable, or a part of one that is always the same.
func fixedPlace(e *ir.Expr) bool {
	for e.Op == ir.Member || e.Op == ir.Element && e.Args[1].Op == ir.Const {
		e = e.Args[0]
	}
	return e.Op == ir.Ref
}

func counter(name string) *ir.Var { return &ir.Var{Name: name, Type: ir.I64, NonNegative: true} }

func upTo(v *ir.Var, n *ir.Expr, body []ir.Stmt) *ir.For {
	return &ir.For{Var: v, Lo: ir.Index(0), Hi: n, Step: ir.Index(1), Body: body}
}

// with returns body, preceded by a declaration of v.
func with(v *ir.Var, value *ir.Expr, body []ir.Stmt) []ir.Stmt {
	return append([]ir.Stmt{&ir.Decl{Var: v, Init: ir.Cast(v.Type, value)}}, body...)
}
