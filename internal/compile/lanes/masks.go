package lanes

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// A region is code that runs for a set of lanes, from which some may leave.
type region struct {
	mask  regs      // Mutable, or nil if no lane leaves but by the end
	label *ir.Label // of the source's Block, if it is one
	end   *ir.Label
}

func (e *emitter) branch(s *ir.If) {
	then, otherwise := e.likelihood(s)
	if e.shapes.Of(s.Cond).Uniform() {
		e.charge(branchCost)
		side := func(list []ir.Stmt, times float64) []ir.Stmt { return e.nested(times, func() { e.list(list, false) }) }
		e.add(&ir.If{Cond: s.Cond, Then: side(s.Then, then), Else: side(s.Else, otherwise)})
		return
	}
	if exit := ir.FinalExit(s.Then); exit != nil && len(s.Then) == 1 {
		e.leave(exit.Label, s.Cond, len(e.regions))
	} else {
		e.side(s.Then, s.Cond, true, then)
	}
	if len(s.Else) > 0 && e.leaks(s.Then, nil) {
		e.refresh()
	}
	e.side(s.Else, s.Cond, false, otherwise)
}

// where returns the active lanes in which the atom cond has the given truth.
func (e *emitter) where(cond *ir.Expr, truth bool) regs {
	if def := cond.Var.Def; def != nil && def.Op == ir.Not {
		return e.where(def.Args[0], !truth)
	}
	pick := map[bool]string{true: "suri_vboth", false: "suri_vunless"}[truth]
	return e.each(pick, nil, e.get(e.out.mask, e.maskSize), e.get(cond, e.maskSize))
}

// side writes the side of a branch on a varying cond that a round takes with the given likelihood.
func (e *emitter) side(list []ir.Stmt, cond *ir.Expr, truth bool, likelihood float64) {
	if len(list) == 0 {
		return
	}
	mask := e.maskOf(e.maskSize, e.where(cond, truth))
	switch body := func() { e.region(mask, nil, list) }; {
	case likelihood == 0:
		e.rarely(e.any(mask), body)
	case e.needsLanes(list):
		e.charge(branchCost)
		e.add(&ir.If{Cond: e.any(mask), Then: e.nested(someLane(likelihood), body)})
	default:
		body()
	}
}

func (e *emitter) block(b *ir.Block) {
	e.trips = e.tripsOf(b.Label)
	if e.shapes.Divergent(b.Label) {
		e.trips *= e.idle()
		e.region(e.out.mask, b.Label, b.Body)
		return
	}
	label := new(ir.Label)
	e.labels[b.Label] = label
	e.add(&ir.Block{Label: label, Body: e.nested(1, func() { e.list(b.Body, false) })})
}

// region writes list for the lanes of mask. label is that of the Block that list is the body of, if any.
func (e *emitter) region(mask *ir.Expr, label *ir.Label, list []ir.Stmt) {
	r := &region{label: label, end: new(ir.Label)}
	e.labels[label] = r.end
	e.regions = append(e.regions, r)
	e.add(&ir.Block{Label: r.end, Body: e.nested(1, func() {
		e.out.mask = mask
		if e.leaks(list, nil) && (ir.FinalExit(list) == nil || e.leaks(list[:len(list)-1], nil)) {
			r.mask = e.variables("active", e.get(mask, e.maskSize))
		}
		e.list(list, false)
	})})
	e.regions = e.regions[:len(e.regions)-1]
}

func (e *emitter) innermost() *region { return e.regions[len(e.regions)-1] }

// leave takes the active lanes for which the atom cond holds out of the Block with this label. It
// updates the masks of the first n regions.
func (e *emitter) leave(label *ir.Label, cond *ir.Expr, n int) {
	first := slices.IndexFunc(e.regions, func(r *region) bool { return r.label == label })
	if cond != e.out.mask && first == n-1 {
		e.set(e.innermost().mask, e.where(cond, false))
		return
	}
	gone := e.get(e.out.mask, e.maskSize)
	if cond != e.out.mask {
		gone = e.where(cond, true)
	}
	for _, r := range e.regions[first:max(first, n)] {
		e.set(r.mask, e.each("suri_vunless", nil, r.mask, gone))
	}
}

// refresh reads the active lanes anew.
func (e *emitter) refresh() {
	e.out.mask = e.maskOf(e.maskSize, e.copies("active", e.innermost().mask))
}

// leaks reports whether some lanes may leave list while others stay in the region around it. own has
// the labels that are declared in between.
func (e *emitter) leaks(list []ir.Stmt, own []*ir.Label) bool {
	return slices.ContainsFunc(list, func(s ir.Stmt) bool {
		switch s := s.(type) {
		case *ir.Exit:
			return e.shapes.Diverges(s) && !slices.Contains(own, s.Label)
		case *ir.Check:
			return e.late[s] && !e.passes(s)
		case *ir.Fault:
			return e.late[s]
		case *ir.Block:
			return e.leaks(s.Body, append(own[:len(own):len(own)], s.Label))
		}
		return slices.ContainsFunc(ir.Lists(s), func(inner []ir.Stmt) bool { return e.leaks(inner, own) })
	})
}

// needsLanes reports whether list must be skipped when no lane is active, or is long enough to be worth it.
func (r *round) needsLanes(list []ir.Stmt) bool {
	const worthABranch = 12
	size := 0.0
	for s := range ir.All(list) {
		switch s := s.(type) {
		case *ir.Check, *ir.Fault, *ir.Effect, *ir.Loop:
			return true
		case *ir.If:
			if r.rare[s.Cond.Var] {
				return true
			}
		case *ir.Decl:
			if size += scalarCost(s.Init); s.Init.Op == ir.Deref {
				return true
			}
		case *ir.Assign:
			if s.Dst.Op == ir.Deref {
				return true
			}
		}
	}
	return size > worthABranch
}
