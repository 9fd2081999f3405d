package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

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

// labelled returns list, in a Block if anything in it leaves by label.
func labelled(label *ir.Label, list []ir.Stmt) []ir.Stmt {
	for s := range ir.All(list) {
		if exit, ok := s.(*ir.Exit); ok && exit.Label == label {
			return []ir.Stmt{&ir.Block{Label: label, Body: list}}
		}
	}
	return list
}

func exitIf(cond *ir.Expr, label *ir.Label) ir.Stmt {
	return &ir.If{Cond: cond, Then: []ir.Stmt{&ir.Exit{Label: label}}}
}

// leaves reports whether s may jump out of itself.
func leaves(s ir.Stmt) bool {
	own := make(map[*ir.Label]bool)
	for s := range ir.All([]ir.Stmt{s}) {
		if block, ok := s.(*ir.Block); ok {
			own[block.Label] = true
		} else if exit, ok := s.(*ir.Exit); ok && !own[exit.Label] {
			return true
		}
	}
	return false
}

// spreads reports whether list holds a loop whose rounds are shared between threads.
func spreads(list []ir.Stmt) bool {
	for s := range ir.All(list) {
		if f, ok := s.(*ir.For); ok && f.Spread != ir.Serial {
			return true
		}
	}
	return false
}

func all[T any](list []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(list, func(v T) bool { return !ok(v) })
}

func everyVar(*ir.Var) bool { return true }
