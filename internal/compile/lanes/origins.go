package lanes

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// An origin lists what a pointer may point into.
type origin struct {
	buffers []*ir.Expr // slices among the arguments
	regions []*ir.Var  // the Data of Shared and Private slices
	local   bool       // a variable
}

// origins finds origins. Unlike analysis.Aliases, it tells one buffer from another.
type origins struct {
	fn      *ir.Func
	sources map[*ir.Var][]*ir.Expr // of any part of each variable that holds pointers
	hidden  []*ir.Expr             // pointers that are stored through pointers
	used    map[*ir.Var]bool
}

func findOrigins(fn *ir.Func) *origins {
	o := &origins{fn: fn, sources: make(map[*ir.Var][]*ir.Expr), used: make(map[*ir.Var]bool)}
	note := func(dst, src *ir.Expr) {
		if v := dst.Root().Var; src.Type.HasPointers() && v != nil {
			o.sources[v] = append(o.sources[v], src)
		} else if src.Type.HasPointers() {
			o.hidden = append(o.hidden, src)
		}
	}
	for s := range ir.All(fn.Body) {
		switch s := s.(type) {
		case *ir.Decl:
			note(s.Var.Expr(), s.Init)
		case *ir.Assign:
			note(s.Dst, s.Src)
		case *ir.Effect:
			if s.Name == "suri_copy" {
				note(s.Args[0].Deref(), s.Args[1].Deref())
			}
		}
	}
	ir.Visit(fn.Body, func(e *ir.Expr) { o.used[e.Var] = e.Op == ir.Ref })
	return o
}

// of returns the origin of the pointers in e.
func (o *origins) of(e *ir.Expr) origin {
	s := search{origins: o, seen: make(map[*ir.Var]bool)}
	s.value(e)
	return s.found
}

type search struct {
	*origins
	seen  map[*ir.Var]bool
	found origin
}

func (s *search) value(e *ir.Expr) {
	if !e.Type.HasPointers() {
		return
	}
	switch root := e.Root(); {
	case e.Op == ir.Addr && e.Args[0].Root().Op == ir.Deref:
		s.value(e.Args[0].Root().Args[0])
	case e.Op == ir.Addr:
		s.found.local = true
	case root.Op == ir.Ref && root.Var.Space == ir.Args:
		s.argument(e)
	case root.Op == ir.Ref && root.Var.Def != nil:
		s.value(substitute(e, root.Var.Def))
	case root.Op == ir.Ref:
		s.variable(root.Var)
	case root.Op == ir.Deref && root.Args[0].Op == ir.Ref && root.Args[0].Var.Def != nil:
		s.value(substitute(e, root.Args[0].Var.Def.Deref()))
	case root.Op == ir.Deref: // only variables hold pointers, and this may be any of them
		s.argument(s.fn.Args.Expr())
		for stmt := range ir.All(s.fn.Body) {
			if v := ir.Declares(stmt); v != nil {
				s.variable(v)
			}
		}
	default:
		for _, arg := range root.Args {
			s.value(arg)
		}
	}
}

// substitute returns the part of root that e is of its own.
func substitute(e, root *ir.Expr) *ir.Expr {
	switch e.Op {
	case ir.Member:
		return substitute(e.Args[0], root).Member(e.Field)
	case ir.Element:
		return substitute(e.Args[0], root).At(e.Args[1])
	default:
		return root
	}
}

func (s *search) variable(v *ir.Var) {
	if s.seen[v] {
		return
	}
	s.seen[v] = true
	if s.fn.RegionOf(v) != nil {
		s.found.regions = append(s.found.regions, v)
	}
	for _, source := range s.sources[v] {
		s.value(source)
	}
	if v.Aliased {
		for _, source := range s.hidden {
			s.value(source)
		}
	}
}

// argument adds the slices in e, which is a part of the argument block.
func (s *search) argument(e *ir.Expr) {
	_, fixed := e.ArgOffset()
	switch t := e.Type; {
	case !t.HasPointers():
	case !fixed || t.Kind == ir.Pointer:
		s.argument(e.Args[0])
	case t.Kind == ir.Slice:
		if !slices.ContainsFunc(s.found.buffers, func(b *ir.Expr) bool { return ir.Equal(b, e) }) {
			s.found.buffers = append(s.found.buffers, e)
		}
	case t.Kind == ir.Array:
		for i := range t.Len {
			s.argument(e.At(ir.Index(i)))
		}
	default:
		for i := range t.Fields {
			s.argument(e.Member(i))
		}
	}
}
