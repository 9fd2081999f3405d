package lower

import "github.com/suri/suri/internal/compile/ir"

// largeCopy is the size above which NVRTC may leave out a variable that an array passes through.
const largeCopy = 64

// moveViews turns into a memmove each assignment between arrays that may share only some elements,
// which C leaves undefined. Both must then be views: arrays that were converted from slices, to
// one of the given types. Any other array is either the same as a view of its type, or apart from it.
//
// It runs on a whole kernel, since a loop can take a view back to an earlier statement.
func moveViews(body []ir.Stmt, views map[string]bool) []ir.Stmt {
	if len(views) == 0 {
		return body
	}
	return ir.Map(body, func(s ir.Stmt) []ir.Stmt {
		a, ok := s.(*ir.Assign)
		if !ok || !views[a.Dst.Type.Name] || !mayBeView(a.Dst) || !mayBeView(a.Src) && !mayStandForView(a.Src) {
			return []ir.Stmt{s}
		}
		first := func(array *ir.Expr) *ir.Expr { return array.At(ir.Index(0)).Addr() }
		return []ir.Stmt{&ir.Effect{Name: "suri_copy", Args: []*ir.Expr{first(a.Dst), first(a.Src), length(a.Dst)}, Writes: true, Pos: a.Pos}}
	})
}

func mayBeView(array *ir.Expr) bool { return array.Op == ir.Deref && mayBeConverted(array.Args[0]) }

// mayStandForView reports whether the C compiler might read a view in place of array, its copy.
func mayStandForView(array *ir.Expr) bool {
	root := array.Root()
	return array.Type.Size > largeCopy && (root.Op == ir.Deref || root.Op == ir.Ref && root.Var.Space == ir.Local)
}

// mayBeConverted reports whether the pointer p may have been converted from a slice.
func mayBeConverted(p *ir.Expr) bool {
	switch {
	case p.Op == ir.Offset:
		return mayBeConverted(p.Args[0])
	case p.Op == ir.Ref && p.Var.Def != nil:
		return mayBeConverted(p.Var.Def)
	case p.Op == ir.Member:
		return p.Args[0].Type.Kind != ir.Slice
	}
	return p.Op != ir.Addr
}
