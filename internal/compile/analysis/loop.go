package analysis

import "github.com/suri/suri/internal/compile/ir"

// ShortTrips is the most rounds of a loop that the C compiler is sure to unroll.
const ShortTrips = 16

// A Loop knows what stays fixed while a loop runs, and how the rest moves with its counters.
type Loop struct {
	Axes     []Axis
	Inside   VarSet // declared in the loop
	Changing VarSet // declared outside, and perhaps changed in it
}

// An Axis is a loop's counter, which takes values from First to First+Steps, both I64.
type Axis struct {
	Var          *ir.Var
	First, Steps *ir.Expr
}

// AxisOf returns the axis of f.
func AxisOf(f *ir.For) Axis {
	lo := ir.Cast(ir.I64, f.Lo)
	return Axis{f.Var, lo, ir.Cast(ir.I64, f.Hi).Minus(ir.Index(1)).Minus(lo)}
}

// NewLoop describes a For or a Loop, in a kernel that takes the addresses of the given variables.
func NewLoop(loop ir.Stmt, addressed VarSet, axes ...Axis) *Loop {
	l := &Loop{Axes: axes, Inside: Declared(loop), Changing: make(VarSet)}
	for a := range ir.Each[*ir.Assign]([]ir.Stmt{loop}) {
		if v := a.Dst.Root().Var; v != nil {
			l.Changing[v] = true
		}
	}
	for v := range addressed {
		l.Changing[v] = l.Changing[v] || v.Mutable
	}
	return l
}

// Declared returns the variables that list declares, at any depth.
func Declared(list ...ir.Stmt) VarSet {
	found := make(VarSet)
	for s := range ir.All(list) {
		found[ir.Declares(s)] = true
	}
	delete(found, nil)
	return found
}

// Axis returns the axis whose counter is v, or nil.
func (l *Loop) Axis(v *ir.Var) *Axis {
	for i := range l.Axes {
		if l.Axes[i].Var == v {
			return &l.Axes[i]
		}
	}
	return nil
}

// Expand writes e in terms of the axes and of what is declared outside the loop, as far as it can.
func (l *Loop) Expand(e *ir.Expr) *ir.Expr {
	return e.Expand(func(v *ir.Var) bool { return l.Inside[v] && l.Axis(v) == nil })
}

// Invariant reports whether e can be worked out before the loop.
func (l *Loop) Invariant(e *ir.Expr) bool {
	return !e.Any(func(e *ir.Expr) bool {
		return e.Op == ir.Deref || e.Op == ir.Element && e.Args[1].Op != ir.Const || l.Inside[e.Var] || l.Changing[e.Var]
	})
}

// Affine reports whether the 64-bit integer e is, modulo 2⁶⁴, an invariant plus an invariant
// multiple of each axis.
func (l *Loop) Affine(e *ir.Expr) bool { return l.Slope(e, nil) != nil }

// Slope returns that multiple for the axis v, or nil if e is not affine.
func (l *Loop) Slope(e *ir.Expr, v *ir.Var) *ir.Expr {
	if e.Op == ir.Convert && l.Axis(e.Args[0].Var) != nil && e.Type.Size == 8 && e.Type.IsInteger() {
		e = e.Args[0].Var.Expr() // a narrow counter never wraps
	} else if !e.Type.IsInteger() || e.Type.Size != 8 {
		return nil
	}
	switch {
	case e.Op == ir.Ref && e.Var == v:
		return ir.Index(1)
	case l.Invariant(e) || l.Axis(e.Var) != nil:
		return ir.Index(0)
	case e.Op == ir.Convert:
		return l.Slope(e.Args[0], v)
	case e.Op != ir.Add && e.Op != ir.Sub && e.Op != ir.Mul && e.Op != ir.Shl:
		return nil
	}
	x, y := e.Args[0], e.Args[1]
	if e.Op == ir.Mul && l.Invariant(x) {
		x, y = y, x
	}
	left, right := l.Slope(x, v), l.Slope(y, v)
	switch {
	case left == nil || right == nil:
		return nil
	case e.Op == ir.Add || e.Op == ir.Sub:
		return ir.Binary(e.Op, left, right)
	case !l.Invariant(y):
		return nil
	case e.Op == ir.Shl:
		return ir.Binary(ir.Shl, left, y)
	}
	return left.Times(ir.Cast(ir.I64, y))
}

// Stride returns by how many elements the pointer p moves with the axis v, or nil if that varies.
func (l *Loop) Stride(p *ir.Expr, v *ir.Var) *ir.Expr {
	base, index := p.Split()
	if !l.Invariant(base) {
		return nil
	}
	return l.Slope(index, v)
}

// Unchanged reports whether the load e gives the same in every round of a loop with this body, if
// its address does. For a buffer, that may rest on no other argument overlapping it.
func (p PointsTo) Unchanged(e *ir.Expr, body []ir.Stmt) (unchanged, ifDisjoint bool) {
	written := p.Written(body)
	for target := range p.Holders(e) {
		if written[target] || target.Mutable || Synchronised(body) {
			return false, false
		}
		for other := range written {
			ifDisjoint = ifDisjoint || target.Space == ir.Args && other.Space == ir.Args
		}
	}
	return true, ifDisjoint
}

// Innermost reports whether f holds no loops but short ones, which the C compiler unrolls.
func Innermost(f *ir.For) bool {
	return ir.Count[*ir.Loop](f.Body) == 0 && !ir.Has(f.Body, func(inner *ir.For) bool {
		trips, constant := inner.Trips()
		return !constant || trips > ShortTrips && inner.Hint != ir.Lanes
	})
}

// Cooperates reports whether body has threads work together, so that they must not take different copies of it.
func Cooperates(body []ir.Stmt) bool {
	return ir.Has(body, func(e *ir.Effect) bool { return e.Kind == ir.Collective || e.Kind == ir.Await })
}

// Prints reports whether body prints. No check may overtake that, or a fault would lose the line.
func Prints(body []ir.Stmt) bool {
	return ir.Has(body, func(e *ir.Effect) bool { return e.Kind == ir.Print })
}
