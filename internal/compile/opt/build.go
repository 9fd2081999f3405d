package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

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
	if ir.Has(list, func(exit *ir.Exit) bool { return exit.Label == label }) {
		return []ir.Stmt{&ir.Block{Label: label, Body: list}}
	}
	return list
}

func exitIf(cond *ir.Expr, label *ir.Label) ir.Stmt {
	return &ir.If{Cond: cond, Then: []ir.Stmt{&ir.Exit{Label: label}}}
}

// leaves reports whether list may jump out of itself.
func leaves(list ...ir.Stmt) bool { return len(exits(list...)) > 0 }

// exits returns the exits in list that lead out of it.
func exits(list ...ir.Stmt) []*ir.Exit {
	own := make(map[*ir.Label]bool)
	for block := range ir.Each[*ir.Block](list) {
		own[block.Label] = true
	}
	return slices.DeleteFunc(slices.Collect(ir.Each[*ir.Exit](list)), func(exit *ir.Exit) bool { return own[exit.Label] })
}

// runsThrough reports whether list has no way out but its end, and no effects.
func runsThrough(list []ir.Stmt) bool {
	return !leaves(list...) && !ir.Has(list, func(s ir.Stmt) bool { return ir.Is[*ir.Check](s) || ir.Is[*ir.Fault](s) || ir.Is[*ir.Effect](s) })
}

// spreads reports whether list holds a loop whose rounds are shared between threads.
func spreads(list []ir.Stmt) bool {
	return ir.Has(list, func(f *ir.For) bool { return f.Spread != ir.Serial })
}

func all[T any](list []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(list, func(v T) bool { return !ok(v) })
}
