package gogen

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/compile/lower"
	"github.com/suri/suri/internal/runtime/fingerprint"
)

// facts returns what an instance takes for granted of other packages, and the Go compiler can
// confirm: the layout of its arguments, and the constants and types that it can name.
func (w *writer) facts(k *Kernel, inst Instance) (list []string) {
	add := func(subject, holds string) {
		place(&list, fmt.Sprintf("\n{Subject: %q, Holds: %s}", subject, holds))
	}
	layout := func(subject, name string, t types.Type) {
		if text, ok := spell(t, nil); ok {
			add(subject, fmt.Sprintf("%s.LayoutHash[%s]() == %#016x", w.suri("acc/abi"), name, fingerprint.Text(text)))
		}
	}
	imports := false
	for _, d := range inst.Uses {
		imports = imports || w.foreign(d)
		for n := range ast.Preorder(d.Syntax) {
			id, _ := n.(*ast.Ident)
			obj := w.prog.Info.Uses[id]
			if obj == nil || obj.Pkg() == nil || obj.Parent() != obj.Pkg().Scope() || !lower.Nameable(obj, w.unit.Package) || !w.foreign(w.prog.DeclAt(obj.Pos())) {
				continue
			}
			switch subject := obj.Pkg().Name() + "." + obj.Name(); obj := obj.(type) {
			case *types.Const:
				if test := equals(obj.Val()); test != "" {
					add(subject, strings.Replace(test, "#", w.objectName(obj), 1))
				}
			case *types.TypeName:
				if _, plain := spell(obj.Type(), nil); plain && !isGeneric(obj.Type()) {
					layout(subject, w.objectName(obj), obj.Type())
				}
			}
		}
	}
	if name, block := w.argumentBlock(k, inst); imports || holdsImported(block, k.Func.Pkg()) {
		layout("the layout of its arguments", name, block)
	}
	if len(list) > 0 {
		list[len(list)-1] += ",\n"
	}
	return list
}

// foreign reports whether d is of another package, which may change apart from the kernel's.
// Suri's own do not: a new release keeps what compiled code relies on.
func (w *writer) foreign(d *load.Decl) bool {
	return d != nil && d.File.Package.Path != w.unit.Package.Path && !d.File.Package.Builtin() && !inSuri(d.File.Package.Path)
}

// argumentBlock returns the name and the type of an instance's arguments.
func (w *writer) argumentBlock(k *Kernel, inst Instance) (string, *types.Struct) {
	name, args := "suriArgs_"+k.Func.Name(), make(map[*types.TypeParam]types.Type)
	var names []string
	for i, t := range inst.Types {
		args[k.Func.Signature().TypeParams().At(i)], names = t, append(names, w.typeString(t))
	}
	if names != nil {
		name += "[" + strings.Join(names, ", ") + "]"
	}
	var fields []*types.Var
	for _, p := range w.params(k) {
		fields = append(fields, types.NewField(p.pos, k.Func.Pkg(), p.name, lower.Substitute(p.typ, args), false))
	}
	return name, types.NewStruct(fields, nil)
}

// holdsImported reports whether t holds a struct of another package, even of Go's or Suri's.
func holdsImported(t types.Type, home *types.Package) bool {
	switch u := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return holdsImported(u.Elem(), home)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return f.Pkg() != home || holdsImported(f.Type(), home) })
	}
	return false
}

func isGeneric(t types.Type) bool {
	named, ok := t.(interface{ TypeParams() *types.TypeParamList })
	return ok && named.TypeParams().Len() > 0
}

// equals returns a test that # has the value v, as far as a kernel can tell, or "" if there is none.
func equals(v constant.Value) string {
	part := func(v constant.Value) float64 {
		x, _ := constant.Float64Val(v)
		return x
	}
	if v.Kind() != constant.Float && v.Kind() != constant.Complex {
		return "# == " + v.ExactString()
	}
	re, im := part(constant.Real(v)), part(constant.Imag(v))
	switch {
	case math.IsInf(re, 0) || math.IsInf(im, 0):
		return ""
	case v.Kind() == constant.Float:
		return fmt.Sprintf("float64(#) == %v", re)
	}
	return fmt.Sprintf("complex128(#) == %v+%vi", re, im)
}

// spell writes t as fingerprint.Layout does, if it is a type that a kernel can hold.
func spell(t types.Type, within []types.Type) (text string, ok bool) {
	if slices.Contains(within, t) || len(within) > 64 {
		return "", false
	}
	within = append(within, t)
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return types.Typ[u.Kind()].Name(), u.Info()&(types.IsNumeric|types.IsBoolean) != 0
	case *types.Pointer:
		text, ok = spell(u.Elem(), within)
		return "*" + text, ok
	case *types.Slice:
		text, ok = spell(u.Elem(), within)
		return "[]" + text, ok
	case *types.Array:
		text, ok = spell(u.Elem(), within)
		return fmt.Sprintf("[%d]%s", u.Len(), text), ok
	case *types.Struct:
		var fields strings.Builder
		for f := range u.Fields() {
			if text, ok = spell(f.Type(), within); !ok {
				return "", false
			}
			fmt.Fprintf(&fields, "%s %s;", f.Name(), text)
		}
		return "struct{" + fields.String() + "}", true
	}
	return "", false
}
