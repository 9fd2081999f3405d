package gogen

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/suri/suri/internal/compile/lower"
)

// LauncherName returns the name of a kernel's launcher: LaunchDot for Dot, and launchDot for dot.
func LauncherName(kernel string) string {
	if token.IsExported(kernel) {
		return "Launch" + kernel
	}
	first, size := utf8.DecodeRuneInString(kernel)
	return "launch" + string(unicode.ToUpper(first)) + kernel[size:]
}

// TwinName returns the name of the host twin of a struct that holds slices.
func TwinName(t *types.Named) string { return t.Obj().Name() + "Buffers" }

type param struct {
	name string
	typ  types.Type
	pos  token.Pos
}

// A twin is a struct that holds slices, and the argument that needs its host twin.
type twin struct {
	of  *types.Named
	pos token.Pos
}

// params returns k's parameters after the thread, under names that hide nothing that the launcher uses.
func (w *writer) params(k *Kernel) (list []param) {
	sig := k.Func.Signature()
	reserved := []string{"Run", w.suri("acc/abi")}
	if sig.TypeParams().Len() > 0 {
		reserved = append(reserved, w.std("reflect"))
	}
	for p := range sig.TypeParams().TypeParams() {
		if w.functors[p] {
			reserved = append(reserved, w.std("unsafe"))
		}
	}
	for i := 1; i < sig.Params().Len(); i++ {
		p := sig.Params().At(i)
		name := p.Name()
		if name == "" || name == "_" {
			name = fmt.Sprint("arg", i)
		}
		for slices.Contains(reserved, name) || name != p.Name() && inSignature(k, name) {
			name += "_"
		}
		list = append(list, param{name, p.Type(), p.Pos()})
	}
	return list
}

// inSignature reports whether k has a parameter after the thread, or a type parameter, with the given name.
func inSignature(k *Kernel, name string) bool {
	obj := k.Func.Scope().Lookup(name)
	return obj != nil && obj.Pos() < k.Decl.Func().Body.Pos() && obj != k.Func.Signature().Params().At(0)
}

// local returns a name for a variable of k's launcher.
func local(k *Kernel, name string) string {
	for inSignature(k, name) || name == k.Func.Name() {
		name += "_"
	}
	return name
}

func (w *writer) launcher(k *Kernel) {
	hasFunctors := w.findFunctors(k)
	name, params := k.Func.Name(), w.params(k)
	declared, used := w.typeParams(k.Func.Signature().TypeParams(), func(i int) string { return w.hostConstraint(k, i) })
	s, g, l, a := local(k, "s"), local(k, "g"), local(k, "l"), local(k, "a")

	w.printf("\n// %s enqueues the kernel [%s] on %s, with the size %s.\n", LauncherName(name), name, s, g)
	w.printf("func %s%s(%s %s.Stream, %s %s.Grid", LauncherName(name), declared, s, w.suri("stream"), g, w.suri("acc"))
	for _, p := range params {
		w.printf(", %s %s", p.name, w.hostType(p.typ, p.pos))
	}
	description := "suriKernel_" + name
	if used != "" {
		var args []string
		for p := range k.Func.Signature().TypeParams().TypeParams() {
			args = append(args, fmt.Sprintf("%s.TypeFor[%s]()", w.std("reflect"), p.Obj().Name()))
		}
		description += ".For(" + strings.Join(args, ", ") + ")"
	}
	if w.printf(") {\n"); hasFunctors {
		w.dispatch(k, description)
		return
	}
	w.printf("%s, %s := %s.Begin[suriArgs_%s%s](%s, %s, %s)\n", l, a, w.suri("acc/abi"), name, used, s, g, description)
	for _, p := range params {
		w.bind(k, a+"."+p.name, p.name, p.typ, 0)
	}
	w.printf("%s.Enqueue(%s)\n}\n", l, a)
}

// bind prints what sets dst, a part of the argument block of type t, from the launcher's src.
func (w *writer) bind(k *Kernel, dst, src string, t types.Type, depth int) {
	if !w.holdsSlices(t) {
		w.printf("%s = %s\n", dst, src)
		return
	}
	if _, rank := lower.ViewOf(t); rank > 0 {
		w.printf("%s.BindView(%s, &%s, %s)\n", w.suri("acc/abi"), local(k, "l"), dst, src)
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		w.printf("%s.Bind(%s, &%s, %s)\n", w.suri("acc/abi"), local(k, "l"), dst, src)
	case *types.Array:
		i := local(k, fmt.Sprint("i", depth))
		w.printf("for %s := range %s {\n", i, src)
		w.bind(k, dst+"["+i+"]", src+"["+i+"]", u.Elem(), depth+1)
		w.printf("}\n")
	case *types.Struct:
		for f := range u.Fields() {
			w.bind(k, dst+"."+f.Name(), src+"."+f.Name(), f.Type(), depth)
		}
	}
}

