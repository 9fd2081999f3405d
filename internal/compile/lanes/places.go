package lanes

import (
	"go/token"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const (
	maxObject = 1024 // bytes
	maxSpace  = 2048 // bytes for each lane
)

// A place is where a value lies: some bytes into an object, an outer variable, or memory.
type place struct {
	object *object
	outer  *ir.Var
	base   *ir.Expr // an address
	offset *ir.Expr
	via    *ir.Expr // the pointer in the source that led to it, if one did
}

// An object is a variable of the round. Its leaves are cells, unless it is indexed by a variable.
// Then it lies in ir.LaneSpace, where each leaf is followed by the same leaf of the other lanes.
type object struct {
	key   any // what stands for it in every attempt
	cells []*cell
	start int64 // in a lane's share of the space
	loops int   // how many were open when it was declared
}

// A cell is a leaf of an object.
type cell struct {
	leaf
	variable *ir.Var // nil if it never changes
	read     bool    // from the variable
	local    bool    // it may have been given a pointer to an object, which no variable can hold
}

// An access is a load, a store or an atomic operation.
type access struct {
	targets        analysis.VarSet // what it may be to, unless it is own
	pos            token.Pos
	writes, atomic bool
	own            bool // it is to an object
}

var (
	laneSpace = ir.Prelude(ir.LaneSpace, ir.I64)
	laneCount = ir.Prelude(ir.LaneCount, ir.I64)
)

func (f *flattener) declare(v *ir.Var, values []value) {
	for _, x := range values[:min(1, len(values))] {
		if x.atom != nil && x.atom.Op == ir.Ref && x.atom.Var.Name == "t" {
			x.atom.Var.Name = v.Name
		}
	}
	f.objects[v] = f.newObject(v, v, values)
}

func (f *flattener) newObject(key any, v *ir.Var, values []value) *object {
	o := &object{key: key, loops: len(f.loops)}
	if f.inMemory[key] {
		f.allocate(o, v.Type, values)
		return o
	}
	for i, l := range leaves(v.Type, 0) {
		c := &cell{leaf: l}
		if v.Mutable {
			c.variable = &ir.Var{Name: v.Name, Type: stored(l.typ), Mutable: true}
			f.emit(&ir.Decl{Var: c.variable, Init: f.storable(c, values[i])})
		}
		o.cells = append(o.cells, c)
		f.held.set(c, &values[i])
	}
	return o
}

// allocate puts o, with the given values, in the lanes' space.
func (f *flattener) allocate(o *object, t *ir.Type, values []value) {
	size := (t.Size + 7) &^ 7
	if o.start, f.space = f.space, f.space+size; f.space > maxSpace {
		refuse(f.pos, "needs more than %d bytes of arrays for each round", maxSpace)
	}
	if slices.ContainsFunc(values, func(v value) bool { return v.to != nil || v.atom.Op != ir.Const || v.atom.Bits != 0 }) {
		f.write(place{object: o, offset: ir.Index(0)}, t, values)
		return
	}
	f.flushStores()
	f.emit(&ir.Effect{Name: clearSpace, Args: []*ir.Expr{ir.Index(o.start), ir.Index(size)}})
	f.epoch++
}

// clearSpace zeroes an object in all lanes.
const clearSpace = "suri_vclear"

// storable returns what the variable of c must hold for v.
func (f *flattener) storable(c *cell, v value) *ir.Expr {
	if v.to != nil && v.to.object != nil {
		c.local = true
		f.checkPointer(c)
		return ir.Index(0)
	}
	return f.number(v)
}

func (f *flattener) checkPointer(c *cell) {
	if c.local && c.read {
		f.refusePointer()
	}
}

func (f *flattener) refusePointer() {
	refuse(f.pos, "keeps a pointer or slice to one of the round's own variables, and which one depends on data; use an index")
}

// place returns where e lies.
func (f *flattener) place(e *ir.Expr) place {
	switch e.Op {
	case ir.Ref:
		if o := f.objects[e.Var]; o != nil {
			return place{object: o, offset: ir.Index(0)}
		}
		return place{outer: e.Var, offset: ir.Index(0)}
	case ir.Member:
		return f.move(f.place(e.Args[0]), ir.Index(e.Args[0].Type.Fields[e.Field].Offset))
	case ir.Element:
		return f.index(f.place(e.Args[0]), e.Args[1], e.Type)
	case ir.Deref:
		return f.pointer(e.Args[0])
	default:
		return place{object: f.newObject(e, &ir.Var{Name: "t", Type: e.Type}, f.values(e)), offset: ir.Index(0)}
	}
}

// pointer returns the place at which e points.
func (f *flattener) pointer(e *ir.Expr) place {
	p := *f.values(e)[0].to
	p.via = e
	return p
}

func (f *flattener) move(p place, bytes *ir.Expr) place {
	p.offset = f.name(p.offset.Plus(bytes))
	return p
}

func (f *flattener) index(p place, i *ir.Expr, elem *ir.Type) place {
	return f.move(p, ir.Cast(ir.I64, f.atom(i)).Times(ir.Index(elem.Size)))
}

func (f *flattener) baseOf(p place) *ir.Expr {
	switch {
	case p.object != nil:
		f.refusePointer()
	case p.outer != nil:
		return f.capture(p.outer.Expr().Addr())
	}
	return p.base
}

func (f *flattener) address(p place) *ir.Expr { return f.name(f.baseOf(p).Plus(p.offset)) }

// at returns a pointer to the t at p, in memory.
func (f *flattener) at(p place, t *ir.Type, writes bool) *ir.Expr {
	a := &access{pos: f.pos, writes: writes, own: p.object != nil}
	switch {
	case a.own:
		p.base = f.name(laneSpace.Plus(laneCount.Times(ir.Index(p.object.start))))
		p.offset = f.name(p.offset.Times(laneCount).Plus(f.lane.Expr().Times(ir.Index(t.Size))))
	case p.outer != nil:
		p.base, a.targets = f.baseOf(p), f.pointsTo.Exactly(p.outer.Expr().Addr())
	default:
		a.targets = f.pointsTo.Exactly(p.via)
	}
	pointer := at(t, p.base, p.offset)
	f.accesses[pointer] = a
	return pointer
}

// isVariable reports whether the target v is neither a buffer nor a Shared or Private slice.
func (r *round) isVariable(v *ir.Var) bool {
	return (v == r.fn.Args || analysis.NotBuffer(v)) && r.fn.RegionOf(v) == nil
}

func at(t *ir.Type, base, offset *ir.Expr) *ir.Expr {
	return ir.Prelude("suri_at_"+t.Name, ir.PointerTo(t), base, offset)
}

// cellAt returns the cell for p, a place in an object, or nil if the object is in memory.
func (f *flattener) cellAt(p place, t *ir.Type) *cell {
	o := p.object
	if o == nil || o.cells == nil {
		return nil
	}
	if p.offset.Op != ir.Const {
		f.inMemory[o.key], f.learnt = true, true
	} else if i := slices.IndexFunc(o.cells, func(c *cell) bool { return c.offset == p.offset.Int64() && c.typ.Name == t.Name }); i >= 0 {
		return o.cells[i]
	}
	// This attempt will be thrown away, or a check that always fails stands before the access.
	c := &cell{leaf: leaf{-1, t}}
	f.held.set(c, new(valueOf(ir.ZeroOf(stored(t)), t)))
	return c
}

// read returns the leaves of the t at p.
func (f *flattener) read(p place, t *ir.Type) (list []value) {
	for _, l := range leaves(t, 0) {
		list = append(list, f.readLeaf(f.move(p, ir.Index(l.offset)), l.typ))
	}
	return list
}

func (f *flattener) readLeaf(p place, t *ir.Type) value {
	if c := f.cellAt(p, t); c != nil {
		if f.held.get(c) == nil {
			c.read = true
			f.checkPointer(c)
			f.held.set(c, new(valueOf(f.define(c.variable.Name, c.variable.Expr()), t)))
		}
		return *f.held.get(c)
	}
	if v := p.outer; v != nil && p.offset.Op == ir.Const && p.offset.Bits < uint64(v.Type.Size) {
		whole := v.Expr()
		if v.Space == ir.Table {
			whole = v.Def
		}
		return valueOf(f.capture(part(whole, p.offset.Int64())), t)
	}
	if t == ir.Bool {
		return value{atom: f.name(ir.Binary(ir.Ne, f.load(p, ir.U8), ir.Int(ir.U8, 0)))}
	}
	return valueOf(f.load(p, stored(t)), t)
}

func (f *flattener) load(p place, t *ir.Type) *ir.Expr {
	pointer := f.at(p, t, false)
	key := operationOf(pointer)
	if key.epoch = f.epoch; f.known.get(key) == nil {
		f.flushStores()
		f.known.set(key, f.define("t", pointer.Deref()))
	}
	return f.known.get(key)
}

// write stores values as the t at p.
func (f *flattener) write(p place, t *ir.Type, values []value) {
	if p.outer != nil {
		refuse(f.pos, "changes %s, which outlives the round; only sums, minima and maxima that the loop does not read are split between lanes", p.outer.Name)
	}
	for i, l := range leaves(t, 0) {
		to := f.move(p, ir.Index(l.offset))
		if c := f.cellAt(to, l.typ); c != nil {
			f.assign(p.object, c, &values[i])
			continue
		}
		x := f.number(values[i])
		if l.typ == ir.Bool {
			x = f.name(ir.Cast(ir.U8, x))
		}
		f.stores = append(f.stores, &ir.Assign{Dst: f.at(to, x.Type, true).Deref(), Src: x, Pos: f.pos})
		f.epoch++
	}
}

func (f *flattener) assign(o *object, c *cell, v *value) {
	if c.variable == nil {
		return
	}
	for _, loop := range f.loops[o.loops:] {
		if key := (change{loop, o.key, c.offset}); !f.carried[key] {
			f.carried[key], f.learnt = true, true
		}
	}
	f.held.set(c, v)
	if f.written = append(f.written, c); !slices.Contains(f.dirty, c) {
		f.dirty = append(f.dirty, c)
	}
}

// forget notes that no atom is known to have the values of cells.
func (f *flattener) forget(cells []*cell) {
	for _, c := range cells {
		f.held.set(c, nil)
	}
}

// flush brings variables and memory up to date, as they must be before any jump.
func (f *flattener) flush() {
	for _, c := range f.dirty {
		f.emit(&ir.Assign{Dst: c.variable.Expr(), Src: f.storable(c, *f.held.get(c))})
	}
	f.dirty = nil
	f.flushStores()
}

func (f *flattener) flushStores() {
	for _, s := range f.stores {
		f.emit(s)
	}
	f.stores = nil
}
