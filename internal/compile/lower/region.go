package lower

import (
	"go/ast"
	"go/types"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

// region lowers a call of device.Shared or device.Private.
func (l *lowerer) region(call ast.Node, name string, elemType types.Type, n *ir.Expr) *ir.Expr {
	if l.place.conditional {
		l.refuse(call, "device.%s cannot be called in a loop or branch; call it once, at the top of the kernel, and pass the slice down", name)
	}
	elem := l.irType(call, elemType)
	if elem.HasPointers() || elem.Size == 0 {
		l.refuse(call, "device.%s cannot hold %s; its elements must be plain data, without pointers or slices", name, l.describe(elemType))
	}
	size := expand(n)
	if !knownAtLaunch(size) {
		if l.guessed {
			panic(giveUp{})
		}
		l.refuse(call, "the length of device.%s must be known at launch; make it of integer constants and arguments, in variables that are never reassigned", name)
	}
	l.check(call.Pos(), kernel.SiteSlice, ir.Le, size, ir.Index(kernel.MaxScratch))

	r := &ir.Region{Data: &ir.Var{Name: "shared", Type: ir.PointerTo(elem), Pos: call.Pos()}, Len: size}
	if name == "Private" {
		r.Data.Name, r.Private, r.Len = "private", true, size.CeilDiv(l.blockSize())
	}
	r.Dynamic = !l.fitsStatically(r, size)
	l.fn.Regions = append(l.fn.Regions, r)
	slice := l.keep(r.Data.Name, ir.MakeSlice(r.Data.Expr(), r.Len, r.Len))
	if r.Private {
		l.clearSlice(call, slice)
		if loop, ok := l.out.stmts[len(l.out.stmts)-1].(*ir.For); ok && !r.Dynamic && l.fn.Target.SIMT() {
			loop.Hint = ir.Unroll
		}
	}
	return slice
}

// fitsStatically reports whether the C compiler can be left to place r. If not, it comes from the
// launch's scratch memory.
func (l *lowerer) fitsStatically(r *ir.Region, size *ir.Expr) bool {
	bytes := func(n *ir.Expr, r *ir.Region) uint64 {
		return min(n.Bits, kernel.MaxScratch) * uint64(r.Data.Type.Elem.Size)
	}
	if l.fn.Target.SIMT() && r.Private {
		for _, threads := range []int64{l.fn.Target.WarpSize, kernel.MaxThreads} {
			n := size.Rewrite(func(e *ir.Expr) *ir.Expr {
				if e.Name == ir.ThreadCount {
					return ir.Index(threads)
				}
				return nil
			})
			if n.Op != ir.Const || bytes(n, r) > uint64(l.fn.Target.PrivateBytes) {
				return false
			}
		}
		return true
	}
	if size.Op != ir.Const {
		return false
	}
	total := bytes(size, r)
	for _, other := range l.fn.Regions {
		if !other.Dynamic && (!other.Private || !l.fn.Target.SIMT()) {
			total += bytes(other.Len, other)
		}
	}
	return total <= uint64(l.fn.Target.SharedBytes)
}

// expand writes e in terms of the arguments, as far as it can.
func expand(e *ir.Expr) *ir.Expr {
	return e.Expand(func(v *ir.Var) bool { return v.Def.Stable() })
}

// isConstant reports whether the C compiler knows the value of the integer e.
func isConstant(e *ir.Expr) bool {
	return knownAtLaunch(e) && !e.Any(func(e *ir.Expr) bool { return e.Op == ir.Ref })
}

// knownAtLaunch reports whether the host can work out the integer e from the arguments.
func knownAtLaunch(e *ir.Expr) bool {
	if !e.Type.IsInteger() {
		return false
	}
	switch {
	case e.Op == ir.Const:
		return true
	case e.Op == ir.Call:
		return e.Name == ir.ThreadCount
	case e.Op == ir.Convert:
		return knownAtLaunch(e.Args[0])
	case e.Op >= ir.Add && e.Op <= ir.Max:
		return knownAtLaunch(e.Args[0]) && knownAtLaunch(e.Args[1])
	}
	_, ok := e.ArgOffset()
	return ok
}
