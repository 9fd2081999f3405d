package lanes

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// regs holds a value for all lanes, lowest first: in one register for each pack if its elements have
// 4 bytes, and in two if they have 8. As an operand, a single expression stands for all registers.
type regs []*ir.Expr

// A form names an atom in elements of some size. With 4 bytes, a smaller integer is extended and a
// 64-bit one is cut short. A bool is a mask for elements of that size.
type form struct {
	operand
	size int64
}

// registerType returns the register that holds a t in elements of the given size.
func registerType(t *ir.Type, size int64) *ir.Type {
	switch t.Kind {
	case ir.BoolKind:
		return map[int64]*ir.Type{4: ir.Mask32, 8: ir.Mask64}[size]
	case ir.Float:
		return map[int64]*ir.Type{4: ir.VecF32, 8: ir.VecF64}[size]
	default:
		return map[int64]*ir.Type{4: ir.VecU32, 8: ir.VecU64}[size]
	}
}

// suffix returns the end of the prelude's names for operations on the register t.
func suffix(t *ir.Type) string { return "_" + t.Name[1:] }

func (e *emitter) registers(size int64) int { return e.packs * int(size) / 4 }

// perRegister returns the number of elements of the given size in a register.
func (e *emitter) perRegister(size int64) *ir.Expr {
	return ir.Binary(ir.Div, laneCount, ir.Index(int64(e.registers(size))))
}

// scalar declares a variable that is not in a vector.
func (e *emitter) scalar(name string, init *ir.Expr) *ir.Expr {
	v := &ir.Var{Name: name, Type: init.Type}
	e.add(&ir.Decl{Var: v, Init: init})
	return v.Expr()
}

// op writes an operation of the prelude.
func (e *emitter) op(name string, t *ir.Type, args ...*ir.Expr) *ir.Expr {
	e.chargeLevels(costOf(name))
	return e.scalar("v", ir.Prelude(name, t, args...))
}

// each applies an operation of the prelude register by register. If t is nil, it is the type of the first operand.
func (e *emitter) each(name string, t *ir.Type, operands ...regs) (result regs) {
	if t == nil {
		t = operands[0][0].Type
	}
	n := len(slices.MaxFunc(operands, func(a, b regs) int { return len(a) - len(b) }))
	var last []*ir.Expr
	for i := range n {
		args := make([]*ir.Expr, len(operands))
		for k, operand := range operands {
			args[k] = operand[min(i, len(operand)-1)]
		}
		if slices.Equal(args, last) {
			result = append(result, result[i-1])
		} else {
			result, last = append(result, e.op(name, t, args...)), args
		}
	}
	return result
}

// typed is each for an operation that has a name for each type of result.
func (e *emitter) typed(name string, t *ir.Type, operands ...regs) regs {
	return e.each(name+suffix(t), t, operands...)
}

// as returns registers of type t with the bits of x.
func (e *emitter) as(t *ir.Type, x regs) regs { return e.typed("suri_vas", t, x) }

// splat returns the scalar x in every element of registers of type t.
func (e *emitter) splat(t *ir.Type, x *ir.Expr) regs {
	return slices.Repeat(e.typed("suri_vsplat", t, regs{x}), e.registers(t.Size))
}

// integer returns a constant for integer elements of the given size.
func (e *emitter) integer(size, value int64) regs {
	return e.get(ir.Int(map[int64]*ir.Type{4: ir.U32, 8: ir.U64}[size], value), size)
}

// laneNumbers returns stride times the number of each lane.
func (e *emitter) laneNumbers(size, stride int64) regs {
	key := form{operand{v: e.lane, bits: uint64(stride)}, size}
	if e.forms[key] == nil {
		e.within(e.prologue, func() {
			t := registerType(ir.I64, size)
			for i := range e.registers(size) {
				e.forms[key] = append(e.forms[key], e.op("suri_vcount"+suffix(t), t, ir.Index(int64(i)), ir.Index(stride)))
			}
		})
	}
	return e.forms[key]
}

// variables declares Mutable registers.
func (e *emitter) variables(name string, init regs) (list regs) {
	for _, x := range init {
		v := &ir.Var{Name: name, Type: x.Type, Mutable: true}
		e.add(&ir.Decl{Var: v, Init: x})
		list = append(list, v.Expr())
	}
	return list
}

// copies returns the values that Mutable registers have now.
func (e *emitter) copies(name string, from regs) (list regs) {
	for _, x := range from {
		list = append(list, e.scalar(name, x))
	}
	return list
}

func (e *emitter) set(dst, src regs) {
	for i := range dst {
		e.add(&ir.Assign{Dst: dst[i], Src: src[i]})
	}
}

// keep notes that the variable v has been worked out in x.
func (e *emitter) keep(v *ir.Var, size int64, x regs) {
	e.forms[form{operandOf(v.Expr()), size}] = x
	e.natives[v] = size == 4
}

// get returns an atom in elements of the given size.
func (e *emitter) get(x *ir.Expr, size int64) regs {
	key := form{operandOf(x), size}
	if e.forms[key] == nil {
		home := e.slots[x.Var]
		if home == nil {
			home = e.prologue
		}
		e.within(home, func() { e.forms[key] = e.compute(x, size) })
	}
	return e.forms[key]
}

// own returns an atom in elements of the size of its type.
func (e *emitter) own(x *ir.Expr) regs { return e.get(x, max(x.Type.Size, 4)) }

