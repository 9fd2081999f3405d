package analysis

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// A value is an expression without local variables, which therefore stands for the same number
// wherever it is known. Two that are worked out alike are one pointer. What is loaded, or comes from
// several assignments, is a leaf of its own.
type value = *ir.Expr

type valueKey struct {
	op             ir.Op
	typeName, name string
	bits           uint64
	v              *ir.Var
	field          int
	args           [2]value
}

// intern returns the one value that is e with these arguments.
func (w *walker) intern(e *ir.Expr, args ...value) value {
	v := *e
	if v.Args = args; len(args) > 2 {
		return &v
	}
	key := valueKey{op: e.Op, typeName: e.Type.Name, name: e.Name, bits: e.Bits, v: e.Var, field: e.Field}
	if copy(key.args[:], args); w.values[key] == nil {
		w.values[key] = &v
	}
	return w.values[key]
}

func (w *walker) binary(op ir.Op, a, b value) value {
	return w.intern(&ir.Expr{Op: op, Type: a.Type}, a, b)
}

// leaf returns a new value, of which at most a bound is known.
func (w *walker) leaf(t *ir.Type, b *Bound) value {
	v := (&ir.Var{Type: t}).Expr()
	if b != nil {
		w.leaves[v] = b
	}
	return v
}

// value returns the value that e has here.
func (r *Ranges) value(e *ir.Expr) value {
	switch {
	case e.Op == ir.Deref || e.Op == ir.Ref && r.addressed[e.Var] && e.Var.Mutable:
		return r.leaf(e.Type, nil)
	case e.Op == ir.Ref && r.mutable[e.Var] != nil:
		return r.mutable[e.Var]
	case e.Op == ir.Ref && r.immutable[e.Var] != nil:
		return r.immutable[e.Var]
	}
	args := make([]value, len(e.Args))
	for i, arg := range e.Args {
		args[i] = r.value(arg)
	}
	switch {
	case e.Op == ir.Member && args[0].Op == ir.Compose:
		return args[0].Args[e.Field]
	case e.Op == ir.Convert && e.Type.Size == 8 && e.Type.IsInteger() && args[0].Op == ir.Convert && args[0].Type.IsInteger() &&
		args[0].Type.Size == 8 && args[0].Args[0].Type == e.Type:
		return args[0].Args[0]
	}
	return r.intern(e, args...)
}

// assign notes that the place dst now holds v.
func (r *Ranges) assign(dst *ir.Expr, v value) {
	switch dst.Op {
	case ir.Ref:
		r.mutable[dst.Var] = v
	case ir.Member:
		whole := dst.Args[0]
		parts := make([]value, len(whole.Type.Fields))
		for i := range parts {
			parts[i] = r.value(whole.Member(i))
		}
		parts[dst.Field] = v
		r.assign(whole, r.intern(&ir.Expr{Op: ir.Compose, Type: whole.Type}, parts...))
	case ir.Element:
		r.assign(dst.Args[0], r.leaf(dst.Args[0].Type, nil))
	default:
	}
}

// choices returns the values among which v is, if it is a part of a table or a literal.
func (r *Ranges) choices(v value) (list []value) {
	const most = 1 << 12
	switch {
	case v.Op == ir.Compose || v.Op == ir.Zero:
		return []value{v}
	case v.Op == ir.Ref && v.Var.Space == ir.Table:
		return []value{v.Var.Def} // made of constants, which need no interning to be bounded
	case v.Op == ir.Member || v.Op == ir.Element:
		for _, whole := range r.choices(v.Args[0]) {
			switch {
			case whole.Op == ir.Zero:
				list = append(list, ir.ZeroOf(v.Type))
			case whole.Op != ir.Compose || len(list)+len(whole.Args) > most:
				return nil
			case v.Op == ir.Member:
				list = append(list, whole.Args[v.Field])
			case v.Args[1].Op == ir.Const && v.Args[1].Bits < uint64(len(whole.Args)):
				list = append(list, whole.Args[v.Args[1].Bits])
			default:
				list = slices.Concat(list, whole.Args)
			}
		}
	}
	return list
}
