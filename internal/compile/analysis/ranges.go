package analysis

import (
	"math"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// Ranges knows the bounds of integers at one place in a kernel.
type Ranges struct {
	*walker
	mutable   map[*ir.Var]value
	narrowed  map[value]*Bound // by the conditions and checks on the way here
	relations map[relation]bool
	cache     map[value]*Bound
}

// A relation says that a op b, for op Lt, Le or Ne. That of a check compares without signs.
type relation struct {
	op      ir.Op
	a, b    value
	checked bool
}

// Of bounds the integer e.
func (r *Ranges) Of(e *ir.Expr) *Bound { return r.bound(r.value(e)) }

// Needs is what some claim rests on: it is true if none of these can be negative.
type Needs []*Bound

// Met reports whether the claim is true in every launch.
func (n Needs) Met() bool {
	return !slices.ContainsFunc(n, func(b *Bound) bool { return !b.Always.Natural() })
}

// Hopeful reports whether a launch's arguments stand a chance of showing that the claim is true.
func (n Needs) Hopeful() bool {
	const hopeless = -1 << 30
	return !slices.ContainsFunc(n, func(b *Bound) bool { return !b.Always.Natural() && (b.Typical.Lo < hopeless || b.defeatsItself()) })
}

// Likely reports whether the claim is true in a typical launch.
func (n Needs) Likely() bool {
	return !slices.ContainsFunc(n, func(b *Bound) bool { return !b.Typical.Natural() })
}

// ToPass returns what c needs in order to pass.
func (r *Ranges) ToPass(c *ir.Check) Needs {
	a, b := r.value(c.A), r.value(c.B)
	switch {
	case r.related(c.Op, a, b, true):
		return nil
	case c.Op == ir.Ne:
		return r.toCompare(c.Op, a, b)
	case r.related(c.Op, a, b, false):
		return Needs{r.bound(a)}
	}
	return Needs{r.bound(a), r.plus(r.bound(r.binary(ir.Sub, b, a)), -gap(c.Op))}
}

// ToHold returns what the condition e needs in order to be true.
func (r *Ranges) ToHold(e *ir.Expr) Needs {
	switch {
	case e.Op == ir.AndAlso:
		return slices.Concat(r.ToHold(e.Args[0]), r.ToHold(e.Args[1]))
	case e.Op == ir.OrElse:
		if needs := r.ToHold(e.Args[1]); needs.Hopeful() {
			return needs
		}
		return r.ToHold(e.Args[0])
	case e.Op >= ir.Ne && e.Op <= ir.Le && e.Args[0].Type.IsInteger():
		return r.toCompare(e.Op, r.value(e.Args[0]), r.value(e.Args[1]))
	case e.Is(1):
		return nil
	}
	return Needs{r.point(-1)}
}

func (r *Ranges) toCompare(op ir.Op, a, b value) Needs {
	x, y := r.bound(a), r.bound(b)
	switch {
	case r.related(op, a, b, false):
		return nil
	case op == ir.Ne:
		return Needs{r.plus(r.apply(interval.Max, r.apply(interval.Sub, x, y), r.apply(interval.Sub, y, x)), -1)}
	}
	if y.Fixed() && y.Always.Lo > 0 {
		x = r.apply(interval.Max, x, r.point(0)) // or the difference may wrap
	}
	needs := Needs{r.plus(r.apply(interval.Sub, y, x), -gap(op))}
	if a.Type == ir.U64 {
		needs = append(needs, r.bound(a))
	}
	return needs
}

// gap returns how far b is at least above a, if a op b.
func gap(op ir.Op) int64 {
	if op == ir.Lt {
		return 1
	}
	return 0
}

func (r *Ranges) related(op ir.Op, a, b value, checked bool) bool {
	return r.relations[relation{op, a, b, checked}] || r.relations[relation{ir.Lt, a, b, checked}]
}

func (r *Ranges) bound(v value) *Bound {
	b := r.cache[v]
	if b == nil {
		if b = r.apply(interval.Wrap, r.unwrapped(v), r.fixed(RangeOf(v.Type))); r.narrowed[v] != nil {
			b = r.apply(interval.Meet, b, r.narrowed[v])
		}
		r.cache[v] = b
	}
	return b
}

// Operations has those operations on integers that package interval can bound.
var Operations = map[ir.Op]interval.Op{
	ir.Add: interval.Add, ir.Sub: interval.Sub, ir.Mul: interval.Mul, ir.Div: interval.Div, ir.Rem: interval.Rem, ir.Shr: interval.Shr,
	ir.And: interval.And, ir.Or: interval.Or, ir.Xor: interval.Or, ir.Min: interval.Min, ir.Max: interval.Max,
}

// unwrapped bounds what v would be if its last operation had 64 bits.
func (r *Ranges) unwrapped(v value) *Bound {
	switch {
	case r.leaves[v] != nil:
		return r.leaves[v]
	case v.Op == ir.Const:
		return r.point(v.Int64())
	case v.Op == ir.Call:
		return r.size(v)
	case v.Op == ir.Member || v.Op == ir.Element:
		return r.part(v)
	case v.Op == ir.Convert && v.Args[0].Type.IsInteger():
		return r.bound(v.Args[0])
	case v.Op < ir.Add || v.Op > ir.Max:
		return r.fixed(interval.All)
	}
	a, b := r.bound(v.Args[0]), r.bound(v.Args[1])
	switch {
	case v.Op == ir.Shl && v.Args[1].Op == ir.Const && v.Args[1].Bits < 63:
		return r.apply(interval.Mul, a, r.point(1<<v.Args[1].Bits))
	case v.Op == ir.Shl:
		return r.fixed(interval.All)
	case v.Op == ir.Sub:
		return r.difference(v, a, b)
	case v.Type == ir.U64 && v.Op >= ir.Div && (v.Op < ir.And || v.Op > ir.Xor):
		return r.unsigned(v, a, b)
	}
	return r.apply(Operations[v.Op], a, b)
}

func (r *Ranges) difference(v value, a, b *Bound) *Bound {
	d := r.apply(interval.Wrap, r.apply(interval.Sub, a, b), r.fixed(RangeOf(v.Type)))
	if simpler := r.simplified(v); simpler != nil {
		d = r.apply(interval.Meet, simpler, d)
	}
	for _, op := range []ir.Op{ir.Lt, ir.Le} {
		if x, y := v.Args[0], v.Args[1]; r.related(op, y, x, false) || r.related(op, y, x, true) {
			least := r.fixed(interval.Interval{Lo: gap(op), Hi: math.MaxInt64})
			return r.apply(interval.Meet, d, r.apply(interval.Given, r.apply(interval.Given, least, b), a))
		}
	}
	return d
}

// unsigned bounds an operation on U64s whose result depends on their having no sign.
func (r *Ranges) unsigned(v value, a, b *Bound) *Bound {
	signed := r.apply(interval.Given, r.apply(interval.Given, r.apply(Operations[v.Op], a, b), a), b)
	switch count := v.Args[1]; {
	case v.Op == ir.Rem:
		return r.apply(interval.Meet, signed, r.upTo(r.plus(b, -1)))
	case v.Op == ir.Shr && count.Op == ir.Const && count.Bits > 0:
		return r.apply(interval.Meet, signed, r.fixed(interval.Interval{Hi: int64(uint64(math.MaxUint64) >> count.Bits)}))
	}
	return signed
}

// part bounds a field or an element.
func (r *Ranges) part(v value) *Bound {
	always, typical := RangeOf(v.Type), int64(typicalInteger)
	if v.Args[0].Type.Kind == ir.Slice {
		always, typical = naturals, typicalLength
	}
	if offset, ok := v.ArgOffset(); ok {
		op := map[ir.Kind]interval.Op{ir.Signed: interval.Int, ir.Unsigned: interval.Uint}[v.Type.Kind]
		return r.input(interval.Step{Op: op, A: offset, B: v.Type.Size}, always, interval.Point(typical))
	}
	choices := r.choices(v)
	if choices == nil {
		return r.fixed(always)
	}
	b := r.fixed(interval.None)
	for _, choice := range choices {
		b = r.apply(interval.Hull, b, r.bound(choice))
	}
	return b
}

// size bounds a call, of which only those that give a launch's sizes are understood.
func (r *Ranges) size(call value) *Bound {
	of := func(size, most, typical int64) *Bound {
		b := r.input(interval.Step{Op: interval.Size, A: size}, interval.Interval{Lo: 1, Hi: most}, interval.Point(typical))
		if !r.target.SIMT() {
			return r.fixed(b.Always)
		}
		return b
	}
	blocks, threads := of(interval.Blocks, math.MaxInt32, 64), of(interval.Threads, 1024, 256)
	switch call.Name {
	case ir.BlockCount:
		return blocks
	case ir.BlockIndex:
		return r.upTo(r.plus(blocks, -1))
	case ir.ThreadCount:
		return threads
	case ir.ThreadIndex:
		return r.upTo(r.plus(threads, -1))
	case ir.RoundCount:
		return of(interval.Rounds, ir.MaxRounds, ir.MaxRounds)
	}
	for axis := range int64(3) {
		switch stride := of(interval.Strides+axis, math.MaxInt32<<10, typicalInteger); call.Name {
		case ir.AxisStride(axis).Name:
			return stride
		case ir.AxisPlace(axis).Name:
			return r.upTo(r.plus(stride, -1))
		}
	}
	return r.fixed(interval.All)
}
