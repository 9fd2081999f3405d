package reduction

import (
	"math"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// Parts is the number of partial results. Round k of a loop goes to part k mod Parts, at every vector
// level and in scalar code, and the parts are added up in one order. So a sum of floats is the same in all.
const Parts = 16

// A Reduction is a variable from outside a loop that the loop only adds to, or the like.
type Reduction struct {
	Op    ir.Op
	Total *ir.Expr // the variable, or a fixed part of it
	Parts *ir.Var
}

// A List is the reductions of one loop.
type List []*Reduction

// Find returns the reductions that the eligible assignments of loop make. One of a variable that the
// loop also reads is none, and is in read instead.
func Find(loop *ir.For, eligible func(*ir.Assign) bool) (list, read List) {
	inside, mentions, updates := analysis.Declared(loop), make(map[*ir.Var]int), make(map[*ir.Var]int)
	ir.Visit(loop.Body, func(e *ir.Expr) { mentions[e.Var]++ })
	for a := range ir.Each[*ir.Assign](loop.Body) {
		root, op := a.Dst.Root().Var, Operation(a)
		if op == ir.Const || !a.Dst.FixedPlace() || inside[root] || !eligible(a) {
			continue
		}
		if list.Of(a.Dst) == nil {
			list = append(list, &Reduction{op, a.Dst, &ir.Var{Name: root.Name + "_parts", Type: ir.ArrayOf(Parts, a.Dst.Type), Mutable: true, Aliased: true}})
		}
		if list.Of(a.Dst).Op == op {
			updates[root]++
		}
	}
	for _, r := range list {
		if root := r.Total.Root().Var; mentions[root] != 2*updates[root] {
			read = append(read, r)
		}
	}
	return slices.DeleteFunc(list, func(r *Reduction) bool { return slices.Contains(read, r) }), read
}

// Operation returns that by which a updates its place, if order does not matter to it, and otherwise
// Const. Subtraction counts as Add.
func Operation(a *ir.Assign) ir.Op {
	switch op := a.Src.Op; {
	case op == ir.Sub && ir.Equal(a.Src.Args[0], a.Dst):
		return ir.Add
	case slices.Contains([]ir.Op{ir.Add, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor}, op) && (ir.Equal(a.Src.Args[0], a.Dst) || ir.Equal(a.Src.Args[1], a.Dst)):
		return op
	}
	return ir.Const
}

// Identity returns the t that op leaves everything unchanged by.
func Identity(op ir.Op, t *ir.Type) *ir.Expr {
	if t.Kind == ir.Float {
		return ir.Real(t, map[ir.Op]float64{ir.Add: math.Copysign(0, -1), ir.Min: math.Inf(1), ir.Max: math.Inf(-1)}[op])
	}
	return ir.Int(t, map[ir.Op]int64{ir.And: -1, ir.Min: t.Greatest().Int64(), ir.Max: t.Least().Int64()}[op])
}

// Ordered reports whether the result depends on the order of the rounds.
func (r *Reduction) Ordered() bool { return r.Op == ir.Add && r.Total.Type.Kind == ir.Float }

// PartOf returns the part for the present round of loop.
func (r *Reduction) PartOf(loop *ir.For) *ir.Expr {
	round := ir.Cast(ir.I64, loop.Var.Expr()).Minus(ir.Cast(ir.I64, loop.Lo))
	return r.Parts.Expr().At(ir.Binary(ir.And, round, ir.Index(Parts-1)))
}

// Of returns the reduction whose total is e, or nil.
func (list List) Of(e *ir.Expr) *Reduction {
	if i := slices.IndexFunc(list, func(r *Reduction) bool { return ir.Equal(r.Total, e) }); i >= 0 {
		return list[i]
	}
	return nil
}

// Into returns body with each reduction going to the given place, instead of its total.
func (list List) Into(body []ir.Stmt, place func(*Reduction) *ir.Expr) []ir.Stmt {
	return ir.Substitute(body, func(e *ir.Expr) *ir.Expr {
		if r := list.Of(e); r != nil {
			return place(r)
		}
		return nil
	})
}

// Around puts loop between setting up the parts and adding them to their totals.
func (list List) Around(loop []ir.Stmt) []ir.Stmt {
	var before, after []ir.Stmt
	for _, r := range list {
		t, all := r.Total.Type, r.Parts.Expr()
		before = append(before, &ir.Decl{Var: r.Parts, Init: ir.ComposeOf(all.Type, slices.Repeat([]*ir.Expr{Identity(r.Op, t)}, Parts)...)})
		if r.Ordered() {
			after = append(after, &ir.Assign{Dst: r.Total, Src: r.Total.Plus(ir.Prelude("suri_total_"+t.Name, t, all.At(ir.Index(0)).Addr()))})
			continue
		}
		i := &ir.Var{Name: "part", Type: ir.I64, NonNegative: true}
		after = append(after, &ir.For{Var: i, Lo: ir.Index(0), Hi: ir.Index(Parts), Step: ir.Index(1), Body: []ir.Stmt{
			&ir.Assign{Dst: r.Total, Src: ir.Binary(r.Op, r.Total, all.At(i.Expr()))},
		}})
	}
	return slices.Concat(before, loop, after)
}
