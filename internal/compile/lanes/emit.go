package lanes

import "github.com/suri/suri/internal/compile/ir"

const maxLanes = 64

// An emitter writes the routine for a round.
//
// A value that is uniform or linear keeps its statement, which then gives it for the gang's first
// lane. Any value is put into registers only on demand, in the slot that follows its declaration.
type emitter struct {
	*narrowing
	slopes   *slopes
	packs    int
	maskSize int64 // of the elements that the masks of regions are made for

	out      *slot
	prologue *slot
	slots    map[*ir.Var]*slot
	decls    map[*ir.Var]*ir.Decl
	forms    map[form]regs
	natives  map[*ir.Var]bool
	indexes  scoped[indexKey, *gatherIndex]

	regions []*region
	labels  map[*ir.Label]*ir.Label
	giveUp  *ir.Label
	count   *ir.Expr // of the gang's lanes that have a round
	alive   *ir.Expr // their mask
	done    *ir.Expr // the rounds before the gang
	trips   float64  // of the next Loop
	spilled int64    // the most operands that perLane has needed

	reach    map[*ir.Expr]int64 // the bytes that a gather can span with 32-bit indices, by its at
	cost     estimate
	expenses []expense
	carried  int // the most registers that a loop hands from round to round
}

// A slot is a statement list to which more can be added later.
type slot struct {
	block  *ir.Block
	mask   *ir.Expr // an atom: the lanes that are active here
	weight float64  // how often it runs for a gang
}

func emit(n *narrowing, packs int, maskSize int64) (*ir.Routine, *emitter) {
	e := &emitter{
		narrowing: n, slopes: guessSlopes(n.round, n.shapes), packs: packs, maskSize: maskSize,
		slots: make(map[*ir.Var]*slot), decls: make(map[*ir.Var]*ir.Decl),
		forms: make(map[form]regs), natives: make(map[*ir.Var]bool),
		labels: make(map[*ir.Label]*ir.Label), giveUp: &ir.Label{Used: true}, reach: make(map[*ir.Expr]int64),
		prologue: &slot{block: new(ir.Block)},
	}
	lo, hi := &ir.Var{Name: "lo", Type: ir.I64}, &ir.Var{Name: "hi", Type: ir.I64}
	next := &ir.Var{Name: "next", Type: ir.I64, Mutable: true}
	e.out = e.prologue
	gang := e.nested(1, func() {
		e.add(&ir.Decl{Var: n.index, Init: next.Expr()}, &ir.Decl{Var: n.lane, Init: ir.Index(0)})
		count := ir.Binary(ir.Min, hi.Expr().Minus(next.Expr()), laneCount)
		for _, limit := range n.limits {
			count = ir.Binary(ir.Min, count, limit)
			e.charge(4)
		}
		e.count = e.scalar("count", count)
		e.exitIf(e.count.Less(ir.Index(1)), e.giveUp)
		e.slots[n.index], e.slots[n.lane] = e.open(), e.open()
		e.done = next.Expr().Minus(lo.Expr())
		e.gang()
		e.add(&ir.Assign{Dst: next.Expr(), Src: next.Expr().Plus(e.count)})
	})
	for level, cost := range e.cost {
		e.cost[level] = max(cost, cycleCost*e.exposed(n.body))
	}
	body := splice([]ir.Stmt{
		e.prologue.block,
		&ir.Decl{Var: next, Init: lo.Expr()},
		&ir.Block{Label: e.giveUp, Body: []ir.Stmt{&ir.Loop{Body: gang}}},
	})
	return &ir.Routine{
		Params: append([]*ir.Var{lo, hi}, n.params...), Body: ir.RemoveDead(body, next.Expr()), Result: next.Expr(),
		Packs: packs, Space: n.space + 8*e.spilled,
	}, e
}

// gang writes the code for one gang.
func (e *emitter) gang() {
	e.alive = e.below(e.count)
	e.out.mask = e.alive
	e.region(e.alive, nil, e.body)
	if e.leaks(e.body, nil) {
		e.exitIf(ir.Prelude("suri_vfaulted", ir.Bool), e.giveUp)
	}
}

// splice returns list with the statements of each slot in its place.
func splice(list []ir.Stmt) []ir.Stmt {
	return ir.Map(list, func(b *ir.Block) []ir.Stmt {
		if b.Label == nil || !b.Label.Used {
			return b.Body
		}
		return []ir.Stmt{b}
	})
}

func (e *emitter) add(list ...ir.Stmt) {
	e.out.block.Body = append(e.out.block.Body, list...)
}

// open adds an empty slot here.
func (e *emitter) open() *slot {
	s := &slot{new(ir.Block), e.out.mask, e.out.weight}
	e.add(s.block)
	return s
}

// within runs body with its code going to s.
func (e *emitter) within(s *slot, body func()) {
	outer := e.out
	e.out = s
	body()
	e.out = outer
}

