package opt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const (
	maxLocalBytes = 448 << 10 // leaves some room in the 512 KiB that CUDA allows a thread
	minSlotBytes  = 1 << 10   // a smaller variable is left to the C compiler
)

// shareStackSlots lets large variables that are never live together take the same memory, if a
// thread has no room for them side by side. A C compiler does that only for variables in different
// scopes, and inlined helpers have none. It refuses a kernel that still needs too much.
func shareStackSlots(u *unit) {
	if u.Errors.Len() > 0 || localBytes(u.Body) <= maxLocalBytes {
		return
	}
	frame := &ir.Var{Name: "frame", Type: ir.PointerTo(ir.U64)}
	offsets, words := assignSlots(u.Func)
	slot := func(e *ir.Expr) *ir.Expr {
		if offset, ok := offsets[e.Var]; ok {
			return ir.Cast(ir.PointerTo(e.Type), frame.Expr().Offset(ir.Index(offset))).Deref()
		}
		return nil
	}
	u.Regions = append(u.Regions, &ir.Region{Data: frame, Len: ir.Index(words), Private: true})
	u.Body = ir.Map(ir.Substitute(u.Body, slot), func(s ir.Stmt) []ir.Stmt {
		if d, ok := s.(*ir.Decl); ok && slot(d.Var.Expr()) != nil {
			s = &ir.Assign{Dst: slot(d.Var.Expr()), Src: d.Init}
		}
		return []ir.Stmt{s}
	})
	if size := 8*words + localBytes(u.Body); size > maxLocalBytes {
		_, name, _ := strings.Cut(u.Name, ".")
		u.Errors.Addf(u.Pos, "the variables of kernel %s and their copies take %d bytes, but a thread has %d; use a buffer or device.Shared, and pass large arrays by pointer",
			name, size, maxLocalBytes)
	}
}

// assignSlots gives each large variable, largest first, the lowest place that is free while it is
// live. Places and their total are in words of 8 bytes.
func assignSlots(fn *ir.Func) (offsets map[*ir.Var]int64, words int64) {
	var order, placed []*ir.Var
	large := make(analysis.VarSet)
	for d := range ir.Each[*ir.Decl](fn.Body) {
		if d.Var.Type.Size >= minSlotBytes && !large[d.Var] {
			order, large[d.Var] = append(order, d.Var), true
		}
	}
	size := func(v *ir.Var) int64 { return (v.Type.Size + 7) / 8 }
	slices.SortStableFunc(order, func(a, b *ir.Var) int { return cmp.Compare(size(b), size(a)) })
	live := analysis.LiveRanges(fn, large)
	offsets = make(map[*ir.Var]int64)
	for _, v := range order {
		at := int64(0)
		for _, other := range placed { // by their offsets
			if offsets[other] < at+size(v) && live[v].Overlaps(live[other]) {
				at = max(at, offsets[other]+size(other))
			}
		}
		offsets[v], words = at, max(words, at+size(v))
		i, _ := slices.BinarySearchFunc(placed, at, func(v *ir.Var, at int64) int { return cmp.Compare(offsets[v], at) })
		placed = slices.Insert(placed, i, v)
	}
	return offsets, words
}

// localBytes returns the most that the variables in scope take, anywhere in list.
func localBytes(list []ir.Stmt) (most int64) {
	here := int64(0)
	for _, s := range list {
		if v := ir.Declares(s); v != nil {
			here += v.Type.Size
		}
		most = max(most, here)
		for _, inner := range ir.Lists(s) {
			most = max(most, here+localBytes(inner))
		}
	}
	return most
}
