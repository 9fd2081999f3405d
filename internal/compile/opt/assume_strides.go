package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// assumeStrides lets the host say of each stride that it is 1. The passes before have bounded it
// exactly, as they do any argument.
func assumeStrides(u *unit) {
	u.Body = u.replaceStrides(func(stride, areOne *ir.Expr) *ir.Expr {
		var holds *ir.Expr
		atEntry := &ir.Func{Target: u.Target, Args: u.Args, Body: []ir.Stmt{&ir.If{Cond: areOne}}}
		analysis.Walk(atEntry, func(_ ir.Stmt, known *analysis.Ranges) { holds = u.assume(known.ToHold(areOne)) })
		return ir.Prelude("suri_choose_i64", ir.I64, holds, ir.Index(1), stride)
	})
}
