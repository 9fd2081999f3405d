package lower

import (
	"errors"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/load"
)

// maxInstances bounds the instances that are made without being asked for by name.
const maxInstances = 64

// An Instance is one choice of a kernel's type arguments.
type Instance struct {
	Types  []types.Type
	Loose  []bool // the instance serves any type with that underlying type
	Suffix string // such as "[float32]"

	decls []*load.Decl // that its directive names
}

func (l *lowerer) addInstance(k *Kernel, inst Instance) {
	names := make([]string, len(inst.Types))
	for i, t := range inst.Types {
		names[i] = l.describe(t)
	}
	if len(names) > 0 {
		inst.Suffix = "[" + strings.Join(names, ", ") + "]"
	}
	if !slices.ContainsFunc(k.Instances, func(other Instance) bool { return other.Suffix == inst.Suffix }) {
		k.Instances = append(k.Instances, inst)
	}
}

// listedInstance adds the instance that a //suri:instance directive names.
func (l *lowerer) listedInstance(k *Kernel, d load.Directive) {
	params := k.Func.Signature().TypeParams()
	if params.Len() == 0 {
		l.refuse(at(d.Pos), "//suri:instance is for a generic kernel, but %s has no type parameters", k.Func.Name())
	}
	args := d.Types()
	if len(args) != params.Len() {
		l.refuse(at(d.Pos), "//suri:instance must give one type for each type parameter of %s, which has %d, with commas between", k.Func.Name(), params.Len())
	}
	var inst Instance
	for i, arg := range args {
		info := &types.Info{Types: make(map[ast.Expr]types.TypeAndValue), Uses: make(map[*ast.Ident]types.Object)}
		err := types.CheckExpr(l.prog.Fset, k.Func.Pkg(), d.Pos, arg, info)
		found := info.Types[arg]
		for n := range ast.Preorder(arg) {
			if id, ok := n.(*ast.Ident); ok && info.Uses[id] != nil {
				inst.decls = append(inst.decls, l.prog.DeclAt(info.Uses[id].Pos()))
			}
		}
		if err != nil || !found.IsType() {
			l.refuse(at(d.Pos), "%s is not a type that this file can name", types.ExprString(arg))
		}
		inst.Types, inst.Loose = append(inst.Types, found.Type), append(inst.Loose, loose(params.At(i), found.Type))
	}
	if _, err := types.Instantiate(nil, k.Func.Type(), inst.Types, true); err != nil {
		if bad, ok := errors.AsType[*types.ArgumentError](err); ok {
			l.refuse(at(d.Pos), "%s does not satisfy %s", l.describe(inst.Types[bad.Index]), l.describe(params.At(bad.Index).Constraint()))
		}
		l.refuse(at(d.Pos), "%v", err)
	}
	l.addInstance(k, inst)
}

// everyInstance adds an instance for each combination of the types that the constraints list.
func (l *lowerer) everyInstance(k *Kernel) {
	const advice = "list the instances to compile, a line each, as in //suri:instance float32"
	params := k.Func.Signature().TypeParams()
	all := []Instance{{}}
	for p := range params.TypeParams() {
		var next []Instance
		for _, inst := range all {
			for _, t := range listedTypes(p.Constraint()) {
				next = append(next, Instance{Types: append(slices.Clip(inst.Types), t), Loose: append(slices.Clip(inst.Loose), loose(p, t))})
			}
		}
		if all = next; len(all) == 0 {
			l.refuse(at(p.Obj().Pos()), "the constraint of %s does not list its types; %s", p, advice)
		}
		if len(all) > maxInstances {
			l.refuse(at(k.Func.Pos()), "kernel %s has more than %d combinations of types; %s", k.Func.Name(), maxInstances, advice)
		}
	}
	for _, inst := range all {
		if len(inst.Types) > 0 {
			args := make(map[*types.TypeParam]types.Type)
			for i, t := range inst.Types {
				args[params.At(i)] = t
			}
			for i, t := range inst.Types {
				inst.Types[i] = Substitute(t, args) // a constraint may mention another parameter
			}
			if _, err := types.Instantiate(nil, k.Func.Type(), inst.Types, true); err != nil {
				continue
			}
		}
		l.addInstance(k, inst)
	}
	if len(k.Instances) == 0 {
		l.refuse(at(k.Func.Pos()), "no type that the constraints of %s list satisfies them; %s", k.Func.Name(), advice)
	}
}

// listedTypes returns the types that a constraint mentions as terms. Not all need satisfy it.
func listedTypes(t types.Type) (list []types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			list = append(list, listedTypes(embedded)...)
		}
	case *types.Union:
		for term := range u.Terms() {
			list = append(list, listedTypes(term.Type())...)
		}
	case *types.Basic:
		if u.Kind() != types.String { // which cmp.Ordered lists, and no kernel can have
			list = []types.Type{t}
		}
	default:
		list = []types.Type{t}
	}
	return list
}

// loose reports whether code for t is right for any type argument of p with t as its underlying
// type. It is, unless the kernel can call the argument's methods.
func loose(p *types.TypeParam, t types.Type) bool {
	_, basic := types.Unalias(t).(*types.Basic)
	constraint, _ := p.Constraint().Underlying().(*types.Interface)
	return basic && constraint.NumMethods() == 0
}