// nested returns what body writes, which runs the given number of times for each time here.
func (e *emitter) nested(times float64, body func()) []ir.Stmt {
	s := &slot{new(ir.Block), e.out.mask, times * e.out.weight}
	if e.out == e.prologue {
		s.weight = times
	}
	defer e.indexes.restore(e.indexes.mark())
	e.within(s, body)
	return s.block.Body
}

func (e *emitter) exit(label *ir.Label) {
	label.Used = true
	e.add(&ir.Exit{Label: label})
}

func (e *emitter) exitIf(cond *ir.Expr, label *ir.Label) {
	e.rarely(cond, func() { e.exit(label) })
}

// rarely writes body under a condition that seldom holds.
func (e *emitter) rarely(cond *ir.Expr, body func()) {
	e.charge(branchCost)
	e.add(&ir.If{Cond: ir.Prelude("suri_unlikely", ir.Bool, cond), Then: e.nested(0, body)})
}

// list writes the statements of a list. One that repeats must end once it has no lanes.
func (e *emitter) list(list []ir.Stmt, repeats bool) {
	for i, s := range list {
		e.stmt(s)
		if ir.Is[*ir.Exit](s) || !e.leaks(list[i:i+1], nil) {
			continue
		}
		e.refresh()
		if !ir.Is[*ir.Check](s) && (repeats || e.needsLanes(list[i+1:])) {
			e.charge(branchCost)
			e.add(&ir.If{Cond: ir.Negate(e.any(e.out.mask)), Then: e.nested(0, func() { e.exit(e.innermost().end) })})
		}
	}
}

func (e *emitter) stmt(s ir.Stmt) {
	for _, a := range e.before[s] {
		e.test(a)
	}
	switch s := s.(type) {
	case *ir.Decl:
		e.declare(s)
	case *ir.Assign:
		if s.Dst.Op == ir.Deref {
			e.blame(s.Dst.Args[0], "writes", func() { e.store(s.Dst.Args[0], s.Src) })
		} else {
			e.assign(s)
		}
	case *ir.Check:
		e.check(s)
	case *ir.Fault:
		e.fault(s)
	case *ir.Effect:
		e.effect(s)
	case *ir.If:
		e.branch(s)
	case *ir.Block:
		e.block(s)
	case *ir.Exit:
		if e.shapes.Diverges(s) {
			e.leave(s.Label, e.out.mask, len(e.regions)-1)
			e.exit(e.innermost().end)
		} else {
			e.exit(e.labels[s.Label])
		}
	case *ir.Loop:
		e.loop(s)
	}
}

func (e *emitter) loop(s *ir.Loop) {
	trips, before := e.trips, e.cost
	e.add(&ir.Loop{Body: e.nested(trips, func() {
		if e.leaks(s.Body, nil) {
			e.refresh()
		}
		e.list(s.Body, true)
	})})
	waiting := e.out.weight * trips * cycleCost * max(e.recurrence(s, gatherCycles), e.exposed(s.Body))
	for level, cost := range e.cost {
		e.cost[level] = max(cost, before[level]+waiting)
	}
	registers := 0
	for v := range carriedBy(s) {
		if x := v.Expr(); e.shapes.Of(x).Varying {
			registers += e.registers(e.sizeOf(x))
		}
	}
	e.carried = max(e.carried, registers)
}

func (e *emitter) declare(d *ir.Decl) {
	v, varying := d.Var, e.shapes.Of(d.Var.Expr()).Varying
	switch size := e.sizeOf(v.Expr()); {
	case !varying:
		e.charge(scalarCost(d.Init))
		e.add(d)
	case v.Mutable:
		e.forms[form{operandOf(v.Expr()), size}] = e.variables(v.Name, e.get(d.Init, size))
	case d.Init.Op == ir.Ref:
		size = e.sizeOf(d.Init)
		e.keep(v, size, e.copies(v.Name, e.forms[form{operandOf(d.Init), size}]))
	case d.Init.Op == ir.Deref:
		e.blame(d.Init.Args[0], "reads", func() { e.keep(v, max(v.Type.Size, 4), e.load(d.Init.Args[0])) })
	case e.guarded[v]:
		e.keep(v, 4, e.guess(d))
	}
	if !v.Mutable {
		e.slots[v] = e.open()
		e.decls[v] = d
	}
}

func (e *emitter) assign(a *ir.Assign) {
	if !e.shapes.Of(a.Dst).Varying {
		e.add(a)
		return
	}
	size := e.sizeOf(a.Dst)
	dst, src := e.forms[form{operandOf(a.Dst), size}], e.get(a.Src, size)
	if e.shapes.Partial(a) {
		src = e.blend(e.get(e.out.mask, size), src, dst)
	}
	e.set(dst, src)
}
