package lower

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/runtime/kernel"
)

// intrinsic lowers a call of a function whose Go body is not compiled, and reports whether fn is one.
func (l *lowerer) intrinsic(call ast.Node, fn *function, values []value) ([]*ir.Expr, bool) {
	if l.isPrimitive(fn) {
		return one(l.primitive(call, fn, data(values))), true
	}
	if fn.path() != load.DevicePath {
		return nil, false
	}
	name, args := fn.object.Name(), data(values)
	if results, ok := l.viewIntrinsic(call, name, args); ok {
		return results, true
	}
	if c, ok := collectives[name]; ok {
		return l.collective(call, name, c, args[1:]), true
	}
	if operation, ok := strings.CutPrefix(name, "Atomic"); ok {
		return l.atomic(call, operation, args), true
	}
	if _, ok := spreads[name]; ok {
		l.refuse(call, "t.%s can only be ranged over, right where it is called", name)
	}

	var result *ir.Expr
	switch name {
	case "Block":
		result = blockIndex
	case "NumBlocks":
		result = blockCount
	case "Index":
		result = l.thread()
	case "BlockSize":
		result = l.blockSize()
	case "WarpSize":
		result = l.warpSize()
	case "Tune":
		result = l.tune(args[1], args[2])
	case "Shared", "Private":
		result = l.region(call, name, fn.typeArgs[0], args[1])
	case "workspace":
		result = l.workspace(call, fn.typeArgs[0], args[1].Is(1))
	case "reduceFields":
		return l.reduceFields(call, args[1], args[2], values[3].fn, values[4].fn), true
	case "changes":
		result = l.changes(call, args[0], args[1], values[2].fn, values[3].fn)
	case "arrivesLast":
		result = l.effect(&ir.Effect{Kind: ir.Collective, Name: "suri_sync_last", Args: one(blockCount)}, ir.Bool)
	case "shuffle":
		lane := l.keep("lane", args[2])
		result = l.exchange(call, oneWarp, "suri_shuffle_", args[1], func(*ir.Expr) *ir.Expr { return lane })
	case "fromWarps":
		result = l.exchange(call, oneBlock, "suri_block_gather_", args[1], func(own *ir.Expr) *ir.Expr { return own })
	case "BitCast":
		to := l.irType(call, fn.typeArgs[0])
		if to.Size != args[0].Type.Size {
			l.refuse(call, "device.BitCast needs types of one size, but %s has %d bytes and %s has %d",
				l.describe(fn.typeArgs[0]), to.Size, l.describe(fn.typeArgs[1]), args[0].Type.Size)
		}
		result = bitCast(to, args[0])
	case "Load":
		result = l.load(call, l.irType(call, fn.typeArgs[0]), args[0], args[1])
	case "Await":
		word := l.checkedPointer(call, args[1])
		result = l.effect(&ir.Effect{Kind: ir.Await, Name: "suri_await_" + args[2].Type.Name, Args: []*ir.Expr{word, args[2]}, Pos: call.Pos()}, args[2].Type)
	case "Publish":
		return l.atomic(call, name, args), true
	case "Store":
		l.storeVector(call, args[0], args[1], args[2])
		return nil, true
	case "Prefetch":
		x := l.shorten("x", args[0])
		l.effect(&ir.Effect{Name: "suri_prefetch", Args: []*ir.Expr{x.Member(ir.SliceData), args[1], x.Len()}}, nil)
		return nil, true
	default:
		return nil, false
	}
	return one(result), true
}

// A collective is an operation in which all threads of a group take part.
type collective struct {
	group   group
	prelude string
	alone   func(args []*ir.Expr) []*ir.Expr // its results in a group of one thread
}

func itself(args []*ir.Expr) []*ir.Expr    { return args[:min(1, len(args))] }
func scanAlone(args []*ir.Expr) []*ir.Expr { return []*ir.Expr{ir.ZeroOf(args[0].Type), args[0]} }

var collectives = map[string]collective{
	"Sync":      {oneBlock, "suri_sync", itself},
	"BlockSum":  {oneBlock, "suri_block_sum", itself},
	"BlockMin":  {oneBlock, "suri_block_min", itself},
	"BlockMax":  {oneBlock, "suri_block_max", itself},
	"BlockScan": {oneBlock, "suri_block_scan", scanAlone},
	"SyncWarp":  {oneWarp, "suri_sync_warp", itself},
	"WarpSum":   {oneWarp, "suri_warp_sum", itself},
	"WarpMin":   {oneWarp, "suri_warp_min", itself},
	"WarpMax":   {oneWarp, "suri_warp_max", itself},
	"WarpScan":  {oneWarp, "suri_warp_scan", scanAlone},
	"Shuffle":   {oneWarp, "suri_shuffle", itself},
	"Ballot":    {oneWarp, "suri_ballot", func(args []*ir.Expr) []*ir.Expr { return one(ir.Cast(ir.U64, args[0])) }},
	"Match":     {oneWarp, "suri_match", func([]*ir.Expr) []*ir.Expr { return one(ir.Int(ir.U64, 1)) }},
}

