package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// proveChecks removes the checks and guards that the ranges of their operands decide. The C compiler
// would too, but only after they had kept their loops from being batched or vectorised.
func proveChecks(u *unit) {
	u.rewrite(func(s ir.Stmt, known *analysis.Ranges) func(ir.Stmt) []ir.Stmt {
		switch s := s.(type) {
		case *ir.Check:
			if known.ToPass(s).Met() {
				return func(ir.Stmt) []ir.Stmt { return nil }
			}
		case *ir.If:
			if s.Versioned && known.ToHold(s.Cond).Met() {
				return func(s ir.Stmt) []ir.Stmt { return ir.Lists(s)[0] }
			}
		}
		return nil
	})
}

// rewrite shows plan each statement, with the ranges there. If that returns a function, the statement
// is afterwards replaced by what the function makes of a copy, whose lists are rewritten already.
func (u *unit) rewrite(plan func(ir.Stmt, *analysis.Ranges) func(ir.Stmt) []ir.Stmt) {
	u.Body = ir.Map(u.Body, func(s ir.Stmt) []ir.Stmt { return []ir.Stmt{s} }) // now none is shared
	plans := make(map[ir.Stmt]func(ir.Stmt) []ir.Stmt)
	analysis.Walk(u.Func, func(s ir.Stmt, known *analysis.Ranges) { plans[s] = plan(s, known) })
	var apply func([]ir.Stmt) []ir.Stmt
	apply = func(list []ir.Stmt) (out []ir.Stmt) {
		for _, s := range list {
			change, reached := plans[s]
			switch {
			case change != nil:
				out = append(out, change(ir.MapLists(s, apply))...)
			case reached:
				out = append(out, ir.MapLists(s, apply))
			}
		}
		return out
	}
	u.Body = apply(u.Body)
}
