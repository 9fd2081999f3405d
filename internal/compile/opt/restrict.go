package opt

import (
	"cmp"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// restrictBuffers tells the C compiler, in a launch whose buffers do not overlap, that they do not.
// It can then keep elements in registers, move loads above stores, and read through the read-only cache.
func restrictBuffers(u *unit) {
	pointers := analysis.FindPointsTo(u.Func)
	written, synchronised := pointers.Written(u.Body), analysis.Synchronised(u.Body)
	var top []ir.Stmt
	data := make(map[int64]*ir.Expr) // by offset
	for _, slice := range analysis.Slices(u.Args.Expr()) {
		offset, _ := slice.ArgOffset()
		op := interval.Reads
		if pointers.Of(slice).Any(func(buffer *ir.Var) bool { return written[buffer] }) {
			op = interval.Writes
		}
		u.step(op, offset, slice.Type.Elem.Size)
		if op == interval.Reads || !synchronised { // or what another thread wrote might be taken from a register
			v := &ir.Var{Name: "buffer", Type: ir.PointerTo(slice.Type.Elem), Restrict: true}
			top, data[offset] = append(top, &ir.Decl{Var: v, Init: slice.Member(ir.SliceData)}), v.Expr()
		}
	}

	direct := true // every use of a buffer goes through its new pointer
	var through func(e *ir.Expr) *ir.Expr
	through = func(e *ir.Expr) *ir.Expr {
		offset, isArg := e.ArgOffset()
		switch {
		case (e.Op == ir.Addr || e.Op == ir.Element && !isArg) && e.Args[0].Root().Var == u.Args && e.Args[0].Type.HasPointers():
			direct = false
			return e
		case !isArg:
			return nil
		case !e.Type.HasPointers():
			return e
		case e.Type.Kind == ir.Pointer:
			return cmp.Or(data[offset], e)
		}
		parts := e.Parts()
		for i, part := range parts {
			parts[i] = part.Rewrite(through)
		}
		return ir.ComposeOf(e.Type, parts...)
	}
	if body := ir.Substitute(u.Body, through); direct {
		u.Body = slices.Concat(top, body)
	}
}
