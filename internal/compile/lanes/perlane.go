package lanes

import (
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/reduction"
)

// What no instruction does for a whole vector is done for one active lane after another, by way of
// rows of 8 bytes for each lane. These follow the round's objects in ir.LaneSpace.

// row returns the address of the given row.
func (e *emitter) row(i int) *ir.Expr {
	e.spilled = max(e.spilled, int64(i)+1)
	return laneSpace.Plus(laneCount.Times(ir.Index(e.space + 8*int64(i))))
}

// register returns the address of register i of a value in memory at start, with elements of the given size.
func (e *emitter) register(start *ir.Expr, i int, size int64) *ir.Expr {
	return start.Plus(ir.Index(int64(i) * size).Times(e.perRegister(max(size, 4))))
}

// do writes an operation of the prelude that has no result.
func (e *emitter) do(name string, args ...*ir.Expr) {
	e.chargeLevels(costOf(name))
	e.add(&ir.Effect{Name: name, Args: args})
}

// spill returns, for each atom, a function that gives its value in a lane.
func (e *emitter) spill(atoms ...*ir.Expr) (values []func(lane *ir.Expr) *ir.Expr) {
	vectors := make([]regs, len(atoms))
	for i, x := range atoms {
		if e.shapes.Of(x).Varying {
			vectors[i] = e.get(x, e.sizeOf(x))
		}
	}
	for i, x := range atoms {
		if vectors[i] == nil {
			stride := e.shapes.Of(x).Stride
			values = append(values, func(lane *ir.Expr) *ir.Expr {
				if stride == 0 {
					return x
				}
				return x.Plus(ir.Cast(x.Type, lane.Times(ir.Index(stride))))
			})
			continue
		}
		t := element(x.Type, e.sizeOf(x))
		for k, r := range vectors[i] {
			e.do("suri_vput", e.register(e.row(i), k, t.Size), r)
		}
		values = append(values, func(lane *ir.Expr) *ir.Expr {
			return ir.Cast(x.Type, at(t, e.row(i), lane.Times(ir.Index(t.Size))).Deref())
		})
	}
	return values
}

func (e *emitter) activeBits() *ir.Expr { return e.bits(e.get(e.out.mask, e.maskSize)) }

// perLane runs what body makes of the atoms' values for each active lane, lowest first, at the given
// cost for each. If t is not nil, body also gives a t for the lane, and perLane returns those.
func (e *emitter) perLane(atoms []*ir.Expr, t *ir.Type, cost float64, body func(values []*ir.Expr) *ir.Expr) regs {
	active := e.activeBits()
	spilled := e.spill(atoms...)
	results, done := e.row(len(atoms)), &ir.Label{Used: true}
	left := e.variables("left", regs{active})[0]
	e.chargeLanes(cost + float64(len(atoms)) + laneLoopCost)
	e.add(&ir.Block{Label: done, Body: []ir.Stmt{&ir.Loop{Body: e.nested(0, func() {
		e.add(&ir.If{Cond: ir.Binary(ir.Eq, left, ir.Int(ir.U64, 0)), Then: []ir.Stmt{&ir.Exit{Label: done}}})
		lane := e.scalar("lane", ir.Prelude("suri_vfirst", ir.I64, left))
		e.add(&ir.Assign{Dst: left, Src: ir.Binary(ir.And, left, left.Minus(ir.Int(ir.U64, 1)))})
		values := make([]*ir.Expr, len(atoms))
		for i, value := range spilled {
			values[i] = value(lane)
		}
		if result := body(values); t != nil {
			kept := element(t, max(t.Size, 4))
			e.add(&ir.Assign{Dst: at(kept, results, lane.Times(ir.Index(kept.Size))).Deref(), Src: ir.Cast(kept, result)})
		}
	})}}})
	if t == nil {
		return nil
	}
	e.charge(reloadCost)
	return e.fetch(registerType(t, max(t.Size, 4)), results)
}

// fetch loads registers of type t from start, whichever lanes are active.
func (e *emitter) fetch(t *ir.Type, start *ir.Expr) (result regs) {
	for i := range e.registers(t.Size) {
		result = append(result, e.op("suri_vget"+suffix(t), t, e.register(start, i, t.Size)))
	}
	return result
}

// callPerLane works out what d declares, as scalar code would.
func (e *emitter) callPerLane(d *ir.Decl) regs {
	return e.perLane(d.Init.Args, d.Init.Type, scalarCost(d.Init), func(values []*ir.Expr) *ir.Expr {
		call := *d.Init
		call.Args = values
		return &call
	})
}

func (e *emitter) effect(s *ir.Effect) {
	switch s.Name {
	case clearSpace:
		e.chargeLanes(float64(s.Args[1].Int64()) / 32)
		e.do(clearSpace, laneSpace.Plus(laneCount.Times(s.Args[0])), laneCount.Times(s.Args[1]))
	case accumulate:
		e.accumulate(s)
	default:
		e.blame(s.Args[0], "", func() { e.atomic(s) })
	}
}

func (e *emitter) atomic(s *ir.Effect) {
	pointer := s.Args[0]
	var t *ir.Type
	if s.Result != nil {
		t = s.Result.Type
	}
	atoms := append([]*ir.Expr{pointer.Args[0], pointer.Args[1]}, s.Args[1:]...)
	result := e.perLane(atoms, t, 1.3*atomicCost, func(values []*ir.Expr) *ir.Expr {
		one := *s
		one.Args = append([]*ir.Expr{at(pointer.Type.Elem, values[0], values[1])}, values[2:]...)
		if e.add(&one); t == nil {
			return nil
		}
		one.Result = &ir.Var{Name: "old", Type: t}
		return one.Result.Expr()
	})
	if t != nil {
		e.keep(s.Result, max(t.Size, 4), result)
		e.slots[s.Result] = e.open()
	}
}

// accumulate adds each lane's share of a reduction to its part.
func (e *emitter) accumulate(s *ir.Effect) {
	share := s.Args[1]
	t := share.Type
	some := (&ir.Var{Type: t}).Expr()
	op := s.Atomic(some, []*ir.Expr{some}).Op
	shares := e.blend(e.get(e.out.mask, t.Size), e.own(share), e.own(reduction.Identity(op, t)))
	for i := range shares {
		first := ir.Binary(ir.And, e.done.Plus(ir.Index(int64(i)).Times(e.perRegister(t.Size))), ir.Index(reduction.Parts-1))
		address := e.scalar("parts", s.Args[0].Plus(first.Times(ir.Index(t.Size))))
		old := e.op("suri_vget"+suffix(shares[i].Type), shares[i].Type, address)
		e.do("suri_vput", address, e.combine(op, t, regs{old}, shares[i:i+1])[0])
	}
}
