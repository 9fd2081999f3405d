package gogen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/lower"
)

// Where a kernel's type parameter may be a struct that holds slices, its launcher's is that struct's
// twin. No one piece of generic code can bind them all, so each instance gets a function of its own.

// findFunctors notes those of k's type parameters, and reports whether there are any.
func (w *writer) findFunctors(k *Kernel) (found bool) {
	sig := k.Func.Signature()
	for i := range sig.TypeParams().Len() {
		p := sig.TypeParams().At(i)
		w.functors[p] = slices.ContainsFunc(k.Compiled, func(inst Instance) bool { return w.holdsSlices(inst.Types[i]) }) &&
			slices.ContainsFunc(w.params(k), func(arg param) bool { return holds(arg.typ, func(t types.Type) bool { return t == p }) })
		found = found || w.functors[p]
	}
	return found
}

// hostTypeArg returns what k's launcher is given for type argument i of an instance.
func (w *writer) hostTypeArg(k *Kernel, inst Instance, i int) string {
	if p := k.Func.Signature().TypeParams().At(i); w.functors[p] {
		return w.hostType(inst.Types[i], p.Obj().Pos())
	}
	return w.typeString(inst.Types[i])
}

// hostConstraint returns the constraint of type parameter i of k's launcher.
func (w *writer) hostConstraint(k *Kernel, i int) string {
	params := k.Func.Signature().TypeParams()
	if w.functors[params.At(i)] {
		var terms []string
		for _, inst := range k.Compiled {
			place(&terms, map[bool]string{true: "~"}[inst.Loose[i]]+w.hostTypeArg(k, inst, i))
		}
		return strings.Join(terms, " | ")
	}
	for p := range params.TypeParams() {
		if w.functors[p] && lower.Mentions(params.At(i).Constraint(), p) {
			return "any"
		}
	}
	return w.typeString(params.At(i).Constraint())
}

func instanceLauncher(k *Kernel, i int) string {
	return fmt.Sprintf("suriLaunch%d_%s", i, k.Func.Name())
}

// dispatch prints the body of a launcher that calls the function for the instance in description.
func (w *writer) dispatch(k *Kernel, description string) {
	s, g, chosen, l := local(k, "s"), local(k, "g"), local(k, "k"), local(k, "l")
	args := []string{s, g, chosen}
	for _, p := range w.params(k) {
		args = append(args, fmt.Sprintf("%s.Pointer(&%s)", w.std("unsafe"), p.name))
	}
	w.printf("switch %s := %s; %[1]s {\n", chosen, description)
	for i := range k.Compiled {
		w.printf("case suriKernel_%s[%d]:\n%s(%s)\n", k.Func.Name(), i, instanceLauncher(k, i), strings.Join(args, ", "))
	}
	w.printf("default:\n%s, _ := %s.Begin[struct{}](%s, %s, %s)\n%[1]s.Enqueue(nil)\n}\n}\n", l, w.suri("acc/abi"), s, g, chosen)
	for i := range k.Compiled {
		w.launchInstance(k, i)
	}
}

// launchInstance prints the function for instance i. The launcher's arguments have the layout of that
// instance's, though a type that is defined on a number may stand for the number.
func (w *writer) launchInstance(k *Kernel, i int) {
	name, block := w.argumentBlock(k, k.Compiled[i])
	abi, l, a := w.suri("acc/abi"), local(k, "l"), local(k, "a")
	w.printf("\nfunc %s(suriStream %s.Stream, suriGrid %s.Grid, suriKernel *%s.Kernel", instanceLauncher(k, i), w.suri("stream"), w.suri("acc"), abi)
	for j := range block.NumFields() {
		w.printf(", suriAt%d %s.Pointer", j, w.std("unsafe"))
	}
	w.printf(") {\n")
	for j, f := range slices.Collect(block.Fields()) {
		w.printf("suriArg%d := *(*%s)(suriAt%[1]d)\n", j, w.hostType(f.Type(), f.Pos()))
	}
	w.printf("%s, %s := %s.Begin[%s](suriStream, suriGrid, suriKernel)\n", l, a, abi, name)
	for j, f := range slices.Collect(block.Fields()) {
		w.bind(k, a+"."+f.Name(), fmt.Sprint("suriArg", j), f.Type(), 0)
	}
	w.printf("%s.Enqueue(%s)\n}\n", l, a)
}
