package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// endAfterOneRound lets the host say that a loop over the launch has threads enough to give none a
// second round. It is then no loop, and the C compiler keeps nothing in registers for the next round.
func endAfterOneRound(u *unit) {
	u.rewrite(func(s ir.Stmt, known *analysis.Ranges) func(ir.Stmt) []ir.Stmt {
		f, ok := s.(*ir.For)
		if !ok || f.Spread != ir.OverLaunch || !known.Of(f.Hi).Exact() {
			return nil
		}
		covered := u.assume(known.ToHold(ir.Binary(ir.Le, f.Hi, f.Step)))
		return func(s ir.Stmt) []ir.Stmt {
			end := new(ir.Label)
			return labelled(end, []ir.Stmt{ir.MapLists(s, func(body []ir.Stmt) []ir.Stmt { return append(body, exitIf(covered, end)) })})
		}
	})
}
