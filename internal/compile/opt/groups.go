package opt

import "github.com/suri/suri/internal/compile/ir"

const groupSize = 32 // see ir.Groups

// stripMine cuts the loops that ask for it into unrolled groups.
func stripMine(u *unit) { u.Body = ir.Map(u.Body, grouped) }

// grouped returns f, cut into unrolled groups if it asks for that. Such a loop starts at 0.
func grouped(f *ir.For) []ir.Stmt {
	if f.Hint != ir.Groups {
		return []ir.Stmt{f}
	}
	group, member := counter("group"), counter("member")
	size := ir.Index(groupSize)
	quotient, remainder := ir.Binary(ir.Div, f.Var.Expr(), size), ir.Binary(ir.Rem, f.Var.Expr(), size)
	body := ir.Substitute(f.Body, func(e *ir.Expr) *ir.Expr {
		switch {
		case ir.Equal(e, quotient):
			return group.Expr()
		case ir.Equal(e, remainder):
			return member.Expr()
		}
		return nil
	})
	groups := ir.Binary(ir.Div, ir.Binary(ir.Max, f.Hi, ir.Index(0)), size)
	inner := upTo(member, size, with(f.Var, group.Expr().Times(size).Plus(member.Expr()), body))
	inner.Hint = ir.Unroll
	rest := *f
	rest.Lo, rest.Hint = groups.Times(size), ir.Rolled
	return []ir.Stmt{upTo(group, groups, []ir.Stmt{inner}), &rest}
}
