package apilist

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// Of returns the sorted facts about the packages. An internal type is listed too if an exported
// name leads to it, since a program can then use its fields and methods.
func Of(packages []*types.Package) []string {
	l := lister{seen: map[*types.TypeName]bool{}}
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				l.object(object)
			}
		}
	}
	slices.Sort(l.facts)
	return slices.Compact(l.facts)
}

type lister struct {
	facts []string
	seen  map[*types.TypeName]bool
}

func (l *lister) add(object types.Object, format string, args ...any) {
	l.facts = append(l.facts, object.Pkg().Path()+"."+object.Name()+": "+fmt.Sprintf(format, args...))
}

func (l *lister) object(object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		l.add(o, "const %s = %s", l.text(o.Type()), o.Val().ExactString())
	case *types.Var:
		l.add(o, "var %s", l.text(o.Type()))
	case *types.Func:
		l.add(o, "%s", l.text(o.Type()))
	case *types.TypeName:
		l.typeName(o)
	}
}

func (l *lister) typeName(o *types.TypeName) {
	if l.seen[o] {
		return
	}
	l.seen[o] = true
	named, ok := o.Type().(*types.Named)
	if !ok {
		l.add(o, "alias of %s", l.text(types.Unalias(o.Type())))
		return
	}
	l.add(o, "type%s %s", l.typeParams(named.TypeParams()), l.kind(named))
	if s, ok := named.Underlying().(*types.Struct); ok {
		if types.Comparable(named) && !usedByPointer(named) {
			l.add(o, "comparable")
		}
		l.fields(o, s)
	}
	for _, receiver := range []types.Type{named, types.NewPointer(named)} {
		for m := range types.NewMethodSet(receiver).Methods() {
			if m.Obj().Exported() {
				l.method(o, receiver, m)
			}
		}
	}
}

// usedByPointer reports whether only *T has methods. Nobody compares the values of such a type.
func usedByPointer(named *types.Named) bool {
	return named.NumMethods() > 0 && types.NewMethodSet(named).Len() == 0
}

// method lists a method of T, or one that only *T has.
func (l *lister) method(o *types.TypeName, receiver types.Type, m *types.Selection) {
	kind := "method"
	if receiver != o.Type() {
		if types.NewMethodSet(o.Type()).Lookup(m.Obj().Pkg(), m.Obj().Name()) != nil {
			return
		}
		kind = "pointer method"
	}
	l.add(o, "%s %s%s", kind, m.Obj().Name(), strings.TrimPrefix(l.text(m.Type()), "func"))
}

func (l *lister) fields(o *types.TypeName, s *types.Struct) {
	for f := range s.Fields() {
		if f.Exported() {
			l.add(o, "field %s %s", f.Name(), l.text(f.Type()))
		} else if inner, ok := f.Type().Underlying().(*types.Struct); ok && f.Embedded() {
			l.fields(o, inner)
		}
	}
}

// kind describes what underlies a named type. An interface that programs can implement lists its
// methods, because one more would break them.
func (l *lister) kind(named *types.Named) string {
	switch t := named.Underlying().(type) {
	case *types.Struct:
		return "struct"
	case *types.Interface:
		if !t.IsMethodSet() {
			return l.text(t)
		}
		var names []string
		for m := range t.Methods() {
			if !m.Exported() {
				return "sealed interface"
			}
			names = append(names, m.Name())
		}
		return "interface{" + strings.Join(names, ", ") + "}"
	default:
		return l.text(t)
	}
}
