package lanes

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// findShapes analyses r. known has shapes that hold for some other reason.
func (r *round) findShapes(known map[*ir.Var]analysis.Shape) *analysis.Uniformity {
	return analysis.FindUniformity(r.body, func(e *ir.Expr) analysis.Shape {
		if e.Var == r.index || e.Var == r.lane {
			return analysis.Shape{Stride: 1}
		}
		return analysis.Shape{Varying: e.Op == ir.Ref && e.Var.Name == maskName}
	}, known)
}

// findCuts returns the shapes of r if a gang ends wherever an index would wrap round or be clamped, and
// the most lanes that it may then have, as expressions that can be worked out when it starts.
// So i/width is uniform, and i%width and min(i+1, last) are linear.
func (r *round) findCuts(shapes *analysis.Uniformity) (_ *analysis.Uniformity, limits []*ir.Expr) {
	known := make(map[*ir.Var]analysis.Shape)
	for found := true; found; {
		found = false
		for d := range ir.Each[*ir.Decl](r.body) {
			if d.Var.Type != ir.I64 || d.Var.Mutable || !shapes.Of(d.Var.Expr()).Varying {
				continue
			}
			if limit, shape := r.cut(d.Init, shapes); limit != nil {
				known[d.Var], found, limits = shape, true, ir.AppendNew(limits, limit)
			}
		}
		if found {
			shapes = r.findShapes(known)
		}
	}
	return shapes, limits
}

// cut returns for how many lanes the operation e has a simple shape, and that shape, or nil.
// In a single lane, anything has any shape.
func (r *round) cut(e *ir.Expr, shapes *analysis.Uniformity) (lanes *ir.Expr, shape analysis.Shape) {
	if e.Op != ir.Div && e.Op != ir.Rem && e.Op != ir.Min && e.Op != ir.Max {
		return nil, shape
	}
	x, bound := e.Args[0], e.Args[1]
	if e.Op >= ir.Min && shapes.Of(x).Uniform() {
		x, bound = bound, x
	}
	if shapes.Of(x) != (analysis.Shape{Stride: 1}) || !shapes.Of(bound).Uniform() {
		return nil, shape
	}
	x, bound = x.Expanded(), bound.Expanded()
	later := func(e *ir.Expr) bool {
		return e.Op == ir.Deref || e.Op == ir.Ref && e.Var != r.index && !slices.Contains(r.params, e.Var)
	}
	switch {
	case x.Any(later) || bound.Any(later):
		return nil, shape
	case e.Op == ir.Min:
		return ir.Prelude("suri_lanes_below", ir.I64, x, bound), analysis.Shape{Stride: 1}
	case e.Op == ir.Max:
		return ir.Prelude("suri_lanes_above", ir.I64, x, bound), analysis.Shape{Stride: 1}
	case bound.Op == ir.Const && bound.Int64() < maxLanes:
		return nil, shape
	case e.Op == ir.Rem:
		shape.Stride = 1
	}
	return ir.Prelude("suri_lanes_to_wrap", ir.I64, x, bound, ir.Binary(ir.Rem, x, bound)), shape
}