func (l *lowerer) collective(call ast.Node, name string, c collective, args []*ir.Expr) []*ir.Expr {
	what := "device." + name
	if len(args) == 0 {
		what = "t." + name
	}
	l.require(call, what, c.group)
	results := c.alone(args)
	if !l.fn.Target.SIMT() {
		return results
	}
	e := &ir.Effect{Kind: ir.Collective, Name: c.prelude, Args: args}
	if len(args) == 0 {
		l.effect(e, nil)
		return nil
	}
	e.Name += "_" + args[0].Type.Name
	if len(results) == 1 {
		return one(l.effect(e, results[0].Type))
	}
	total := l.variable("total", call.Pos(), ir.ZeroOf(args[0].Type))
	e.Args = append(e.Args, total.Addr())
	return []*ir.Expr{l.effect(e, total.Type), total}
}

var atomicOperators = map[string]ir.Op{"Add": ir.Add, "Min": ir.Min, "Max": ir.Max, "And": ir.And, "Or": ir.Or, "Xor": ir.Xor}

func (l *lowerer) checkedPointer(n ast.Node, p *ir.Expr) *ir.Expr {
	return l.keep("p", l.deref(n, p).Addr())
}

func (l *lowerer) atomic(call ast.Node, operation string, args []*ir.Expr) []*ir.Expr {
	t := args[0].Type.Elem
	e := &ir.Effect{Name: "suri_atomic_" + strings.ToLower(operation) + "_" + t.Name, Pos: call.Pos(), Writes: len(args) > 1}
	e.Args = one(l.checkedPointer(call, args[0]))
	for _, arg := range args[1:] {
		e.Args = append(e.Args, l.keep("v", arg))
	}
	e.Atomic = func(old *ir.Expr, operands []*ir.Expr) *ir.Expr {
		switch op, ok := atomicOperators[operation]; {
		case ok:
			return ir.Binary(op, old, operands[0])
		case len(operands) == 2:
			return ir.Prelude("suri_choose_"+t.Name, t, ir.Binary(ir.Eq, old, operands[0]), operands[1], old)
		default:
			return operands[0]
		}
	}
	if operation == "Publish" {
		e.Kind = ir.Publish
	}
	if operation == "Store" || operation == "Publish" {
		l.effect(e, nil)
		return nil
	}
	return one(l.effect(e, t))
}

// window checks n elements of x from i on, and returns them.
func (l *lowerer) window(call ast.Node, x, i *ir.Expr, n int64) []*ir.Expr {
	x, i = l.keep("x", x), l.keep("i", i)
	l.check(call.Pos(), kernel.SiteIndex, ir.Lt, i, x.Len())
	l.check(call.Pos(), kernel.SiteIndex, ir.Lt, i.Plus(ir.Index(n-1)), x.Len())
	first, elements := l.keep("p", x.At(i).Addr()), make([]*ir.Expr, n)
	for k := range n {
		elements[k] = first.Offset(ir.Index(k)).Deref() // from one base, or GCC may not see that they adjoin
	}
	return elements
}

func (l *lowerer) load(call ast.Node, vector *ir.Type, x, i *ir.Expr) *ir.Expr {
	elements := l.window(call, x, i, vector.Len)
	if !l.fn.Target.SIMT() {
		return ir.ComposeOf(vector, elements...)
	}
	return l.effect(&ir.Effect{Kind: ir.Wide, Name: "suri_load<" + vector.Name + ">", Args: one(elements[0].Addr())}, vector)
}

func (l *lowerer) storeVector(call ast.Node, x, i, v *ir.Expr) {
	v = l.keep("v", v)
	elements := l.window(call, x, i, v.Type.Len)
	if l.fn.Target.SIMT() {
		l.effect(&ir.Effect{Kind: ir.Wide, Name: "suri_store", Args: []*ir.Expr{elements[0].Addr(), v}, Writes: true, Pos: call.Pos()}, nil)
		return
	}
	for k, element := range elements {
		l.assign(call.Pos(), element, v.At(ir.Index(int64(k))))
	}
}

// fail lowers a call of device.Fail, whose error is named and not evaluated.
func (l *lowerer) fail(call *ast.CallExpr) {
	var err *types.Var
	if len(call.Args) == 4 {
		name := ast.Unparen(call.Args[1])
		if selector, ok := name.(*ast.SelectorExpr); ok && l.info.Selections[selector] == nil {
			name = selector.Sel
		}
		if id, ok := name.(*ast.Ident); ok {
			err, _ = l.info.Uses[id].(*types.Var)
		}
	}
	if err == nil || err.Kind() != types.PackageVar {
		l.refuse(call, "the error given to device.Fail must be a package-level variable, named in the call")
	}
	if !l.nameable(err) {
		l.refuse(call.Args[1], "package %s must be able to name %s to report it; export it", l.home.Name, err.Name())
	}
	args := data(l.values([]ast.Expr{call.Args[0], call.Args[2], call.Args[3]}, func(int) types.Type { return nil }))
	l.emit(&ir.Fault{A: args[1], B: args[2], Site: ir.Site{Pos: l.blame(call.Pos()), Kind: kernel.SiteFail, Err: err}})
}
