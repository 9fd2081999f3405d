package lanes

import (
	"math"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// parts is the number of partial results of a reduction. Round k of the loop goes to part k mod
// parts, at every level and in the scalar code, so a sum of floats is the same in all.
const parts = 16

// accumulate names the Effect that ends a round by adding Args[1] to its part, of those at the
// address Args[0]. Its Atomic gives the operation.
const accumulate = "accumulate"

// A reduction is a variable from outside the loop that the loop only adds to, or the like.
type reduction struct {
	op    ir.Op
	total *ir.Expr // the variable, or a fixed part of it
	share *ir.Var  // what one round adds
	parts *ir.Var
}

type reductions []reduction

// findReductions returns those of loop. Any other change to an outer variable is for flatten to refuse.
func findReductions(loop *ir.For) (list reductions) {
	inside, mentions, updates := make(map[*ir.Var]bool), make(map[*ir.Var]int), make(map[*ir.Var]int)
	ir.Visit(loop.Body, func(e *ir.Expr) { mentions[e.Var]++ })
	for s := range ir.All(loop.Body) {
		inside[ir.Declares(s)] = true
		a, ok := s.(*ir.Assign)
		if !ok {
			continue
		}
		root, op := a.Dst.Root().Var, reducer(a)
		if root == nil || inside[root] || root.Aliased || op == ir.Const {
			continue
		}
		i := slices.IndexFunc(list, func(r reduction) bool { return ir.Equal(r.total, a.Dst) })
		if i < 0 || list[i].op == op {
			updates[root]++
		}
		if t := a.Dst.Type; i < 0 {
			list = append(list, reduction{
				op: op, total: a.Dst,
				share: &ir.Var{Name: root.Name, Type: t, Mutable: true},
				parts: &ir.Var{Name: root.Name + "_parts", Type: ir.ArrayOf(parts, t), Mutable: true, Aliased: true},
			})
		}
	}
	return slices.DeleteFunc(list, func(r reduction) bool { return mentions[r.total.Root().Var] != 2*updates[r.total.Root().Var] })
}

// reducer returns the operation by which a updates a fixed place, if order does not matter to it,
// and otherwise Const. Subtraction counts as Add.
func reducer(a *ir.Assign) ir.Op {
	op := a.Src.Op
	switch {
	case a.Dst.Type.Size < 4 || a.Dst.Any(func(e *ir.Expr) bool { return e.Op == ir.Element && e.Args[1].Op != ir.Const }):
	case op == ir.Sub && ir.Equal(a.Src.Args[0], a.Dst):
		return ir.Add
	case slices.Contains([]ir.Op{ir.Add, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor}, op) && (ir.Equal(a.Src.Args[0], a.Dst) || ir.Equal(a.Src.Args[1], a.Dst)):
		return op
	}
	return ir.Const
}

// identity returns the t that op leaves everything unchanged by.
func identity(op ir.Op, t *ir.Type) *ir.Expr {
	least := int64(0)
	if t.Kind == ir.Signed {
		least = -1 << (t.Bits() - 1)
	}
	if t.Kind == ir.Float {
		return ir.Real(t, map[ir.Op]float64{ir.Add: math.Copysign(0, -1), ir.Min: math.Inf(1), ir.Max: math.Inf(-1)}[op])
	}
	return ir.Int(t, map[ir.Op]int64{ir.And: -1, ir.Min: ^least, ir.Max: least}[op])
}

// ordered reports whether the result depends on the order of the rounds.
func (r reduction) ordered() bool { return r.op == ir.Add && r.total.Type.Kind == ir.Float }

// rewrite returns loop with each round working on shares of its own, and ending in finish for each.
func (list reductions) rewrite(loop *ir.For, finish func(reduction) ir.Stmt) *ir.For {
	out := *loop
	out.Body = ir.Substitute(loop.Body, func(e *ir.Expr) *ir.Expr {
		if i := slices.IndexFunc(list, func(r reduction) bool { return ir.Equal(r.total, e) }); i >= 0 {
			return list[i].share.Expr()
		}
		return nil
	})
	for _, r := range list {
		out.Body = slices.Concat([]ir.Stmt{&ir.Decl{Var: r.share, Init: identity(r.op, r.share.Type)}}, out.Body, []ir.Stmt{finish(r)})
	}
	return &out
}

// inLanes returns loop as flatten takes it.
func (list reductions) inLanes(loop *ir.For) *ir.For {
	return list.rewrite(loop, func(r reduction) ir.Stmt {
		return &ir.Effect{
			Name: accumulate, Args: []*ir.Expr{r.parts.Expr().Addr(), r.share.Expr()},
			Atomic: func(old *ir.Expr, share []*ir.Expr) *ir.Expr { return ir.Binary(r.op, old, share[0]) },
		}
	})
}

// oneByOne returns loop as scalar code whose sums come to the same. It began at lo.
func (list reductions) oneByOne(loop *ir.For, lo *ir.Expr) *ir.For {
	ordered := slices.DeleteFunc(slices.Clone(list), func(r reduction) bool { return !r.ordered() })
	return ordered.rewrite(loop, func(r reduction) ir.Stmt {
		part := r.parts.Expr().At(ir.Binary(ir.And, loop.Var.Expr().Minus(lo), ir.Index(parts-1)))
		return &ir.Assign{Dst: part, Src: part.Plus(r.share.Expr())}
	})
}

// around puts loop between setting up the parts and adding them to their totals.
func (list reductions) around(loop []ir.Stmt) []ir.Stmt {
	var before, after []ir.Stmt
	for _, r := range list {
		t, all := r.total.Type, r.parts.Expr()
		before = append(before, &ir.Decl{Var: r.parts, Init: ir.ComposeOf(all.Type, slices.Repeat([]*ir.Expr{identity(r.op, t)}, parts)...)})
		if r.ordered() {
			after = append(after, &ir.Assign{Dst: r.total, Src: r.total.Plus(ir.Prelude("suri_total_"+t.Name, t, all.At(ir.Index(0)).Addr()))})
			continue
		}
		i := &ir.Var{Name: "part", Type: ir.I64, NonNegative: true}
		after = append(after, &ir.For{Var: i, Lo: ir.Index(0), Hi: ir.Index(parts), Step: ir.Index(1), Hint: ir.Rolled, Body: []ir.Stmt{
			&ir.Assign{Dst: r.total, Src: ir.Binary(r.op, r.total, all.At(i.Expr()))},
		}})
	}
	return slices.Concat(before, loop, after)
}
