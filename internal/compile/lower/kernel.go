package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/suri/suri/internal/compile/load"
)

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
	for p := range sig.TypeParams().TypeParams() {
		if p.Obj().Name() == "_" {
			l.refuse(at(p.Obj().Pos()), "the launcher of kernel %s must pass on this type parameter; give it a name", syntax.Name.Name)
		}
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
