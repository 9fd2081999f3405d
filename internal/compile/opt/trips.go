package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// fixTrips counts from zero each short loop whose ends move together, as in j := y-1; j <= y+1. Its
// rounds are then a constant, and it can be unrolled.
func fixTrips(u *unit) {
	u.rewrite(func(s ir.Stmt, known *analysis.Ranges) func(ir.Stmt) []ir.Stmt {
		f, ok := s.(*ir.For)
		if !ok || f.Spread != ir.Serial || !f.Step.Is(1) || f.Lo.Op == ir.Const || !f.Lo.Stable() {
			return nil
		}
		span := known.Of(&ir.Expr{Op: ir.Sub, Type: f.Var.Type, Args: []*ir.Expr{f.Hi, f.Lo}}).Always
		if span.Lo != span.Hi || span.Lo < 1 || span.Lo > maxUnrolledTrips {
			return nil
		}
		return func(s ir.Stmt) []ir.Stmt {
			round := counter(f.Var.Name)
			fixed := upTo(round, ir.Index(span.Lo), ir.Copy(ir.Lists(s)[0], f.Var, f.Lo.Plus(ir.Cast(f.Var.Type, round.Expr()))))
			fixed.Pos = f.Pos
			return []ir.Stmt{&ir.If{Cond: f.Lo.Less(f.Hi), Then: []ir.Stmt{fixed}}} // unless Hi has wrapped round
		}
	})
}
