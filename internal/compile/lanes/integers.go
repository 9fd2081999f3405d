package lanes

import (
	"math"
	"math/bits"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

var plainOps = map[ir.Op]string{
	ir.Add: "suri_vadd", ir.Sub: "suri_vsub", ir.Mul: "suri_vmul", ir.And: "suri_vand", ir.Or: "suri_vor", ir.Xor: "suri_vxor",
}

// narrows reports whether the integer or bool that d declares is best worked out in elements of 4 bytes.
func (e *emitter) narrows(d *ir.Decl) bool {
	x := d.Init
	fits := func(x *ir.Expr) bool { return x.Type.Size <= 4 || x.Type.IsInteger() && e.in(d, x).Within(int32s) }
	all := func(list []*ir.Expr, f func(*ir.Expr) bool) bool {
		return !slices.ContainsFunc(list, func(x *ir.Expr) bool { return !f(x) })
	}
	cheap := func(x *ir.Expr) bool { return fits(x) || !e.shapes.Of(x).Varying || e.native(x) }
	switch first := x.Args[0]; {
	case x.Type == ir.Bool && first.Type == ir.Bool:
		return e.native(x.Args[slices.IndexFunc(x.Args, func(x *ir.Expr) bool { return e.shapes.Of(x).Varying })])
	case x.Type == ir.Bool:
		return all(x.Args, fits)
	case x.Op == ir.Convert && first.Type.IsInteger():
		return x.Type.Size <= 4 || cheap(first)
	case x.Type.Size <= 4 || x.Op == ir.Convert && first.Type == ir.Bool:
		return true
	case plainOps[x.Op] != "" || isChoice(x):
		return all(x.Args, cheap)
	case x.Op == ir.Shl:
		return cheap(first) && e.in(d, x.Args[1]).Within(between(0, 31))
	case e.highHalf(x) != nil:
		return true
	case x.Op == ir.Shr:
		return fits(first) && (x.Type.Kind == ir.Signed || e.in(d, first).Lo >= 0)
	case x.Op == ir.Call || x.Op == ir.Convert:
		return false
	}
	return all(x.Args, func(a *ir.Expr) bool { return fits(a) && (x.Type.Kind == ir.Signed || e.in(d, a).Lo >= 0) })
}

// highHalf returns the factors, if x is the upper 32 bits of the product of two uint32s.
func (e *emitter) highHalf(x *ir.Expr) []*ir.Expr {
	if x.Op != ir.Shr || x.Type != ir.U64 || !x.Args[1].Is(32) {
		return nil
	}
	product := e.decls[x.Args[0].Var]
	if product == nil || product.Init.Op != ir.Mul || !e.in(product, product.Init.Args[0]).Hull(e.in(product, product.Init.Args[1])).Within(uint32s) {
		return nil
	}
	return product.Init.Args
}

// element returns the type as which an integer t is worked on in elements of the given size. A 64-bit
// one in 4 bytes must fit an int32.
func element(t *ir.Type, size int64) *ir.Type {
	switch {
	case t.Size == size:
		return t
	case size == 4:
		return ir.I32
	}
	return ir.I64
}

// integral works out the integer that d declares.
func (e *emitter) integral(d *ir.Decl, size int64) regs {
	x := d.Init
	t, first := element(x.Type, size), x.Args[0]
	var result regs
	switch {
	case x.Op == ir.Convert && first.Type == ir.Bool:
		return e.blend(e.get(first, size), e.integer(size, 1), e.integer(size, 0))
	case x.Op == ir.Convert && first.Type.Kind == ir.Float:
		result = e.truncate(d, size)
	case x.Op == ir.Convert:
		result = e.get(first, size)
	case isChoice(x):
		return e.choice(x, size)
	case x.Name == "suri_bits_"+first.Type.Name:
		return e.as(registerType(t, size), e.own(first))
	case x.Op == ir.Call:
		return e.callPerLane(d)
	case size == 4 && e.highHalf(x) != nil:
		return e.each("suri_vmul_high", nil, e.get(e.highHalf(x)[0], 4), e.get(e.highHalf(x)[1], 4))
	case x.Op == ir.Shl || x.Op == ir.Shr:
		result = e.shift(d, t)
	case x.Op == ir.Div || x.Op == ir.Rem:
		result = e.divide(d, t)
	case x.Op == ir.Mul && size == 8:
		return e.wideProduct(d)
	default:
		result = e.combine(x.Op, t, e.get(first, size), e.get(x.Args[1], size))
	}
	if x.Type.Size >= 4 || e.everywhere(d.Var.Expr()) != analysis.RangeOf(x.Type) {
		return result
	}
	return e.wrap(x.Type, result)
}

// wrap extends the low bits of x as a t, which is smaller than its elements.
func (e *emitter) wrap(t *ir.Type, x regs) regs {
	if t.Kind == ir.Unsigned {
		return e.each("suri_vand", nil, x, e.integer(4, analysis.RangeOf(t).Hi))
	}
	spare := regs{ir.Int(ir.I32, 32-int64(t.Bits()))}
	return e.each("suri_vshr_i32", nil, e.each("suri_vshl", nil, x, spare), spare)
}

func (e *emitter) choice(x *ir.Expr, size int64) regs {
	return e.blend(e.get(x.Args[0], size), e.get(x.Args[1], size), e.get(x.Args[2], size))
}

// combine returns a op b, for an operation that a reduction can have, or Sub or Mul, on elements of type t.
func (e *emitter) combine(op ir.Op, t *ir.Type, a, b regs) regs {
	switch {
	case op == ir.Mul && t == ir.I32, op == ir.Mul && t == ir.U32:
		return e.each("suri_vmul_low", nil, a, b)
	case plainOps[op] != "":
		return e.each(plainOps[op], nil, a, b)
	case t.Kind == ir.Float:
		return e.extremum(op, a, b)
	case t.Size == 4:
		return e.each(map[ir.Op]string{ir.Min: "suri_vmin_", ir.Max: "suri_vmax_"}[op]+t.Name, nil, a, b)
	case op == ir.Min:
		return e.blend(e.compare(ir.Lt, t, a, b), a, b)
	}
	return e.blend(e.compare(ir.Lt, t, a, b), b, a)
}

// compare returns masks for a op b, where op is Eq, Lt or Le and the elements are of type t.
func (e *emitter) compare(op ir.Op, t *ir.Type, a, b regs) regs {
	name := map[ir.Op]string{ir.Eq: "suri_veq_", ir.Lt: "suri_vlt_", ir.Le: "suri_vle_"}[op]
	return e.each(name+t.Name, registerType(ir.Bool, t.Size), a, b)
}

// truth works out the bool that d declares, in the size that suits it.
func (e *emitter) truth(d *ir.Decl) regs {
	x, size := d.Init, int64(8)
	if e.native(d.Var.Expr()) {
		size = 4
	}
	if x.Op == ir.Call {
		return e.choice(x, size)
	}
	t := x.Args[0].Type
	a, b := e.get(x.Args[0], size), e.get(x.Args[len(x.Args)-1], size)
	var result regs
	switch {
	case x.Op == ir.Not:
		return e.each("suri_vnot", nil, a)
	case x.Op == ir.AndAlso:
		return e.each("suri_vboth", nil, a, b)
	case x.Op == ir.OrElse:
		return e.each("suri_veither", nil, a, b)
	case t == ir.Bool:
		result = e.each("suri_vnot", nil, e.each("suri_vdiffer", nil, a, b))
	case t == ir.U64 && size == 4:
		result = e.compare(positive(x.Op), ir.U32, a, b)
	default:
		result = e.compare(positive(x.Op), element(t, size), a, b)
	}
	if x.Op == ir.Ne {
		return e.each("suri_vnot", nil, result)
	}
	return result
}

// positive returns Eq for Ne, and any other comparison as it is.
func positive(op ir.Op) ir.Op {
	if op == ir.Ne {
		return ir.Eq
	}
	return op
}

func (e *emitter) wideProduct(d *ir.Decl) regs {
	a, b := d.Init.Args[0], d.Init.Args[1]
	both := e.in(d, a).Hull(e.in(d, b))
	name := "suri_vmul_wide"
	switch {
	case b.Op == ir.Const && bits.OnesCount64(b.Bits) == 1:
		return e.each("suri_vshl", nil, e.get(a, 8), regs{ir.Int(ir.I32, int64(bits.TrailingZeros64(b.Bits)))})
	case both.Within(uint32s):
		name = "suri_vproduct_u32"
	case both.Within(int32s):
		name = "suri_vproduct_i32"
	}
	return e.each(name, nil, e.get(a, 8), e.get(b, 8))
}

// shift works out a Shl or Shr in elements of type t.
func (e *emitter) shift(d *ir.Decl, t *ir.Type) regs {
	x, count, name := e.get(d.Init.Args[0], t.Size), d.Init.Args[1], "suri_vshl"
	if d.Init.Op == ir.Shr {
		name = "suri_vshr_" + t.Name
	}
	last, counts := int64(t.Bits()-1), e.in(d, count)
	fills := d.Init.Op == ir.Shr && t.Kind == ir.Signed // with the sign, where others give 0
	if e.shapes.Of(count).Uniform() {
		result := e.each(name, nil, x, regs{ir.Cast(ir.I32, ir.Binary(ir.Min, count, ir.Int(ir.U64, last)))})
		if fills || counts.Within(between(0, last)) {
			return result
		}
		return e.blend(e.splat(registerType(ir.Bool, t.Size), ir.Binary(ir.Le, count, ir.Int(ir.U64, last))), result, e.integer(t.Size, 0))
	}
	by := e.get(count, t.Size)
	if t.Size == 4 && !counts.Within(uint32s) {
		by = e.pack("suri_vpack", ir.VecU32, e.combine(ir.Min, ir.U64, e.get(count, 8), e.integer(8, 64)))
	}
	// Even in a lane that is not active, C does not allow too large a count.
	if fills && !counts.Within(between(0, last)) {
		return e.each(name, nil, x, e.combine(ir.Min, t.ToUnsigned(), by, e.integer(t.Size, last)))
	}
	result := e.each(name, nil, x, e.each("suri_vand", nil, by, e.integer(t.Size, last)))
	if counts.Within(between(0, last)) {
		return result
	}
	return e.blend(e.compare(ir.Le, t.ToUnsigned(), by, e.integer(t.Size, last)), result, e.integer(t.Size, 0))
}

// divide works out a Div or Rem in elements of type t. No active lane divides by zero.
func (e *emitter) divide(d *ir.Decl, t *ir.Type) regs {
	x, y := d.Init.Args[0], d.Init.Args[1]
	constant, natural := y.Op == ir.Const && y.Int64() > 0, e.in(d, x).Lo >= 0 || t.Kind == ir.Unsigned
	powerOfTwo := constant && bits.OnesCount64(y.Bits) == 1
	if t.Size == 8 && !powerOfTwo {
		return e.callPerLane(d)
	}
	a, b := e.get(x, t.Size), e.get(y, t.Size)
	var quotient regs
	switch {
	case powerOfTwo && natural && d.Init.Op == ir.Rem:
		return e.each("suri_vand", nil, a, e.integer(t.Size, y.Int64()-1))
	case powerOfTwo && natural:
		quotient = e.each("suri_vshr_"+t.ToUnsigned().Name, nil, a, regs{ir.Int(ir.I32, int64(bits.TrailingZeros64(y.Bits)))})
	case constant:
		quotient = e.each("suri_vquotient_"+t.Name, nil, a, regs{ir.Cast(t, y)})
	default: // A float64 holds the quotient closely enough that it truncates to the right integer.
		ratio := e.each("suri_vdiv_f64", nil, e.toDouble(t, a), e.toDouble(t, b))
		if e.in(d, x).Within(between(-math.MaxInt32, math.MaxInt32)) {
			quotient = e.pack("suri_vi32_from_f64", ir.VecU32, ratio)
		} else {
			quotient = e.lowBits(ratio)
		}
	}
	if d.Init.Op == ir.Div {
		return quotient
	}
	return e.each("suri_vsub", nil, a, e.combine(ir.Mul, t, quotient, b))
}
