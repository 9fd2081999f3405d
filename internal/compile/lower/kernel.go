package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// maxArgsSize is what CUDA allows for a kernel's parameters, less the launch's header.
const maxArgsSize = 4096 - 16

// A Kernel is a function marked //suri:kernel.
type Kernel struct {
	Decl      *load.Decl
	Func      *types.Func
	FastMath  bool
	Registers int        // see ir.Func
	Instances []Instance // one, if it is not generic
}

// Kernel reads the signature and directives of d. It returns nil if they are wrong.
func (c *Context) Kernel(d *load.Decl) *Kernel {
	l := c.newLowerer(d)
	k := &Kernel{Decl: d}
	l.attempt(func() {
		l.use(d)
		syntax := d.Func()
		k.Func, _ = l.info.Defs[syntax.Name].(*types.Func)
		if k.Func == nil || syntax.Body == nil || syntax.Name.Name == "_" {
			l.refuse(syntax.Name, "a kernel must have a name and a body")
		}
		l.checkSignature(syntax, k.Func.Signature())
		l.readDirectives(k)
	})
	if l.failed {
		return nil
	}
	return k
}

func (l *lowerer) checkSignature(syntax *ast.FuncDecl, sig *types.Signature) {
	switch name := syntax.Name.Name; {
	case sig.Recv() != nil:
		l.refuse(syntax.Name, "kernel %s is a method; make it a function that takes the receiver as an argument", name)
	case sig.Params().Len() == 0 || !isThread(sig.Params().At(0).Type()):
		l.refuse(syntax.Type.Params, "the first parameter of kernel %s must be a *device.Thread", name)
	case sig.Results().Len() > 0:
		l.refuse(syntax.Type.Results, "kernel %s cannot return a result; write it to a slice", name)
	case sig.Variadic():
		l.refuse(syntax.Type.Params, "kernel %s cannot be variadic; take a slice or an array", name)
	}
}

func (l *lowerer) readDirectives(k *Kernel) {
	for _, d := range k.Decl.Directives() {
		switch d.Name {
		case "kernel":
			for option := range strings.FieldsSeq(d.Args) {
				l.readOption(k, d.Pos, option)
			}
		case "instance":
			l.attempt(func() { l.listedInstance(k, d) })
		default:
			l.report(d.Pos, "there is no directive //suri:%s; there are //suri:kernel and //suri:instance", d.Name)
		}
	}
	if len(k.Instances) == 0 && !l.failed {
		l.everyInstance(k)
	}
}

func (l *lowerer) readOption(k *Kernel, pos token.Pos, option string) {
	switch name, value, _ := strings.Cut(option, "="); {
	case option == "fastmath":
		k.FastMath = true
	case name == "registers":
		if k.Registers, _ = strconv.Atoi(value); k.Registers < 32 || k.Registers > 255 {
			l.report(pos, "%s must give a number from 32 to 255, as in registers=64", option)
		}
	default:
		l.report(pos, "//suri:kernel has no option %q; there are fastmath and registers=N", option)
	}
}

// kernelArgs declares the argument block, and returns the value of each parameter.
func (l *lowerer) kernelArgs(k *Kernel) []value {
	params := k.Func.Signature().Params()
	var fields []ir.Field
	for i := 1; i < params.Len(); i++ {
		p := params.At(i)
		l.attempt(func() {
			fields = append(fields, ir.Field{Name: p.Name(), Type: l.irType(at(p.Pos()), p.Type())})
			if why := l.checkArgument(l.frame.substitute(p.Type()), p.Type()); why != "" {
				l.report(p.Pos(), "%s cannot be an argument of a kernel: %s", l.describe(p.Type()), why)
			}
		})
	}
	if len(fields) < params.Len()-1 {
		panic(giveUp{})
	}
	l.fn.Args = &ir.Var{Name: "args", Type: ir.StructOf(fields), Space: ir.Args}
	if size := l.fn.Args.Type.Size; size > maxArgsSize {
		l.report(k.Func.Pos(), "the arguments of kernel %s take %d bytes, but the limit is %d; pass large arrays as slices", k.Func.Name(), size, maxArgsSize)
	}
	args := []value{{data: ir.ZeroOf(threadType)}}
	for i := range fields {
		args = append(args, value{data: l.fn.Args.Expr().Member(i)})
	}
	return args
}

// checkArgument returns why the host cannot pass a t, or "". declared is t as the kernel's
// signature has it, perhaps with type parameters.
func (l *lowerer) checkArgument(t, declared types.Type) string {
	form, _ := l.translate(t, nil)
	if _, generic := types.Unalias(declared).(*types.TypeParam); generic && form.HasPointers() {
		return "a type parameter can stand only for plain data; write []T for a slice"
	}
	switch u := declared.Underlying().(type) {
	case *types.Pointer:
		return "the device cannot follow a host pointer; pass the value, or a slice of one element"
	case *types.Slice:
		if form.Elem.HasPointers() || form.Elem.Size == 0 {
			return "a buffer holds plain data, without pointers or slices; use one flat slice and offsets into it"
		}
	case *types.Array:
		return l.checkArgument(l.frame.substitute(u.Elem()), u.Elem())
	case *types.Struct:
		if _, named := types.Unalias(declared).(*types.Named); !named && form.HasPointers() {
			return "a struct that holds slices needs a name, for its host twin"
		}
		for f := range u.Fields() {
			if form.HasPointers() && (f.Name() == "_" || !l.nameable(f)) {
				return fmt.Sprintf("its launcher must set field %s; give that an exported name", f.Name())
			}
			if why := l.checkArgument(l.frame.substitute(f.Type()), f.Type()); why != "" {
				return why
			}
		}
	}
	return ""
}

// nameable reports whether generated code, in the kernel's package, can refer to obj.
func (l *lowerer) nameable(obj types.Object) bool {
	path := obj.Pkg().Path()
	if i := strings.LastIndex(path+"/", "/internal/"); i >= 0 && !strings.HasPrefix(strings.TrimSuffix(l.home.Path, "_test")+"/", path[:i+1]) {
		return false
	}
	return path == l.home.Path || token.IsExported(obj.Name())
}
