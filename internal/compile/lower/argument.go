package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// maxArgsSize is what CUDA allows for a kernel's parameters, less the launch's header.
const maxArgsSize = 4096 - 16

// kernelArgs declares the argument block, and returns the value of each parameter.
func (l *lowerer) kernelArgs(k *Kernel) []value {
	params := k.Func.Signature().Params()
	var fields []ir.Field
	var accepted []int
	for i := 1; i < params.Len(); i++ {
		p := params.At(i)
		l.attempt(func() {
			fields = append(fields, ir.Field{Name: p.Name(), Type: l.irType(at(p.Pos()), p.Type())})
			accepted = append(accepted, i)
			if why := l.checkArgument(p.Type()); why != "" {
				l.report(p.Pos(), "%s cannot be an argument of a kernel: %s", l.describe(p.Type()), why)
			}
		})
	}
	l.fn.Args = &ir.Var{Name: "args", Type: ir.StructOf(fields), Space: ir.Args}
	if size := l.fn.Args.Type.Size; size > maxArgsSize {
		l.report(k.Func.Pos(), "the arguments of kernel %s take %d bytes, but the limit is %d; pass large arrays as slices", k.Func.Name(), size, maxArgsSize)
	}
	args := make([]value, params.Len())
	args[0].data = ir.ZeroOf(threadType)
	for field, i := range accepted {
		args[i].data = l.fn.Args.Expr().Member(field)
		l.noteStrides(args[i].data, params.At(i).Type())
	}
	return args
}

// checkArgument returns why the host cannot pass a t, or "". t is as the kernel's signature has
// it, perhaps with type parameters.
func (l *lowerer) checkArgument(t types.Type) string {
	form, _ := l.translate(l.frame.substitute(t), nil)
	if _, generic := types.Unalias(t).(*types.TypeParam); generic {
		if t = l.frame.substitute(t); form.HasPointers() && !isStruct(t) {
			return onlyStructs + "write []T for a slice"
		}
	}
	if elem, rank := ViewOf(t); rank > 0 {
		return l.checkArgument(types.NewSlice(elem))
	}
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		if isThread(t) {
			return "only the first parameter can hold the thread"
		}
		return "the device cannot follow a host pointer; pass the value, or a slice of one element"
	case *types.Slice:
		if form.Elem.Size == 0 {
			return "the elements of a buffer cannot be empty; pass their number"
		}
		if form.Elem.HasPointers() || l.checkArgument(u.Elem()) != "" {
			return "a buffer holds plain data, without pointers or slices; use one flat slice and offsets into it"
		}
		return l.checkNameable(u.Elem())
	case *types.Array:
		return l.checkArgument(u.Elem())
	case *types.Struct:
		return l.checkStruct(t, u, form.HasPointers())
	}
	return ""
}

// checkStruct is checkArgument for a struct, which needs a host twin if it holds slices.
func (l *lowerer) checkStruct(t types.Type, fields *types.Struct, twin bool) string {
	for f := range fields.Fields() {
		if why := l.checkArgument(f.Type()); why != "" {
			return why
		}
	}
	if !twin {
		return ""
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return "a struct that holds slices needs a name, for its host twin"
	}
	var mentioned []types.Type // by the twin
	for p := range named.Origin().TypeParams().TypeParams() {
		mentioned = append(mentioned, p.Constraint())
	}
	declared, _ := named.Origin().Underlying().(*types.Struct)
	for i := range fields.NumFields() {
		f := declared.Field(i)
		if f.Name() == "_" || !l.nameable(f) {
			return fmt.Sprintf("its launcher must set field %s; give that an exported name", f.Name())
		}
		if form, _ := l.translate(l.frame.substitute(fields.Field(i).Type()), nil); form.HasPointers() {
			if why := l.checkFunctors(named, f); why != "" {
				return why
			}
		}
		mentioned = append(mentioned, f.Type())
	}
	return l.checkNameable(mentioned...)
}

// isTypeParameter reports whether t is a type parameter, or an array of them.
func isTypeParameter(t types.Type) bool {
	if array, ok := t.Underlying().(*types.Array); ok {
		return isTypeParameter(array.Elem())
	}
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

// checkNameable returns why generated code cannot write down one of list, or "".
func (l *lowerer) checkNameable(list ...types.Type) string {
	for _, t := range list {
		var names []types.Object
		var parts []types.Type
		switch t := t.(type) {
		case interface {
			Obj() *types.TypeName
			TypeArgs() *types.TypeList
		}:
			names, parts = append(names, t.Obj()), slices.Collect(t.TypeArgs().Types())
		case interface{ Elem() types.Type }:
			parts = append(parts, t.Elem())
		case *types.Struct:
			for f := range t.Fields() {
				names, parts = append(names, f), append(parts, f.Type())
			}
		case *types.Interface:
			parts = slices.Collect(t.EmbeddedTypes())
		case *types.Union:
			for term := range t.Terms() {
				parts = append(parts, term.Type())
			}
		}
		for _, obj := range names {
			if !l.nameable(obj) {
				return fmt.Sprintf("its launcher must name %s, which package %s keeps to itself; export that", obj.Name(), obj.Pkg().Name())
			}
		}
		if why := l.checkNameable(parts...); why != "" {
			return why
		}
	}
	return ""
}

func (l *lowerer) nameable(obj types.Object) bool { return Nameable(obj, l.home) }

// Nameable reports whether generated code in the package home can refer to obj.
func Nameable(obj types.Object, home *load.Package) bool {
	if obj.Pkg() == nil || obj.Pkg().Path() == home.Path {
		return true
	}
	path := obj.Pkg().Path()
	i := strings.LastIndex(path+"/", "/internal/")
	hidden := i >= 0 && !strings.HasPrefix(strings.TrimSuffix(home.Path, "_test")+"/", path[:i+1])
	return token.IsExported(obj.Name()) && (!hidden || obj.Parent() == nil) // a field needs no import
}
