package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// choose returns the statements fast if guard holds, and otherwise the loop slow, which does the same.
func choose(guard *ir.Expr, fast []ir.Stmt, slow *ir.For) []ir.Stmt {
	if guard.Is(1) {
		return fast
	}
	if slow.Hint != ir.Unroll {
		slow.Hint = ir.Rolled
	}
	return []ir.Stmt{&ir.If{Cond: guard, Then: fast, Else: []ir.Stmt{slow}, Versioned: true}}
}

// A versions is a loop, and the copy of it that runs unless a guard holds. One that has never been
// versioned has a guard that is always true.
type versions struct {
	guard      *ir.Expr
	fast, slow *ir.For
}

func (v versions) stmts() []ir.Stmt { return choose(v.guard, []ir.Stmt{v.fast}, v.slow) }

// mapVersions returns a copy of list in which each outermost loop is replaced by what f makes of it.
// f gets copies, which it may change.
func mapVersions(list []ir.Stmt, f func(versions) []ir.Stmt) (out []ir.Stmt) {
	only := func(list []ir.Stmt) *ir.For {
		if len(list) != 1 {
			return nil
		}
		loop, _ := list[0].(*ir.For)
		return loop
	}
	for _, s := range list {
		branch, _ := s.(*ir.If)
		if loop, ok := s.(*ir.For); ok {
			out = append(out, f(versions{ir.Truth(true), new(*loop), new(*loop)})...)
		} else if branch != nil && branch.Versioned && only(branch.Then) != nil && only(branch.Else) != nil {
			out = append(out, f(versions{branch.Cond, new(*only(branch.Then)), new(*only(branch.Else))})...)
		} else {
			out = append(out, ir.MapLists(s, func(inner []ir.Stmt) []ir.Stmt { return mapVersions(inner, f) }))
		}
	}
	return out
}

// usualPath returns the statements of list at any depth, apart from those in slow versions.
func usualPath(list []ir.Stmt) (path []ir.Stmt) {
	for _, s := range list {
		inner := ir.Lists(s)
		if branch, ok := s.(*ir.If); ok && branch.Versioned {
			inner = inner[:1]
		}
		path = append(append(path, s), usualPath(slices.Concat(inner...))...)
	}
	return path
}
