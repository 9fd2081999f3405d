package lanes

import (
	"math/bits"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// An address is base + scale × index, where only the index differs between lanes and fits an int32.
type address struct {
	base  *ir.Expr
	index *gatherIndex
	scale int64
}

// A gatherIndex is factor × atom.
type gatherIndex struct {
	regs regs
	key  indexKey

	// These are set if there is a guess at its stride.
	stride int64
	first  *ir.Expr // its value in lane 0
	strays *ir.Expr // whether an active lane proves the guess wrong
}

type indexKey struct {
	atom   operand
	factor int64
	mask   *ir.Var
	safe   bool
}

// contiguous returns where the elements at pointer begin, if they follow each other.
func (e *emitter) contiguous(pointer *ir.Expr) *ir.Expr {
	start := pointer.Args[0].Plus(pointer.Args[1])
	if shape := e.shapes.Of(start); shape.Varying || shape.Stride != pointer.Type.Elem.Size {
		return nil
	}
	return start
}

// peel returns x as factor × atom + rest, where rest is uniform, if its own operation is of that form.
func (e *emitter) peel(x *ir.Expr) (atom *ir.Expr, factor int64, rest *ir.Expr) {
	if x.Op != ir.Ref || x.Var.Def == nil || len(x.Var.Def.Args) != 2 || x.Var.Def.Op == ir.Call {
		return nil, 0, nil
	}
	op, a, b := x.Var.Def.Op, x.Var.Def.Args[0], x.Var.Def.Args[1]
	if op != ir.Sub && e.shapes.Of(a).Uniform() {
		a, b = b, a
	}
	switch {
	case !e.shapes.Of(b).Uniform():
	case op == ir.Add:
		return a, 1, b
	case op == ir.Sub:
		return a, 1, ir.Negate(b)
	case op == ir.Mul && b.Op == ir.Const && b.Int64() > 0 && b.Int64() < 1<<16:
		return a, b.Int64(), ir.Index(0)
	}
	return nil, 0, nil
}

// split returns the address of pointer, whose base is uniform.
//
// An active lane's address lies in the buffer that base lies in. So the low 32 bits of an index are all
// of it, once the buffer is known to be short enough and the base moves by no more than a small constant.
func (e *emitter) split(pointer *ir.Expr) address {
	atom, factor, rest := pointer.Args[1], int64(1), ir.Index(0)
	best, bestFactor, bestRest, exact := atom, factor, rest, false
	for {
		inner, by, more := e.peel(atom)
		if inner == nil || factor*by >= 1<<16 {
			break
		}
		atom, factor, rest = inner, factor*by, rest.Plus(more.Times(ir.Index(factor)))
		steps := factor / scaleOf(factor)
		fits := apply(ir.Mul, ir.I64, e.everywhere(atom), interval.Point(steps)).Within(between(2*small.Lo, 2*small.Hi))
		if near := rest.Op == ir.Const && rest.Int64() > -1<<20 && rest.Int64() < 1<<20; fits || near && !exact {
			best, bestFactor, bestRest, exact = atom, factor, rest, fits
		}
	}
	scale := scaleOf(bestFactor)
	if !exact {
		e.reach[pointer] = (1<<31 - 1<<21) * scale
	}
	key := indexKey{operandOf(best), bestFactor / scale, e.out.mask.Var, false}
	index := e.indexes.get(key)
	if index == nil {
		index = &gatherIndex{key: key, regs: e.times(e.get(best, 4), key.factor)}
		if guess := e.slopes.of(best); !guess.Varying && e.shapes.Of(best).Varying && (guess.Uniform() || guess.Stride*bestFactor == pointer.Type.Elem.Size) {
			e.testStride(index, guess.Stride*key.factor)
		}
		e.indexes.set(key, index)
	}
	return address{e.scalar("base", pointer.Args[0].Plus(bestRest)), index, scale}
}

// scaleOf returns the largest scale that an instruction takes and that divides factor.
func scaleOf(factor int64) int64 { return 1 << min(3, bits.TrailingZeros64(uint64(factor))) }

func (e *emitter) times(x regs, factor int64) regs {
	if factor == 1 {
		return x
	}
	return e.each("suri_vmul", nil, x, e.integer(4, factor))
}

func (e *emitter) testStride(index *gatherIndex, stride int64) {
	index.first, index.stride = e.op("suri_vlowest", ir.I32, index.regs[0]), stride
	expected := e.splat(ir.VecU32, ir.Cast(ir.U32, index.first))
	if stride != 0 {
		expected = e.each("suri_vadd", nil, expected, e.laneNumbers(4, stride))
	}
	index.strays = e.some(e.each("suri_vunless", nil, e.get(e.out.mask, 4), e.compare(ir.Eq, ir.U32, index.regs, expected)))
}

// guessed returns where the first lane's element is, if the guess at the stride holds.
func (a address) guessed() *ir.Expr {
	return a.base.Plus(ir.Cast(ir.I64, a.index.first).Times(ir.Index(a.scale)))
}

// indices returns the registers of an index, to go with elements of the given size.
func (e *emitter) indices(index regs, size int64) regs {
	if size == 8 {
		return e.halves(index)
	}
	return index
}

// safe returns the index of a, with that of an active lane in all the others. A gather that is made of
// single loads can then do without branches.
func (e *emitter) safe(a address) regs {
	key := a.index.key
	if key.safe = true; e.indexes.get(key) == nil {
		masks := e.get(e.out.mask, 4)
		some, mask := a.index.regs[:1], masks[:1]
		for i := 1; i < len(masks) && e.out.mask != e.alive; i++ {
			some, mask = e.blend(mask, some, a.index.regs[i:i+1]), e.each("suri_veither", nil, mask, masks[i:i+1])
		}
		lane := ir.Index(0)
		if e.out.mask != e.alive {
			lane = ir.Prelude("suri_vfirst", ir.I64, ir.Prelude("suri_vbits_m32", ir.U64, mask[0]))
		}
		e.indexes.set(key, &gatherIndex{regs: e.each("suri_vsafe", nil, a.index.regs, masks, e.each("suri_vpick", nil, some, regs{lane}))})
	}
	return e.indexes.get(key).regs
}

// load returns the elements at pointer.
func (e *emitter) load(pointer *ir.Expr) regs {
	t := pointer.Type.Elem
	register := registerType(t, max(t.Size, 4))
	masks := e.get(e.out.mask, register.Size)
	run := func(start *ir.Expr) (result regs) {
		for i, mask := range masks {
			result = append(result, e.op("suri_vload_"+memoryName(t), register, e.register(start, i, t.Size), mask))
		}
		return result
	}
	switch start := e.contiguous(pointer); {
	case start != nil && e.accesses[pointer].own && t.Size >= 4:
		return e.fetch(register, start)
	case start != nil:
		return run(start)
	case !e.shapes.Of(pointer.Args[0]).Uniform():
		return e.perLane(pointer.Args, t, 1, func(values []*ir.Expr) *ir.Expr { return at(t, values[0], values[1]).Deref() })
	}
	a := e.split(pointer)
	if !a.follows(0) && !a.follows(t.Size) {
		return e.gather(a, t, masks)
	}
	result := e.variables("v", e.get(ir.ZeroOf(t), register.Size))
	e.charge(branchCost)
	e.add(&ir.If{
		Cond: ir.Prelude("suri_unlikely", ir.Bool, a.index.strays),
		Then: e.nested(wrongGuesses, func() { e.set(result, e.gather(a, t, masks)) }),
		Else: e.nested(1, func() {
			if a.follows(0) {
				e.set(result, e.splat(register, at(t, a.guessed(), ir.Index(0)).Deref()))
			} else {
				e.set(result, run(a.guessed()))
			}
		}),
	})
	return e.copies("v", result)
}

// follows reports whether it has been tested that the lanes' addresses are the given bytes apart.
func (a address) follows(bytes int64) bool {
	return a.index.first != nil && a.index.stride*a.scale == bytes
}

// memoryName returns the end of the prelude's names for loading and storing a t.
func memoryName(t *ir.Type) string {
	if t.Size < 4 || t.Kind == ir.Float {
		return t.Name
	}
	return t.ToUnsigned().Name
}

func (e *emitter) gather(a address, t *ir.Type, masks regs) regs {
	base, scale, safe := regs{a.base}, regs{ir.Int(ir.I32, a.scale)}, e.indices(e.safe(a), t.Size)
	if t.Size < 4 {
		return e.each("suri_vcollect_"+t.Name, ir.VecU32, base, safe, scale)
	}
	return e.typed("suri_vgather", registerType(t, t.Size), base, e.indices(a.index.regs, t.Size), safe, scale, masks)
}

// store writes the atom x at pointer. Where lanes share an element, the highest wins.
func (e *emitter) store(pointer, x *ir.Expr) {
	t := pointer.Type.Elem
	masks := e.get(e.out.mask, max(t.Size, 4))
	run := func(start *ir.Expr) {
		for i, value := range e.own(x) {
			e.do("suri_vstore_"+memoryName(t), e.register(start, i, t.Size), value, masks[i])
		}
	}
	oneByOne := func() {
		e.perLane([]*ir.Expr{pointer.Args[0], pointer.Args[1], x}, nil, 1, func(values []*ir.Expr) *ir.Expr {
			e.add(&ir.Assign{Dst: at(t, values[0], values[1]).Deref(), Src: values[2]})
			return nil
		})
	}
	switch start := e.contiguous(pointer); {
	case start != nil && e.accesses[pointer].own && t.Size >= 4:
		for i, value := range e.blend(masks, e.own(x), e.fetch(e.own(x)[0].Type, start)) {
			e.do("suri_vput", e.register(start, i, t.Size), value)
		}
	case start != nil:
		run(start)
	case e.shapes.Of(pointer).Uniform() && e.shapes.Of(x).Uniform():
		e.add(&ir.Assign{Dst: pointer.Deref(), Src: x})
	case !e.shapes.Of(pointer.Args[0]).Uniform():
		oneByOne()
	default:
		a := e.split(pointer)
		scatter := func() {
			if t.Size < 4 {
				oneByOne()
				return
			}
			indices := e.indices(a.index.regs, t.Size)
			for i, value := range e.own(x) {
				e.do("suri_vscatter_"+memoryName(t), a.base, indices[i], ir.Int(ir.I32, a.scale), value, masks[i])
			}
		}
		if !a.follows(t.Size) {
			scatter()
			return
		}
		e.charge(branchCost)
		e.add(&ir.If{Cond: ir.Prelude("suri_unlikely", ir.Bool, a.index.strays), Then: e.nested(wrongGuesses, scatter), Else: e.nested(1, func() { run(a.guessed()) })})
	}
}