// sizeOf returns the size of element in which the variable x is kept, if it is Mutable.
func (e *emitter) sizeOf(x *ir.Expr) int64 {
	switch {
	case x.Type == ir.Bool:
		return e.maskSize
	case x.Type.IsInteger() && e.everywhere(x).Within(int32s):
		return 4
	}
	return max(x.Type.Size, 4)
}

func (e *emitter) compute(x *ir.Expr, size int64) regs {
	t := registerType(x.Type, size)
	if shape := e.shapes.Of(x); !shape.Varying {
		if x.Type.IsInteger() {
			x = ir.Cast(map[int64]*ir.Type{4: ir.U32, 8: ir.U64}[size], x)
		}
		if shape.Uniform() {
			return e.splat(t, x)
		}
		return e.each("suri_vadd", t, e.splat(t, x), e.laneNumbers(size, shape.Stride))
	}
	switch d := e.decls[x.Var]; {
	case x.Type == ir.Bool && e.native(x) == (size == 4):
		return e.truth(d)
	case x.Type == ir.Bool:
		return e.resizeMask(e.get(x, 12-size))
	case x.Type.Kind == ir.Float:
		return e.float(d)
	case size == 4 && !e.native(x):
		return e.pack("suri_vpack", ir.VecU32, e.get(x, 8))
	case size == 8 && e.native(x) && e.everywhere(x).Within(uint32s):
		return e.unpack("suri_vextend_u32", ir.VecU64, e.get(x, 4))
	case size == 8 && e.native(x) && e.everywhere(x).Within(int32s):
		return e.unpack("suri_vextend_i32", ir.VecU64, e.get(x, 4))
	default:
		return e.integral(d, size)
	}
}

// native reports whether the varying integer or bool x is worked out in elements of 4 bytes.
func (e *emitter) native(x *ir.Expr) bool {
	known, ok := e.natives[x.Var]
	if !ok {
		known = e.narrows(e.decls[x.Var])
		e.natives[x.Var] = known
	}
	return known
}

// pack joins each two registers into one, by the named operation.
func (e *emitter) pack(name string, t *ir.Type, x regs) (result regs) {
	for pair := range slices.Chunk(x, 2) {
		result = append(result, e.op(name, t, pair...))
	}
	return result
}

// unpack makes two registers of each, by an operation that widens the lower half of one.
func (e *emitter) unpack(name string, t *ir.Type, x regs) regs { return e.each(name, t, e.halves(x)) }

// halves returns registers whose lower halves are the halves of x.
func (e *emitter) halves(x regs) (result regs) {
	name := "suri_vupper"
	if x[0].Type == ir.Mask32 {
		name = "suri_vupper_mask"
	}
	for i, upper := range e.each(name, nil, x) {
		result = append(result, x[i], upper)
	}
	return result
}

func (e *emitter) resizeMask(mask regs) regs {
	if mask[0].Type == ir.Mask32 {
		return e.unpack("suri_vextend_mask", ir.Mask64, mask)
	}
	return e.pack("suri_vpack_masks", ir.Mask32, mask)
}

// maskOf returns an atom that stands for the given masks.
func (e *emitter) maskOf(size int64, masks regs) *ir.Expr {
	v := &ir.Var{Name: maskName, Type: ir.Bool}
	e.keep(v, size, masks)
	e.slots[v] = e.open()
	return v.Expr()
}

// maskName names the variables of maskOf, which the round does not declare. No Go variable has it.
const maskName = "(mask)"

// below returns an atom that holds in the first n lanes.
func (e *emitter) below(n *ir.Expr) *ir.Expr {
	size := e.maskSize
	t := map[int64]*ir.Type{4: ir.I32, 8: ir.I64}[size]
	return e.maskOf(size, e.compare(ir.Lt, t, e.laneNumbers(size, 1), e.splat(registerType(t, size), ir.Cast(t.ToUnsigned(), n))))
}

// any returns whether the atom mask holds in some lane.
func (e *emitter) any(mask *ir.Expr) *ir.Expr { return e.some(e.get(mask, e.maskSize)) }

func (e *emitter) some(masks regs) *ir.Expr {
	all := masks[0]
	for _, m := range masks[1:] {
		all = e.op("suri_veither", m.Type, all, m)
	}
	return e.op("suri_vany"+suffix(all.Type), ir.Bool, all)
}

// bits returns a U64 with a bit for each lane of masks.
func (e *emitter) bits(masks regs) *ir.Expr {
	all := ir.Int(ir.U64, 0)
	for i, m := range masks {
		shift := ir.Cast(ir.U64, ir.Index(int64(i)).Times(e.perRegister(m.Type.Size)))
		all = ir.Binary(ir.Or, all, ir.Binary(ir.Shl, e.op("suri_vbits"+suffix(m.Type), ir.U64, m), shift))
	}
	return e.scalar("bits", all)
}

// active returns masks without the lanes that are not.
func (e *emitter) active(masks regs) regs {
	return e.each("suri_vboth", nil, masks, e.get(e.out.mask, masks[0].Type.Size))
}

// blend returns a where masks hold, and b elsewhere.
func (e *emitter) blend(masks, a, b regs) regs {
	if t := a[0].Type; t.Kind == ir.BoolKind {
		return e.each("suri_veither", t, e.each("suri_vboth", t, a, masks), e.each("suri_vunless", t, b, masks))
	}
	return e.typed("suri_vblend", a[0].Type, masks, a, b)
}
