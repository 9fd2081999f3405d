package analysis

import (
	"math"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

var opposites = map[ir.Op]ir.Op{ir.Eq: ir.Ne, ir.Ne: ir.Eq, ir.Lt: ir.Le, ir.Le: ir.Lt}

// assume notes that cond is true, or false.
func (r *Ranges) assume(cond value, truth bool) {
	switch {
	case cond.Op == ir.Not:
		r.assume(cond.Args[0], !truth)
	case cond.Op == ir.AndAlso && truth, cond.Op == ir.OrElse && !truth:
		r.assume(cond.Args[0], truth)
		r.assume(cond.Args[1], truth)
	case opposites[cond.Op] == 0 || !cond.Args[0].Type.IsInteger():
	case truth:
		r.compare(cond.Op, cond.Args[0], cond.Args[1])
	default:
		r.compare(opposites[cond.Op], cond.Args[1], cond.Args[0])
	}
}

// compare notes that a op b.
func (r *Ranges) compare(op ir.Op, a, b value) {
	x, y := r.bound(a), r.bound(b)
	switch {
	case op == ir.Eq:
		r.narrow(a, y)
		r.narrow(b, x)
	case op == ir.Ne:
		r.narrow(a, r.apply(interval.Except, x, y))
		r.narrow(b, r.apply(interval.Except, y, x))
	case a.Type == ir.U64:
		r.narrow(a, r.upTo(r.plus(y, -gap(op))))
	default:
		if op == ir.Lt { // so that the step by one does not wrap
			x, y = r.apply(interval.Except, x, r.point(math.MaxInt64)), r.apply(interval.Except, y, r.point(math.MinInt64))
		}
		r.narrow(a, r.apply(interval.Span, r.point(math.MinInt64), r.plus(y, -gap(op))))
		r.narrow(b, r.apply(interval.Span, r.plus(x, gap(op)), r.point(math.MaxInt64)))
		r.relate(op, a, b)
	}
}

// relate notes that a op b, without narrowing either.
func (r *Ranges) relate(op ir.Op, a, b value) {
	if a.Type == ir.U64 {
		return
	}
	widen := func(v value) value {
		if v.Type == ir.I64 {
			return v
		}
		return r.intern(&ir.Expr{Op: ir.Convert, Type: ir.I64}, v)
	}
	r.relations[relation{op: op, a: a, b: b}] = true
	r.relations[relation{op: op, a: widen(a), b: widen(b)}] = true
}

// passed notes that a check has. An index that was bounded already is left as it is, which keeps
// the formulas short.
func (r *Ranges) passed(op ir.Op, a, b value) {
	r.relations[relation{op, a, b, true}] = true
	switch x, y := r.bound(a), r.bound(b); {
	case op == ir.Ne:
		r.narrow(a, r.apply(interval.Except, x, y))
	case x.Fixed() || y.Fixed() || !x.Small():
		r.narrow(a, r.apply(interval.Given, r.apply(interval.Span, r.point(0), r.plus(y, -gap(op))), y))
	}
}

// narrow notes that v is within b, and what follows for the values that it was made from.
func (r *Ranges) narrow(v value, b *Bound) {
	if _, isArg := v.ArgOffset(); v.Op == ir.Const || isArg && !b.Fixed() {
		return // a launch knows its arguments exactly
	}
	if r.narrowed[v] != nil {
		b = r.apply(interval.Meet, r.narrowed[v], b)
	}
	r.narrowed[v] = b
	clear(r.cache)
	switch {
	case v.Op == ir.Convert && v.Type.Size == 8 && v.Args[0].Type.IsInteger():
		r.narrow(v.Args[0], b)
	case v.Op == ir.Div && v.Type != ir.U64: // so a test of a cell's row bounds its flat index
		a, by, rest := v.Args[0], r.bound(v.Args[1]), r.plus(r.bound(v.Args[1]), -1)
		first := r.apply(interval.Mul, r.bound(v), by)
		r.narrow(a, r.apply(interval.Given, r.apply(interval.Given, r.apply(interval.Add, first, r.upTo(rest)), r.bound(a)), rest))
	case (v.Op == ir.Add || v.Op == ir.Sub) && v.Args[1].Op == ir.Const:
		undo := map[ir.Op]interval.Op{ir.Add: interval.Sub, ir.Sub: interval.Add}[v.Op]
		r.narrow(v.Args[0], r.apply(interval.Wrap, r.apply(undo, r.bound(v), r.bound(v.Args[1])), r.fixed(RangeOf(v.Type))))
	}
}
