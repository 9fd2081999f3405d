package lanes

import (
	"math"
	"math/bits"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// A value is one leaf of a Go value: an atom, or a pointer to a place.
type value struct {
	atom *ir.Expr
	to   *place
}

// A leaf is a number, a bool or a pointer in an aggregate.
type leaf struct {
	offset int64
	typ    *ir.Type
}

// leaves returns those of a t at the given offset, in order.
func leaves(t *ir.Type, offset int64) (list []leaf) {
	switch {
	case t.Size == 0:
	case t.Kind == ir.Array:
		for i := range t.Len {
			list = append(list, leaves(t.Elem, offset+i*t.Elem.Size)...)
		}
	case t.Fields != nil:
		for _, field := range t.Fields {
			list = append(list, leaves(field.Type, offset+field.Offset)...)
		}
	default:
		list = []leaf{{offset, t}}
	}
	return list
}

// part returns the leaf of the aggregate e that lies at offset.
func part(e *ir.Expr, offset int64) *ir.Expr {
	if t := e.Type; t.Kind == ir.Array {
		return part(e.At(ir.Index(offset/t.Elem.Size)), offset%t.Elem.Size)
	}
	for i, field := range e.Type.Fields {
		if offset < field.Offset+field.Type.Size {
			return part(e.Member(i), offset-field.Offset)
		}
	}
	return e
}

// An operation identifies a computation on atoms.
type operation struct {
	op        ir.Op
	typ, name string
	operands  [3]operand
	epoch     int
}

// An operand identifies an atom.
type operand struct {
	v    *ir.Var
	bits uint64
	typ  *ir.Type
	name string
}

func operandOf(atom *ir.Expr) operand { return operand{atom.Var, atom.Bits, atom.Type, atom.Name} }

func operationOf(e *ir.Expr) operation {
	key := operation{op: e.Op, typ: e.Type.Name, name: e.Name}
	for i, arg := range e.Args {
		key.operands[i] = operandOf(arg)
	}
	return key
}

func (f *flattener) define(name string, init *ir.Expr) *ir.Expr {
	v := &ir.Var{Name: name, Type: init.Type, Def: init}
	f.emit(&ir.Decl{Var: v, Init: init})
	return v.Expr()
}

// name returns an atom with the value of e, which is made of atoms.
func (f *flattener) name(e *ir.Expr) *ir.Expr {
	if len(e.Args) == 0 {
		return e
	}
	flat := *e
	flat.Args = make([]*ir.Expr, len(e.Args))
	for i, arg := range e.Args {
		flat.Args[i] = f.name(arg)
	}
	key := operationOf(&flat)
	if f.known.get(key) == nil {
		f.known.set(key, f.define("t", &flat))
	}
	return f.known.get(key)
}

// atom returns the value of e, which is a number or a bool. A pointer gives its address.
func (f *flattener) atom(e *ir.Expr) *ir.Expr { return f.number(f.values(e)[0]) }

func (f *flattener) number(v value) *ir.Expr {
	if v.to != nil {
		return f.address(*v.to)
	}
	return v.atom
}

// values returns the leaves of e.
func (f *flattener) values(e *ir.Expr) (list []value) {
	if e.Type.Size > maxObject {
		refuse(f.pos, "needs a value of more than %d bytes for each round", maxObject)
	}
	switch e.Op {
	case ir.Zero:
		for _, l := range leaves(e.Type, 0) {
			list = append(list, valueOf(ir.ZeroOf(stored(l.typ)), l.typ))
		}
		return list
	case ir.Compose:
		for _, arg := range e.Args {
			list = append(list, f.values(arg)...)
		}
		return list
	case ir.Ref, ir.Member, ir.Element, ir.Deref:
		return f.read(f.place(e), e.Type)
	case ir.Addr:
		return []value{{to: new(f.place(e.Args[0]))}}
	case ir.Offset:
		return []value{{to: new(f.index(f.pointer(e.Args[0]), e.Args[1], e.Type.Elem))}}
	case ir.Const:
		return []value{{atom: e}}
	default:
		if e.Op == ir.Convert && e.Type.Kind == ir.Pointer {
			return f.values(e.Args[0])
		}
		return []value{valueOf(f.operate(e), e.Type)}
	}
}

// stored returns the type of the atom for a leaf of type t.
func stored(t *ir.Type) *ir.Type {
	if t.Kind == ir.Pointer {
		return ir.I64
	}
	return t
}

func valueOf(atom *ir.Expr, t *ir.Type) value {
	if t.Kind == ir.Pointer {
		return value{to: &place{base: atom, offset: ir.Index(0)}}
	}
	return value{atom: atom}
}

func (f *flattener) operate(e *ir.Expr) *ir.Expr {
	switch {
	case len(e.Args) == 0:
		return f.capture(e)
	case e.Name == addressOf && f.pointer(e.Args[0]).object != nil:
		return ir.Index(1) // it is only ever tested against nil
	case e.Name == addressOf:
		return f.atom(e.Args[0])
	case e.Op == ir.Call && (!e.Type.IsScalar() || slices.ContainsFunc(e.Args, func(e *ir.Expr) bool { return !e.Type.IsScalar() })):
		refuse(f.pos, "holds something that lanes cannot do")
	}
	flat := *e
	flat.Args = make([]*ir.Expr, len(e.Args))
	for i, arg := range e.Args {
		flat.Args[i] = f.atom(arg)
	}
	switch a := flat.Args; e.Op {
	case ir.Not, ir.Neg:
		return f.name(ir.Negate(a[0]))
	case ir.Convert:
		return f.name(ir.Cast(e.Type, a[0]))
	case ir.Call:
		return f.call(&flat)
	default:
		return f.name(cheaper(e.Op, a[0], a[1]))
	}
}

// cheaper returns a op b, for atoms, without a division where a power of two allows that.
func cheaper(op ir.Op, a, b *ir.Expr) *ir.Expr {
	if op == ir.Div && b.Op == ir.Const && b.Type.Kind == ir.Float {
		if fraction, exponent := math.Frexp(b.Float64()); fraction == 0.5 && max(exponent, -exponent) < 100 {
			return a.Times(ir.Real(b.Type, 1/b.Float64()))
		}
	}
	if op == ir.Eq && b.Is(0) && a.Op == ir.Ref && a.Var.Def != nil && a.Var.Def.Op == ir.Rem {
		if x, by := a.Var.Def.Args[0], a.Var.Def.Args[1]; by.Op == ir.Const && by.Int64() > 0 && bits.OnesCount64(by.Bits) == 1 {
			a = ir.Binary(ir.And, x, ir.Int(by.Type, by.Int64()-1))
		}
	}
	return ir.Binary(op, a, b)
}

// call returns the result of a function of atoms.
func (f *flattener) call(e *ir.Expr) *ir.Expr {
	if outer := f.outside(e); outer != nil && (e.Helper != nil || scalarCost(e) >= libraryCost) {
		return f.capture(outer)
	}
	if e.Helper == nil {
		return f.name(e)
	}
	key := operationOf(e)
	if f.known.get(key) == nil {
		for i, param := range e.Helper.Params {
			f.declare(param, []value{{atom: e.Args[i]}})
		}
		pos, body := f.pos, e.Helper.Body
		f.helpers++
		f.stmts(body)
		f.helpers, f.pos = f.helpers-1, pos
		f.known.set(key, f.atom(ir.Declares(body[len(body)-1]).Expr()))
	}
	return f.known.get(key)
}

// outside returns e as it can be worked out before the loop, or nil.
func (f *flattener) outside(e *ir.Expr) *ir.Expr {
	fixed := true
	e = e.Expanded().Rewrite(func(e *ir.Expr) *ir.Expr {
		if i := slices.Index(f.params, e.Var); i >= 0 {
			return f.args[i]
		}
		fixed = fixed && e.Op != ir.Ref && e.Op != ir.Deref
		return nil
	})
	if !fixed {
		return nil
	}
	return e
}

const addressOf = "suri_address"

// capture returns a parameter that has the value of the leaf e outside the loop.
func (f *flattener) capture(e *ir.Expr) *ir.Expr {
	if e.Op == ir.Const {
		return e
	}
	name := nameOf(e)
	if e.Type.Kind == ir.Pointer {
		e = ir.Prelude(addressOf, ir.I64, e)
	}
	i := slices.IndexFunc(f.args, func(arg *ir.Expr) bool { return ir.Equal(arg, e) })
	if i < 0 {
		i = len(f.args)
		f.args = append(f.args, e)
		f.params = append(f.params, &ir.Var{Name: name, Type: e.Type, NonNegative: e.Type.Kind == ir.Signed && e.NonNegative()})
	}
	return f.params[i].Expr()
}

// nameOf returns a name for a parameter with the value e, for those who read the C.
func nameOf(e *ir.Expr) string {
	switch {
	case e.Op == ir.Ref:
		return e.Var.Name
	case e.Op == ir.Member && e.Args[0].Type.Kind != ir.Slice:
		return e.Args[0].Type.Fields[e.Field].Name
	case e.Op == ir.Member && e.Field != ir.SliceData:
		return nameOf(e.Args[0]) + "_" + e.Args[0].Type.Fields[e.Field].Name
	case len(e.Args) > 0:
		return nameOf(e.Args[0])
	}
	return "n"
}
