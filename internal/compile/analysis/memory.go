package analysis

import (
	"maps"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// Written returns all that list may store to through a pointer, or operate on atomically.
func (p PointsTo) Written(list []ir.Stmt) VarSet {
	found := make(VarSet)
	for s := range ir.All(list) {
		switch s := s.(type) {
		case *ir.Assign:
			if s.Dst.Root().Op == ir.Deref {
				maps.Copy(found, p.Holders(s.Dst))
			}
		case *ir.Effect:
			if s.Writes || Synchronises(s) && len(s.Args) > 0 {
				maps.Copy(found, p.Of(s.Args[0]))
			}
		}
	}
	return found
}

// Synchronises reports whether, by e, a thread may come to see what another has written. An atomic
// operation whose result is dropped cannot tell it anything.
func Synchronises(e *ir.Effect) bool {
	return e.Kind == ir.Await || e.Kind == ir.Publish || e.Atomic != nil && e.Result != nil ||
		strings.HasPrefix(e.Name, "suri_sync") || strings.HasPrefix(e.Name, "suri_block_") || e.Name == "suri_ticket"
}

// Synchronised reports whether anything in list Synchronises.
func Synchronised(list []ir.Stmt) bool { return ir.Has(list, Synchronises) }

// Loads returns the outermost places in e that are read through a pointer, or at a varying index.
func Loads(e *ir.Expr) (list []*ir.Expr) {
	if e.Op == ir.Addr {
		return AddressLoads(e.Args[0])
	}
	for part := e; ; part = part.Args[0] {
		if part.Op == ir.Deref || part.Op == ir.Element && part.Args[1].Op != ir.Const {
			return []*ir.Expr{e}
		} else if part.Op != ir.Member && part.Op != ir.Element {
			break
		}
	}
	for _, arg := range e.Args {
		list = append(list, Loads(arg)...)
	}
	return list
}

// AddressLoads returns the Loads that it takes to find a place.
func AddressLoads(place *ir.Expr) []*ir.Expr {
	switch place.Op {
	case ir.Member:
		return AddressLoads(place.Args[0])
	case ir.Element:
		return append(AddressLoads(place.Args[0]), Loads(place.Args[1])...)
	case ir.Deref:
		return Loads(place.Args[0])
	default:
		return Loads(place)
	}
}

// Depends reports whether list names a part of a variable to which s may assign.
func Depends(list []ir.Stmt, s ir.Stmt) bool {
	return ir.Has([]ir.Stmt{s}, func(a *ir.Assign) bool {
		written := a.Dst
		for written.Root().Op == ir.Ref && !written.FixedPlace() {
			written = written.Args[0]
		}
		return ir.Has(list, func(s ir.Stmt) bool {
			return slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return touches(e, written) })
		})
	})
}

// touches reports whether e names a part of the fixed place, or something of which that is a part.
func touches(e, place *ir.Expr) bool {
	if !e.FixedPlace() {
		return slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return touches(arg, place) })
	}
	holds := func(whole, part *ir.Expr) bool { return part.Any(func(e *ir.Expr) bool { return ir.Equal(e, whole) }) }
	return holds(e, place) || holds(place, e)
}
