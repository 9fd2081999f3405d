package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/runtime/kernel"
)

// The collectives that take an operator are written in Go, in package device, on the intrinsics in this file.

// onlyOneOrder is the rule for all that counts blocks with the launch's tickets.
const onlyOneOrder = "a kernel can have one GridSum, GridReduce, GridScanFunc or loop over t.BlocksInOrder, outside all other loops and branches"

// enteredBy returns the function of package device through which the user's code has come here.
func (l *lowerer) enteredBy() (name string) {
	for f := l.frame; f != nil && f.decl.File.Package.Path == load.DevicePath; f = f.caller {
		name = "device." + f.name
	}
	return name
}

func (l *lowerer) requirePlain(call ast.Node, t *ir.Type) {
	if t.HasPointers() || t.Size == 0 {
		l.refuse(call, "%s combines numbers and booleans, or arrays and structs of them; its values cannot be empty, or hold pointers or slices", l.enteredBy())
	}
}

// workspace returns the launch's memory for its blocks, which it adds to the arguments.
func (l *lowerer) workspace(call ast.Node, elemType types.Type, scans bool) *ir.Expr {
	l.require(call, l.enteredBy(), wholeLaunch)
	if l.hasTickets || l.place.conditional {
		l.refuse(call, onlyOneOrder+"; to reduce several values, make them a struct")
	}
	l.hasTickets = !scans // a scan has the loop still to come

	elem, args := l.irType(call, elemType), l.fn.Args.Type
	l.requirePlain(call, elem)
	field := len(args.Fields)
	*args = *ir.StructOf(append(slices.Clone(args.Fields), ir.Field{Name: "suriWorkspace", Type: ir.SliceOf(elem)}))
	if args.Size > maxArgsSize {
		l.refuse(call, "with what %s adds, the kernel's arguments take %d bytes, but the limit is %d; pass large arrays as slices", l.enteredBy(), args.Size, maxArgsSize)
	}
	l.fn.Workspace = kernel.Workspace{Offset: int(args.Fields[field].Offset), Slot: int(elem.Size), Scans: scans}
	return l.fn.Args.Expr().Member(field)
}

// exchange returns what the threads of g make of v by passing each number in it through a function of
// the prelude, which also takes other(number).
func (l *lowerer) exchange(call ast.Node, g group, prelude string, v *ir.Expr, other func(number *ir.Expr) *ir.Expr) *ir.Expr {
	l.require(call, l.enteredBy(), g)
	l.requirePlain(call, v.Type)
	if !l.fn.Target.SIMT() {
		return v
	}
	var pass func(place *ir.Expr)
	pass = func(place *ir.Expr) {
		switch t := place.Type; {
		case t.Size == 0:
		case t.Kind == ir.Array:
			l.count("i", &ir.For{Lo: ir.Index(0), Hi: ir.Index(t.Len)}, func(i *ir.Expr) { pass(place.At(i)) })
		case t.Kind == ir.Struct:
			for field := range t.Fields {
				pass(place.Member(field))
			}
		default:
			number := place
			if t == ir.Bool {
				number = ir.Cast(ir.U32, place)
			}
			got := l.effect(&ir.Effect{Kind: ir.Collective, Name: prelude + number.Type.Name, Args: []*ir.Expr{number, other(number)}}, number.Type)
			if t == ir.Bool {
				got = ir.Binary(ir.Ne, got, ir.Int(ir.U32, 0))
			}
			l.assign(call.Pos(), place, got)
		}
	}
	result := l.variable("exchanged", call.Pos(), v)
	pass(result)
	return result
}
