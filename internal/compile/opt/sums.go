package opt

import (
	"math"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// parts is the number of partial sums. It is the same at every vector level and in the checked
// loop, and so is the order in which they are added up, so the result is too.
const parts = 16

// A partialSum splits a float variable to which a loop only adds: round k adds to part k mod parts.
// A minimum or maximum is split likewise.
type partialSum struct {
	op    ir.Op    // Add, Min or Max
	total *ir.Expr // a variable, or a field of one
	parts *ir.Var
}

type partialSums []partialSum

// findSums returns the sums of f if they may be reordered, or else why they keep it from being vectorised.
func (v vectoriser) findSums(f *ir.For, h *analysis.Loop) (sums partialSums, obstacle string) {
	mentions, updates := make(map[*ir.Var]int), make(map[*ir.Var]int)
	ir.Visit(f.Body, func(e *ir.Expr) { mentions[e.Var]++ })
	for s := range ir.All(f.Body) {
		a, ok := s.(*ir.Assign)
		if !ok || a.Dst.Root().Op != ir.Ref || h.Inside[a.Dst.Root().Var] {
			continue
		}
		root := a.Dst.Root().Var
		op := accumulation(a)
		if op == ir.Const || !fixedPlace(a.Dst) || v.addressed[root] {
			if a.Dst.Op == ir.Ref && !root.Type.IsInteger() && root.Type != ir.Bool && h.Expand(a.Src).Mentions(root) {
				return nil, "each round needs " + root.Name + " from the one before; only +=, -=, min and max on a number or a field are split"
			}
			continue
		}
		i := slices.IndexFunc(sums, func(s partialSum) bool { return ir.Equal(s.total, a.Dst) })
		if i < 0 || sums[i].op == op {
			updates[root]++
		}
		if i < 0 {
			sums = append(sums, partialSum{op, a.Dst, &ir.Var{Name: root.Name + "_parts", Type: ir.ArrayOf(parts, a.Dst.Type), Mutable: true}})
		}
	}
	for _, s := range sums {
		switch root := s.total.Root().Var; {
		case mentions[root] != 2*updates[root]:
			return nil, "each round needs " + root.Name + " from the one before"
		case f.Spread == ir.Serial && !v.fastMath && s.op == ir.Add:
			return nil, "Go fixes the order of the sum in " + root.Name + "; range over t.Lanes, or mark the kernel fastmath"
		}
	}
	return sums, ""
}

// accumulation returns Add, Min or Max if a updates a float in that way, and otherwise Const.
// Subtraction counts as Add.
func accumulation(a *ir.Assign) ir.Op {
	switch op := a.Src.Op; {
	case a.Dst.Type.Kind != ir.Float:
	case op == ir.Sub && ir.Equal(a.Src.Args[0], a.Dst):
		return ir.Add
	case (op == ir.Add || op == ir.Min || op == ir.Max) && (ir.Equal(a.Src.Args[0], a.Dst) || ir.Equal(a.Src.Args[1], a.Dst)):
		return op
	}
	return ir.Const
}

// into returns body with its sums going to the given part.
func (sums partialSums) into(body []ir.Stmt, part *ir.Expr) []ir.Stmt {
	return ir.Substitute(body, func(e *ir.Expr) *ir.Expr {
		for _, s := range sums {
			if ir.Equal(e, s.total) {
				return s.parts.Expr().At(part)
			}
		}
		return nil
	})
}

// inLanes returns f as a loop over groups of rounds, with a round for each part, and a last short group.
func (sums partialSums) inLanes(f *ir.For) []ir.Stmt {
	lo, width := ir.Cast(ir.I64, f.Lo), ir.Index(parts)
	count := counter("count")
	group, lane := counter("group"), counter("lane")
	rounds := func(group, n *ir.Expr) *ir.For {
		return upTo(lane, n, with(f.Var, lo.Plus(group.Times(width)).Plus(lane.Expr()), sums.into(f.Body, lane.Expr())))
	}
	full, groups := rounds(group.Expr(), width), ir.Binary(ir.Div, count.Expr(), width)
	full.Hint = ir.Lanes
	rest := rounds(groups, ir.Binary(ir.Rem, count.Expr(), width))
	rest.Hint = ir.Rolled
	trips := ir.Cast(ir.I64, ir.Binary(ir.Max, f.Hi, f.Lo)).Minus(lo)
	return with(count, trips, []ir.Stmt{upTo(group, groups, []ir.Stmt{full}), rest})
}

// oneByOne returns the body of f, adding to the same parts as inLanes does.
func (sums partialSums) oneByOne(f *ir.For) []ir.Stmt {
	round := ir.Cast(ir.I64, f.Var.Expr()).Minus(ir.Cast(ir.I64, f.Lo))
	return sums.into(f.Body, ir.Binary(ir.And, round, ir.Index(parts-1)))
}

// around puts loop between setting up the parts and adding them to their totals.
func (sums partialSums) around(loop []ir.Stmt) []ir.Stmt {
	var before, after []ir.Stmt
	for _, s := range sums {
		t := s.total.Type
		start := ir.Real(t, math.Copysign(0, -1)) // the only value that leaves every sum as it is
		total := ir.Prelude("suri_total_"+t.Name, t, s.parts.Expr().At(ir.Index(0)).Addr())
		var finish ir.Stmt = &ir.Assign{Dst: s.total, Src: s.total.Plus(total)}
		if s.op != ir.Add {
			lane := counter("lane")
			start = s.total
			finish = upTo(lane, ir.Index(parts), []ir.Stmt{&ir.Assign{Dst: s.total, Src: ir.Binary(s.op, s.total, s.parts.Expr().At(lane.Expr()))}})
		}
		before = append(before, &ir.Decl{Var: s.parts, Init: ir.ComposeOf(s.parts.Type, slices.Repeat([]*ir.Expr{start}, parts)...)})
		after = append(after, finish)
	}
	return slices.Concat(before, loop, after)
}
