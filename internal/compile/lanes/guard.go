package lanes

import (
	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// pointers returns the at of each access that a round makes outside its own objects, in order.
func (r *round) pointers() (list []*ir.Expr) {
	ir.Visit(r.body, func(e *ir.Expr) {
		if a := r.accesses[e]; a != nil && !a.own {
			list = append(list, e)
		}
	})
	return list
}

// requireIndependence refuses a round that may touch what another writes. The rule that none does is
// for memory that threads share. A thread's own is its to use as it likes, and an atomic operation on a
// block's has become a plain one.
func (r *round) requireIndependence(shapes *analysis.Uniformity) {
	pointers := r.pointers()
	for _, p := range pointers {
		a := r.accesses[p]
		if !a.writes {
			continue
		}
		if a.targets.Any(r.isVariable) {
			refuse(a.pos, "writes through a pointer to a variable that outlives the round")
		}
		shape := shapes.Of(p.Args[0].Plus(p.Args[1]))
		for _, q := range pointers {
			b := r.accesses[q]
			shares := a.targets.Any(func(v *ir.Var) bool { return b.targets[v] && r.fn.RegionOf(v) != nil })
			if shares && (shape.Varying || shape.Uniform() || !ir.Equal(p, q)) {
				refuse(a.pos, "writes to Shared or Private memory that another round may use")
			}
			if shape.Uniform() && !a.atomic && !b.writes && ir.Equal(p, q) {
				refuse(a.pos, "updates the same element in every round; sum in a variable, or use an atomic operation")
			}
		}
	}
}

// onBuffers returns what the routine needs of the kernel's buffers: that its gathers reach all of
// theirs, and that what it writes overlaps no other argument. Two that are the same may pass, if it
// uses them at one index. So a loop whose arguments overlap keeps its order.
func (e *emitter) onBuffers() *ir.Expr {
	var needs []*ir.Expr
	pointers := e.pointers()
	for _, p := range pointers {
		a := e.accesses[p]
		for _, x := range a.targets.Buffers() {
			if reach, ok := e.reach[p]; ok {
				needs = append(needs, ir.Binary(ir.Le, analysis.Bytes(x), ir.Index(reach)))
			}
		}
		for _, q := range pointers {
			if a.writes {
				maySame := ir.Equal(p.Args[1], q.Args[1]) && p.Type.Elem.Size == q.Type.Elem.Size
				needs = append(needs, analysis.Apart(a.targets, e.accesses[q].targets, maySame)...)
			}
		}
	}
	return ir.Conjunction(needs...)
}

// assumed returns what has been assumed of the parameters, and of the bound hi.
func (n *narrowing) assumed(hi *ir.Expr) *ir.Expr {
	var needs []*ir.Expr
	values := append([]*ir.Expr{hi}, n.args...)
	for i, v := range append([]*ir.Var{n.index}, n.params...) {
		if limit, ok := n.onEntry[v]; ok {
			needs = append(needs, ir.Binary(ir.Le, ir.Cast(ir.U64, values[i].Minus(ir.Index(limit.Lo))), ir.Int(ir.U64, limit.Hi-limit.Lo)))
		}
	}
	return ir.Conjunction(needs...)
}
