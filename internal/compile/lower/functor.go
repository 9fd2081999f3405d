package lower

import (
	"go/types"
	"slices"
)

// A type parameter may stand for a struct that holds slices: a functor, such as an equation of state
// with its table. The host then names the struct's twin in its place.

// Replaceable reports whether the host twin of the generic struct t can take a twin for its type
// parameter i. Its fields must hold that as it is, and nothing else may need its constraint.
func Replaceable(t *types.Named, i int) bool {
	params := t.Origin().TypeParams()
	p, held := params.At(i), false
	fields, _ := t.Origin().Underlying().(*types.Struct)
	for f := range fields.Fields() {
		if Mentions(f.Type(), p) {
			if held = true; !isTypeParameter(f.Type()) {
				return false
			}
		}
	}
	for other := range params.TypeParams() {
		held = held && (other == p || !Mentions(other.Constraint(), p))
	}
	return held
}

// Mentions reports whether p is written anywhere in t.
func Mentions(t types.Type, p *types.TypeParam) bool {
	var parts []types.Type
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return t == p
	case *types.Named:
		parts = slices.Collect(t.TypeArgs().Types())
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Struct:
		for f := range t.Fields() {
			parts = append(parts, f.Type())
		}
	case *types.Interface:
		parts = slices.Collect(t.EmbeddedTypes())
		for m := range t.ExplicitMethods() {
			for _, v := range slices.AppendSeq(slices.Collect(m.Signature().Params().Variables()), m.Signature().Results().Variables()) {
				parts = append(parts, v.Type())
			}
		}
	case *types.Union:
		for term := range t.Terms() {
			parts = append(parts, term.Type())
		}
	}
	return slices.ContainsFunc(parts, func(part types.Type) bool { return Mentions(part, p) })
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// checkFunctors returns why the twin of t cannot have the field f, which holds slices, or "".
func (l *lowerer) checkFunctors(t *types.Named, f *types.Var) string {
	for i := range t.TypeArgs().Len() {
		p, arg := t.Origin().TypeParams().At(i), l.frame.substitute(t.TypeArgs().At(i))
		switch form, _ := l.translate(arg, nil); {
		case !Mentions(f.Type(), p) || !form.HasPointers():
		case !isStruct(arg):
			return onlyStructs + "make field " + f.Name() + " a slice of one"
		case !Replaceable(t, i):
			return "its type parameter " + p.Obj().Name() + " holds slices, so it can only be the whole type of fields; pass the value as an argument of its own"
		}
	}
	return ""
}

const onlyStructs = "a type parameter can stand only for plain data or a struct; "
