package opt

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/reduction"
)

// findSums returns the reductions of floats in f if they may be reordered, or else why they keep it
// from being vectorised. The C compiler splits those of integers by itself.
func (v vectoriser) findSums(f *ir.For, facts *analysis.Loop) (sums reduction.List, obstacle string) {
	sums, read := reduction.Find(f, func(a *ir.Assign) bool { return accumulates(a) && !v.addressed[a.Dst.Root().Var] })
	if len(read) > 0 {
		return nil, "each round needs " + read[0].Total.Root().Var.Name + " from the one before"
	}
	for a := range ir.Each[*ir.Assign](f.Body) {
		if x := a.Dst.Var; x != nil && !facts.Inside[x] && !x.Type.IsInteger() && x.Type != ir.Bool && sums.Of(a.Dst) == nil && facts.Expand(a.Src).Mentions(x) {
			return nil, "each round needs " + x.Name + " from the one before; only +=, -=, min and max on a number or a field are split"
		}
	}
	for _, s := range sums {
		if f.Spread == ir.Serial && !v.fastMath && s.Ordered() {
			return nil, "Go fixes the order of the sum in " + s.Total.Root().Var.Name + "; range over t.Lanes, or mark the kernel fastmath"
		}
	}
	return sums, ""
}

// accumulates reports whether a adds to a float, or keeps its minimum or maximum.
func accumulates(a *ir.Assign) bool {
	return a.Dst.Type.Kind == ir.Float && reduction.Operation(a) != ir.Const
}

// inGroups returns f as a loop over groups of rounds, with a round for each part of its sums, and a last short group.
func inGroups(f *ir.For, sums reduction.List) []ir.Stmt {
	lo, width := ir.Cast(ir.I64, f.Lo), ir.Index(reduction.Parts)
	count, group, lane := counter("count"), counter("group"), counter("lane")
	rounds := func(group, n *ir.Expr, hint ir.Hint) ir.Stmt {
		body := sums.Into(f.Body, func(s *reduction.Reduction) *ir.Expr { return s.Parts.Expr().At(lane.Expr()) })
		loop := upTo(lane, n, with(f.Var, lo.Plus(group.Times(width)).Plus(lane.Expr()), body))
		loop.Hint = hint
		return loop
	}
	groups, trips := ir.Binary(ir.Div, count.Expr(), width), ir.Cast(ir.I64, ir.Binary(ir.Max, f.Hi, f.Lo)).Minus(lo)
	return with(count, trips, []ir.Stmt{
		upTo(group, groups, []ir.Stmt{rounds(group.Expr(), width, ir.Lanes)}),
		rounds(groups, ir.Binary(ir.Rem, count.Expr(), width), ir.Rolled),
	})
}
