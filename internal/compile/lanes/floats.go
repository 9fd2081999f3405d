package lanes

import (
	"math"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// instructions lists the functions of C's library that a vector has an instruction for.
var instructions = map[string]string{
	"sqrt": "suri_vsqrt", "floor": "suri_vfloor", "ceil": "suri_vceil", "trunc": "suri_vtrunc", "rint": "suri_vrint", "fma": "suri_vfma",
}

// float works out the float that d declares.
func (e *emitter) float(d *ir.Decl) regs {
	x := d.Init
	t, first, last := registerType(x.Type, x.Type.Size), x.Args[0], x.Args[len(x.Args)-1]
	switch x.Op {
	case ir.Convert:
		return e.toFloat(d)
	case ir.Neg:
		return e.each("suri_vneg", t, e.own(first))
	case ir.Div:
		return e.typed("suri_vdiv", t, e.own(first), e.own(last))
	case ir.Call:
		return e.function(d)
	case ir.Min, ir.Max:
		if first.Op == ir.Const {
			first, last = last, first
		}
		if last.Op == ir.Const && last.Float64() != 0 && !math.IsNaN(last.Float64()) { // a NaN comes through as the second operand
			return e.typed(map[ir.Op]string{ir.Min: "suri_vlesser", ir.Max: "suri_vgreater"}[x.Op], t, e.own(last), e.own(first))
		}
	default:
	}
	return e.combine(x.Op, x.Type, e.own(first), e.own(last))
}

// extremum returns Go's min or max. Where the operands are zeros or one is a NaN, taking the lesser in
// each order gives both of them, and their bits together are the answer.
func (e *emitter) extremum(op ir.Op, a, b regs) regs {
	t := a[0].Type
	if op == ir.Max {
		return e.each("suri_vneg", t, e.extremum(ir.Min, e.each("suri_vneg", t, a), e.each("suri_vneg", t, b)))
	}
	return e.bitwise("suri_vor", e.typed("suri_vlesser", t, a, b), e.typed("suri_vlesser", t, b, a))
}

// bitwise applies an operation on integers to the bits of floats.
func (e *emitter) bitwise(name string, a, b regs) regs {
	bits := registerType(ir.U64, a[0].Type.Size)
	return e.as(a[0].Type, e.each(name, bits, e.as(bits, a), e.as(bits, b)))
}

func (e *emitter) function(d *ir.Decl) regs {
	x := d.Init
	t, name := registerType(x.Type, x.Type.Size), x.Name
	if x.Type == ir.F32 {
		name = strings.TrimSuffix(name, "f")
	}
	sign := func(x regs) regs { return e.bitwise("suri_vand", x, e.integer(t.Size, -1<<(t.Bits()-1))) }
	magnitude := func(x regs) regs { return e.bitwise("suri_vand", x, e.integer(t.Size, 1<<(t.Bits()-1)-1)) }
	switch first := x.Args[0]; {
	case isChoice(x):
		return e.choice(x, t.Size)
	case name == "suri_from_bits_"+x.Type.Name:
		return e.as(t, e.own(first))
	case name == "fabs":
		return magnitude(e.own(first))
	case name == "copysign":
		return e.bitwise("suri_vor", magnitude(e.own(first)), sign(e.own(x.Args[1])))
	case name == "round":
		almostHalf := math.Nextafter(0.5, 0)
		if x.Type == ir.F32 {
			almostHalf = float64(math.Nextafter32(0.5, 0))
		}
		half := e.bitwise("suri_vor", e.own(ir.Real(x.Type, almostHalf)), sign(e.own(first)))
		return e.typed("suri_vtrunc", t, e.each("suri_vadd", t, e.own(first), half))
	case instructions[name] != "":
		operands := make([]regs, len(x.Args))
		for i, arg := range x.Args {
			operands[i] = e.own(arg)
		}
		return e.typed(instructions[name], t, operands...)
	}
	return e.callPerLane(d)
}

func (e *emitter) double(x float64) regs { return e.own(ir.Real(ir.F64, x)) }

// toFloat works out a conversion to a float.
func (e *emitter) toFloat(d *ir.Decl) regs {
	x, to := d.Init.Args[0], d.Init.Type
	var exact regs
	switch values := e.in(d, x); {
	case x.Type == ir.F32:
		return e.unpack("suri_vf64_from_f32", ir.VecF64, e.own(x))
	case x.Type == ir.F64:
		exact = e.own(x)
	case x.Type == ir.U64 && values.Lo < 0 && to == ir.F32, !values.Within(between(-1<<53, 1<<53)) && to == ir.F32:
		return e.callPerLane(d) // by way of a float64, it would be rounded twice
	case x.Type == ir.U64 && values.Lo < 0:
		return e.each("suri_vf64_from_u64", ir.VecF64, e.own(x))
	case values.Within(int32s) && to == ir.F32:
		return e.each("suri_vf32_from_i32", ir.VecF32, e.get(x, 4))
	case values.Within(int32s):
		exact = e.toDouble(ir.I32, e.get(x, 4))
	case values.Within(uint32s) && to == ir.F32:
		return e.each("suri_vf32_from_u32", ir.VecF32, e.get(x, 4))
	default:
		exact = e.each("suri_vf64_from_i64", ir.VecF64, e.get(x, 8))
	}
	if to == ir.F64 {
		return exact
	}
	return e.pack("suri_vf32_from_f64", ir.VecF32, exact)
}

// toDouble converts elements of the 32-bit integer type t.
func (e *emitter) toDouble(t *ir.Type, x regs) regs {
	if t.Kind == ir.Signed {
		return e.unpack("suri_vf64_from_i32", ir.VecF64, x)
	}
	return e.each("suri_vadd", nil, e.toDouble(ir.I32, e.each("suri_vxor", nil, x, e.integer(4, 1<<31))), e.double(1<<31))
}

// lowBits returns the low 32 bits of the integer parts of float64s, which are less than 2⁵¹ in size.
func (e *emitter) lowBits(x regs) regs {
	shifted := e.each("suri_vadd", nil, e.typed("suri_vtrunc", ir.VecF64, x), e.double(3<<51))
	return e.pack("suri_vpack", ir.VecU32, e.as(ir.VecU64, shifted))
}

// truncate works out a conversion of a float to an integer, in elements of the given size.
func (e *emitter) truncate(d *ir.Decl, size int64) regs {
	from, to := d.Init.Args[0].Type, d.Init.Type
	x := e.own(d.Init.Args[0])
	if from == ir.F32 && size == 4 && to != ir.U32 {
		return e.each("suri_vi32_from_f32", ir.VecU32, x)
	}
	if from == ir.F32 {
		x = e.unpack("suri_vf64_from_f32", ir.VecF64, x)
	}
	switch {
	case to == ir.U32:
		return e.lowBits(x)
	case size == 4:
		return e.pack("suri_vi32_from_f64", ir.VecU32, x)
	}
	return e.each("suri_v"+to.Name+"_from_f64", ir.VecU64, x)
}
