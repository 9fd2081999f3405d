package apilist

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// text spells a type without the names of parameters, which may change, and lists the hidden types in it.
func (l *lister) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return l.named(t)
	case *types.Pointer:
		return "*" + l.text(t.Elem())
	case *types.Slice:
		return "[]" + l.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.text(t.Elem()))
	case *types.Map:
		return "map[" + l.text(t.Key()) + "]" + l.text(t.Elem())
	case *types.Chan:
		l.text(t.Elem())
	case *types.Signature:
		return l.signature(t)
	}
	return types.TypeString(t, (*types.Package).Name)
}

func (l *lister) named(t *types.Named) string {
	o := t.Origin().Obj()
	if o.Pkg() == nil { // such as error
		return o.Name()
	}
	if !o.Exported() || strings.Contains(o.Pkg().Path(), "/internal/") {
		if _, opaque := t.Underlying().(*types.Struct); opaque && !o.Exported() && isBare(t) {
			return "unexported" // as in type Option func(*config): nothing can be done with it
		}
		l.typeName(o)
	}
	text := o.Pkg().Name() + "." + o.Name()
	if t.TypeArgs().Len() > 0 {
		text += "[" + l.join(slices.Collect(t.TypeArgs().Types())) + "]"
	}
	return text
}

// isBare reports whether a struct has no exported fields or methods.
func isBare(t *types.Named) bool {
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m.Obj().Exported() {
			return false
		}
	}
	s, _ := t.Underlying().(*types.Struct)
	return !slices.ContainsFunc(slices.Collect(s.Fields()), (*types.Var).Exported)
}

func (l *lister) signature(s *types.Signature) string {
	list := func(tuple *types.Tuple) (all []types.Type) {
		for v := range tuple.Variables() {
			all = append(all, v.Type())
		}
		return all
	}
	text := "func" + l.typeParams(s.TypeParams()) + "(" + l.join(list(s.Params()))
	if s.Variadic() {
		text += "..."
	}
	switch results := l.join(list(s.Results())); s.Results().Len() {
	case 0:
		return text + ")"
	case 1:
		return text + ") " + results
	default:
		return text + ") (" + results + ")"
	}
}

func (l *lister) typeParams(params *types.TypeParamList) string {
	var texts []string
	for p := range params.TypeParams() {
		texts = append(texts, p.Obj().Name()+" "+l.text(p.Constraint()))
	}
	if texts == nil {
		return ""
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

func (l *lister) join(all []types.Type) string {
	texts := make([]string, len(all))
	for i, t := range all {
		texts[i] = l.text(t)
	}
	return strings.Join(texts, ", ")
}