// holds reports whether t is made of arrays and structs around some part that matches.
func holds(t types.Type, matches func(types.Type) bool) bool {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return holds(u.Elem(), matches)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return holds(f.Type(), matches) })
	}
	return matches(types.Unalias(t))
}

// holdsSlices reports whether t does, in some instance.
func (w *writer) holdsSlices(t types.Type) bool {
	return holds(t, func(t types.Type) bool {
		_, slice := t.Underlying().(*types.Slice)
		p, _ := t.(*types.TypeParam)
		return slice || w.functors[p]
	})
}

// hostType returns the type in which the host passes a t, which is or is part of the argument at pos.
func (w *writer) hostType(t types.Type, pos token.Pos) string {
	if !w.holdsSlices(t) {
		return w.typeString(t)
	}
	if elem, rank := lower.ViewOf(t); rank > 0 {
		return fmt.Sprintf("%s.View%d[%s]", w.suri("acc"), rank, w.typeString(elem))
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		return fmt.Sprintf("%s.Buffer[%s]", w.suri("acc"), w.typeString(u.Elem()))
	case *types.Array:
		return fmt.Sprintf("[%d]%s", u.Len(), w.hostType(u.Elem(), pos))
	case *types.Interface: // of a type parameter, which in the launcher is the twin
		return w.typeString(t)
	}
	named, _ := types.Unalias(t).(*types.Named) // package lower refuses a struct without a name
	if w.scope.declareTwin(named, pos) {
		w.twins = append(w.twins, twin{named.Origin(), pos})
	}
	var args []string
	for i, arg := range slices.Collect(named.TypeArgs().Types()) {
		if lower.Replaceable(named, i) {
			args = append(args, w.hostType(arg, pos))
		} else {
			args = append(args, w.typeString(arg))
		}
	}
	if args == nil {
		return TwinName(named)
	}
	return TwinName(named) + "[" + strings.Join(args, ", ") + "]"
}

func (w *writer) hostTwins() {
	for len(w.twins) > 0 { // a twin's fields may call for more
		t, pos := w.twins[0].of, w.twins[0].pos
		w.twins = w.twins[1:]
		declared, _ := w.typeParams(t.TypeParams(), func(i int) string {
			if lower.Replaceable(t, i) {
				return "any" // a twin lacks the methods
			}
			return w.typeString(t.TypeParams().At(i).Constraint())
		})
		name := t.Obj().Name()
		if from := t.Obj().Pkg(); from.Path() != w.unit.Package.Path {
			name = cmp.Or(w.imports[from.Path()], from.Name()) + "." + name // a comment is no reason to import
		}
		w.printf("\n// %s is how the host passes a [%s] to a kernel: with buffers for its slices.\n", TwinName(t), name)
		w.printf("type %s%s struct {\n", TwinName(t), declared)
		fields, _ := t.Underlying().(*types.Struct)
		for f := range fields.Fields() {
			w.printf("%s %s\n", f.Name(), w.hostType(f.Type(), pos))
		}
		w.printf("}\n")
	}
}

// arguments prints k's argument block, and the method by which the Go executors call k.
func (w *writer) arguments(k *Kernel) {
	name := k.Func.Name()
	params := k.Func.Signature().TypeParams()
	declared, used := w.typeParams(params, func(i int) string { return w.typeString(params.At(i).Constraint()) })
	a, t := local(k, "a"), local(k, "thread")
	args := []string{t}
	w.printf("\ntype suriArgs_%s%s struct {\n", name, declared)
	for _, p := range w.params(k) {
		w.printf("%s %s\n", p.name, w.typeString(p.typ))
		args = append(args, a+"."+p.name)
	}
	w.printf("}\n\nfunc (%s *suriArgs_%s%s) Run(%s *%s.Thread) {\n%[2]s%[3]s(%[6]s)\n}\n",
		a, name, used, t, w.suri("acc/device"), strings.Join(args, ", "))
}
