package lanes

import (
	"math"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// passes reports whether c is sure to.
func (n *narrowing) passes(c *ir.Check) bool {
	a, b := n.in(c, c.A), n.in(c, c.B)
	if c.Op == ir.Ne {
		return a.Hi < b.Lo || b.Hi < a.Lo
	}
	return a.Lo >= 0 && (a.Hi < b.Lo || c.Op == ir.Le && a.Hi == b.Lo)
}

func (e *emitter) check(c *ir.Check) {
	a, b := e.shapes.Of(c.A), e.shapes.Of(c.B)
	switch {
	case e.passes(c):
	case a.Uniform() && b.Uniform():
		e.rarely(ir.Negate(c.Holds()), func() { e.fail(c, e.get(e.out.mask, e.maskSize), c.A, c.B, c.Site) })
	case c.Op != ir.Ne && modest(a.Stride) && !a.Varying && b.Uniform() && e.in(c, c.B).Lo >= 0:
		// All lanes pass if the first and the last do. Otherwise, those that fail may not be active.
		last := &ir.Check{Op: c.Op, A: e.last(c.A), B: c.B}
		e.charge(branchCost)
		e.rarely(ir.Negate(ir.Binary(ir.AndAlso, c.Holds(), last.Holds())), func() {
			if len(e.regions) == 1 && !e.late[c] {
				e.exit(e.giveUp)
				return
			}
			limit := ir.Cast(ir.U64, c.B).Plus(ir.Int(ir.U64, map[ir.Op]int64{ir.Le: 1}[c.Op]))
			bad := e.scalar("bad", ir.Prelude("suri_vbeyond", ir.U64, e.activeBits(), c.A, ir.Index(a.Stride), limit))
			e.rarely(ir.Binary(ir.Ne, bad, ir.Int(ir.U64, 0)), func() { e.failBits(c, func() *ir.Expr { return bad }, c.A, c.B, c.Site) })
		})
	default:
		bad := e.failing(c)
		e.rarely(e.some(bad), func() { e.fail(c, bad, c.A, c.B, c.Site) })
	}
}

// modest reports whether a linear value with this stride cannot wrap round within a gang.
func modest(stride int64) bool { return stride > -1<<48 && stride < 1<<48 }

// last returns the linear x in the last lane that has a round.
func (e *emitter) last(x *ir.Expr) *ir.Expr {
	return x.Plus(e.count.Minus(ir.Index(1)).Times(ir.Index(e.shapes.Of(x).Stride)))
}

// failing returns the active lanes that fail c.
func (e *emitter) failing(c *ir.Check) regs {
	t, b := ir.U64, c.B
	if e.in(c, c.A).Within(int32s) && c.Op == ir.Le && b.Is(math.MaxInt64) {
		b = ir.Index(math.MaxInt32)
	}
	if both := e.in(c, c.A).Hull(e.in(c, b)); both.Within(int32s) || both.Within(uint32s) {
		t = ir.U32
	}
	x, y := e.get(c.A, t.Size), e.get(b, t.Size)
	if c.Op == ir.Ne {
		return e.active(e.compare(ir.Eq, t, x, y))
	}
	return e.active(e.compare(map[ir.Op]ir.Op{ir.Lt: ir.Le, ir.Le: ir.Lt}[c.Op], t, y, x))
}

func (e *emitter) fault(f *ir.Fault) {
	e.add(e.nested(0, func() { e.fail(f, e.get(e.out.mask, e.maskSize), f.A, f.B, f.Site) })...)
}

// fail writes what follows when the lanes of bad, of which there are some, fault in s.
func (e *emitter) fail(s ir.Stmt, bad regs, a, b *ir.Expr, site ir.Site) {
	e.failBits(s, func() *ir.Expr { return e.bits(bad) }, a, b, site)
}

func (e *emitter) failBits(s ir.Stmt, bad func() *ir.Expr, a, b *ir.Expr, site ir.Site) {
	if !e.late[s] {
		e.exit(e.giveUp)
		return
	}
	lane := e.scalar("lane", ir.Prelude("suri_vfirst", ir.I64, bad()))
	values := e.spill(a, b)
	e.add(&ir.Fault{A: values[0](lane), B: values[1](lane), Site: site})
	before := e.get(e.below(lane), e.maskSize)
	for _, r := range e.regions {
		e.set(r.mask, e.each("suri_vboth", nil, r.mask, before))
	}
	e.exitIf(ir.Negate(e.some(e.innermost().mask)), e.innermost().end)
}

// test gives up unless a holds.
func (e *emitter) test(a assumption) {
	outside := func(x *ir.Expr) *ir.Expr {
		return ir.Int(ir.U64, a.limit.Hi-a.limit.Lo).Less(ir.Cast(ir.U64, x.Minus(ir.Index(a.limit.Lo))))
	}
	switch shape := e.shapes.Of(a.atom); {
	case shape.Uniform():
		e.exitIf(outside(a.atom), e.giveUp)
	case !shape.Varying && modest(shape.Stride):
		e.exitIf(ir.Binary(ir.OrElse, outside(a.atom), outside(e.last(a.atom))), e.giveUp)
	case a.from.Within(int32s) || a.from.Within(uint32s) && a.limit.Lo >= 0:
		e.confine(e.get(a.atom, 4), ir.U32, a.limit)
	default:
		e.confine(e.get(a.atom, 8), ir.U64, a.limit)
	}
}

// confine gives up unless x, in elements of the unsigned type t, lies in limit.
func (e *emitter) confine(x regs, t *ir.Type, limit interval.Interval) {
	// The shift moves limit to the bottom of the signed numbers, where one comparison tests it.
	signed, bottom := map[*ir.Type]*ir.Type{ir.U32: ir.I32, ir.U64: ir.I64}[t], int64(-1)<<(t.Bits()-1)
	shifted := e.each("suri_vadd", nil, x, e.integer(t.Size, bottom-limit.Lo))
	e.exitIf(e.some(e.active(e.compare(ir.Lt, signed, e.integer(t.Size, bottom+limit.Hi-limit.Lo), shifted))), e.giveUp)
}

// guess works out in 32 bits the product or conversion that d declares, and gives up unless it is small.
func (e *emitter) guess(d *ir.Decl) regs {
	if d.Init.Op == ir.Convert {
		x := e.truncate(d, 4) // which for a larger number gives one of the extremes
		e.confine(x, ir.U32, small)
		return x
	}
	a, b := e.get(d.Init.Args[0], 4), e.get(d.Init.Args[1], 4)
	rough := e.each("suri_vmul", ir.VecF32, e.each("suri_vf32_from_i32", ir.VecF32, a), e.each("suri_vf32_from_i32", ir.VecF32, b))
	limit := e.own(ir.Real(ir.F32, 0.999*float64(small.Hi)))
	e.exitIf(e.some(e.active(e.compare(ir.Lt, ir.F32, limit, e.bitwise("suri_vand", rough, e.integer(4, math.MaxInt32))))), e.giveUp)
	return e.combine(ir.Mul, ir.I32, a, b)
}
