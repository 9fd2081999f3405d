package opt

import "github.com/suri/suri/internal/compile/ir"

// watchSeldom moves the rounds of each loop that watches for faults into an inner one. ptxas takes a
// loop with the volatile load for one that spins, and lets its warp's lanes drift apart in every round.
func watchSeldom(u *unit) {
	const rounds = 128
	u.Body = ir.Map(u.Body, func(loop *ir.Loop) []ir.Stmt {
		if loop.Watches {
			round := &ir.Var{Name: "round", Type: ir.I32}
			loop.Body = []ir.Stmt{&ir.For{Var: round, Lo: ir.Int(ir.I32, 0), Hi: ir.Int(ir.I32, rounds), Step: ir.Int(ir.I32, 1), Hint: ir.Rolled, Body: loop.Body}}
		}
		return []ir.Stmt{loop}
	})
}
