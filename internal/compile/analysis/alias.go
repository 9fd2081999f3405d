package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// A VarSet is a set of variables. As things that can be pointed at, it holds local variables, tables, the Data of a
// region for that region, and for each buffer a Var in the space Args, whose Def is its slice.
type VarSet map[*ir.Var]bool

// Any reports whether f is true of a member of set.
func (set VarSet) Any(f func(*ir.Var) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(set)), f)
}

// NotBuffer reports whether v, as a thing that can be pointed at, is anything but a buffer.
func NotBuffer(v *ir.Var) bool { return v.Space != ir.Args }

// Buffers returns the slices of the buffers in set, in the order of the arguments.
func (set VarSet) Buffers() (list []*ir.Expr) {
	for v := range set {
		if v.Space == ir.Args && v.Def != nil {
			list = append(list, v.Def)
		}
	}
	slices.SortFunc(list, byOffset)
	return list
}

func byOffset(a, b *ir.Expr) int {
	x, _ := a.ArgOffset()
	y, _ := b.ArgOffset()
	return cmp.Compare(x, y)
}

// Bytes returns the size of a buffer.
func Bytes(slice *ir.Expr) *ir.Expr {
	return slice.Member(ir.SliceCap).Times(ir.Index(slice.Type.Elem.Size))
}

// Apart returns the conditions under which no buffer in a overlaps a different one in b. If maySame,
// two that begin together pass.
func Apart(a, b VarSet, maySame bool) (conditions []*ir.Expr) {
	start := func(slice *ir.Expr) *ir.Expr { return ir.Prelude("suri_address", ir.I64, slice.Member(ir.SliceData)) }
	for _, first := range a.Buffers() {
		for _, second := range b.Buffers() {
			x, y := first, second
			if byOffset(x, y) > 0 {
				x, y = y, x
			}
			if x != y {
				conditions = append(conditions, ir.Prelude("suri_apart", ir.Bool, start(x), Bytes(x), start(y), Bytes(y), ir.Truth(maySame)))
			}
		}
	}
	return conditions
}

// PointsTo says what each variable may point at, at any time and from any of its parts.
type PointsTo map[*ir.Var]VarSet

// FindPointsTo follows every pointer in fn.
func FindPointsTo(fn *ir.Func) PointsTo {
	p := PointsTo{fn.Args: make(VarSet)}
	for _, slice := range Slices(fn.Args.Expr()) {
		p[fn.Args][&ir.Var{Name: "buffer", Type: slice.Type, Space: ir.Args, Def: slice}] = true
	}
	for _, r := range fn.Regions {
		p[r.Data] = VarSet{r.Data: true}
	}
	for changed := true; changed; {
		changed = false
		flow := func(holders, values VarSet) {
			for h := range holders {
				if p[h] == nil {
					p[h] = make(VarSet)
				}
				before := len(p[h])
				maps.Copy(p[h], values)
				changed = changed || len(p[h]) > before
			}
		}
		for s := range ir.All(fn.Body) {
			switch s := s.(type) {
			case *ir.Decl:
				flow(VarSet{s.Var: true}, p.Of(s.Init))
			case *ir.Assign:
				flow(p.Holders(s.Dst), p.Of(s.Src))
			case *ir.Effect:
				if s.Name == "suri_copy" {
					flow(p.Of(s.Args[0]), p.Of(s.Args[1].Deref()))
				}
			}
		}
	}
	return p
}

// Of returns what the value e may point at.
func (p PointsTo) Of(e *ir.Expr) VarSet {
	if !e.Type.HasPointers() {
		return nil
	}
	found := make(VarSet)
	if start, ok := e.ArgOffset(); ok {
		for buffer := range p[e.Root().Var] {
			if offset, _ := buffer.Def.ArgOffset(); offset >= start && offset < start+e.Type.Size {
				found[buffer] = true
			}
		}
		return found
	}
	switch e.Op {
	case ir.Addr:
		return p.Holders(e.Args[0])
	case ir.Ref, ir.Deref:
		for h := range p.Holders(e) {
			maps.Copy(found, p[h])
		}
	default:
		for _, arg := range e.Args {
			maps.Copy(found, p.Of(arg))
		}
	}
	return found
}

// Exactly is Of, but tells apart the pointers in a variable that has a Def.
func (p PointsTo) Exactly(e *ir.Expr) VarSet {
	return p.Of(e.Expand(func(v *ir.Var) bool { return v.Type.HasPointers() }))
}

// Holders returns what the place e may be a part of.
func (p PointsTo) Holders(e *ir.Expr) VarSet {
	switch root := e.Root(); root.Op {
	case ir.Ref:
		return VarSet{root.Var: true}
	case ir.Deref:
		return p.Of(root.Args[0])
	default:
		return nil
	}
}

// Addressed returns the variables whose address body takes.
func Addressed(body []ir.Stmt) VarSet {
	found := make(VarSet)
	ir.Visit(body, func(e *ir.Expr) {
		if e.Op == ir.Addr && e.Args[0].Root().Op == ir.Ref {
			found[e.Args[0].Root().Var] = true
		}
	})
	return found
}

// Slices returns the slices in e, in order.
func Slices(e *ir.Expr) (list []*ir.Expr) {
	switch {
	case e.Type.Kind == ir.Slice:
		return []*ir.Expr{e}
	case !e.Type.HasPointers():
		return nil
	}
	for _, part := range e.Parts() {
		list = append(list, Slices(part)...)
	}
	return list
}
