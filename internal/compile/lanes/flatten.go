package lanes

import (
	"go/token"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

const (
	maxStatements = 3000 // in a flat round
	maxUnroll     = 32   // rounds
	smallUnrolled = 250  // operations, in a loop that is unrolled whatever it does
	largeUnrolled = 1200 // and in one that indexes an array, which can then live in registers
	maxCopy       = 16   // elements
)

// A round is the body of a loop in flat form.
//
// Every variable is a number or a bool, and every operand an atom: a constant, or a variable that
// never changes. A Decl holds one operation, a load, or a read of a Mutable variable. Memory is
// reached through at, and pointers are integers. There is no For.
type round struct {
	fn       *ir.Func
	body     []ir.Stmt
	index    *ir.Var    // the loop's variable
	lane     *ir.Var    // its distance from the gang's first
	params   []*ir.Var  // what the round takes from outside
	args     []*ir.Expr // their values there
	space    int64      // bytes of ir.LaneSpace for each lane
	trips    map[*ir.Label]int64
	accesses map[*ir.Expr]*access // by their at
	rare     map[*ir.Var]bool     // conditions under which a math function leaves its usual range; it writes them with a !
}

// A flattener makes a round, by running the source with atoms in place of values.
type flattener struct {
	*round
	*lessons
	pointsTo analysis.PointsTo
	pos      token.Pos // near the statement in hand

	objects map[*ir.Var]*object
	labels  map[*ir.Label]*ir.Label
	known   scoped[operation, *ir.Expr]
	held    scoped[*cell, *value] // the value of a cell, where an atom has it
	loops   []ir.Stmt
	helpers int // math functions around the statement in hand

	out     []ir.Stmt
	ended   bool      // out ends in a jump
	dirty   []*cell   // their variables lag behind held
	stores  []ir.Stmt // put off, so that more checks come before the first
	written []*cell   // a log
	epoch   int       // changes whenever memory may
	size    int
}

// lessons is what one attempt at flattening learns too late, and leaves to the next.
type lessons struct {
	inMemory map[any]bool    // objects that are indexed by a variable
	carried  map[change]bool // what each loop changes
	learnt   bool
}

// A change names a cell that a loop assigns.
type change struct {
	loop   ir.Stmt
	object any
	offset int64
}

func flatten(fn *ir.Func, loop *ir.For) *round {
	pointsTo := analysis.FindPointsTo(fn)
	l := &lessons{inMemory: make(map[any]bool), carried: make(map[change]bool)}
	for {
		r := &round{
			fn: fn, index: &ir.Var{Name: loop.Var.Name, Type: ir.I64}, lane: &ir.Var{Name: "lane", Type: ir.I64},
			trips: make(map[*ir.Label]int64), accesses: make(map[*ir.Expr]*access), rare: make(map[*ir.Var]bool),
		}
		f := &flattener{round: r, lessons: l, pointsTo: pointsTo, pos: loop.Pos, objects: make(map[*ir.Var]*object), labels: make(map[*ir.Label]*ir.Label)}
		l.learnt = false
		r.body, _ = f.nested(func() {
			f.declare(loop.Var, []value{{atom: r.index.Expr()}})
			f.stmts(loop.Body)
		})
		if !l.learnt {
			r.body = ir.RemoveDead(r.body)
			return r
		}
	}
}

func (f *flattener) emit(s ir.Stmt) {
	if f.size++; f.size > maxStatements {
		refuse(token.NoPos, "its body is too long once helpers are inlined; split it into two kernels")
	}
	f.out = append(f.out, s)
}

// nested returns what body emits, and whether that ends in a jump. What body learns is forgotten.
func (f *flattener) nested(body func()) (list []ir.Stmt, ended bool) {
	f.flush()
	outer, known, held := f.out, f.known.mark(), f.held.mark()
	f.out = nil
	body()
	f.flush()
	list, ended = f.out, f.ended
	f.out, f.ended = outer, false
	f.known.restore(known)
	f.held.restore(held)
	return list, ended
}

func (f *flattener) stmts(list []ir.Stmt) {
	for _, s := range list {
		if !f.ended {
			f.stmt(s)
		}
	}
}

func (f *flattener) stmt(s ir.Stmt) {
	if pos := ir.Position(s); pos.IsValid() {
		f.pos = pos
	}
	switch s := s.(type) {
	case *ir.Decl:
		f.declare(s.Var, f.values(s.Init))
	case *ir.Assign:
		f.write(f.place(s.Dst), s.Dst.Type, f.values(s.Src))
	case *ir.Check:
		f.check(&ir.Check{Op: s.Op, A: f.atom(s.A), B: f.atom(s.B), Site: s.Site})
	case *ir.Fault:
		f.emit(&ir.Fault{A: f.atom(s.A), B: f.atom(s.B), Site: s.Site})
	case *ir.Effect:
		f.effect(s)
	case *ir.If:
		if s.Versioned { // lanes that disagreed would run both versions
			f.stmts(s.Else)
		} else {
			cond := f.atom(s.Cond)
			f.rare[cond.Var] = f.rare[cond.Var] || f.helpers > 0 && s.Cond.Op == ir.Not && cond.Op == ir.Ref
			f.branch(cond, func() { f.stmts(s.Then) }, func() { f.stmts(s.Else) })
		}
	case *ir.Block:
		f.block(s)
	case *ir.Exit:
		if f.labels[s.Label] == nil {
			refuse(token.NoPos, "it can be left early; use continue")
		}
		f.exit(f.labels[s.Label])
	case *ir.Loop:
		f.loop(s, func() { f.stmts(s.Body) })
	case *ir.For:
		f.counted(s)
	default:
		refuse(f.pos, "holds something that lanes cannot do")
	}
}

func (f *flattener) check(c *ir.Check) {
	key := operationOf(&ir.Expr{Op: c.Op, Type: ir.Bool, Name: "check", Args: []*ir.Expr{c.A, c.B}})
	if !c.Holds().Is(1) && f.known.get(key) == nil {
		f.known.set(key, c.A)
		f.emit(c)
	}
}

func (f *flattener) exit(label *ir.Label) {
	f.flush()
	f.emit(&ir.Exit{Label: label})
	label.Used, f.ended = true, true
}

func (f *flattener) branch(cond *ir.Expr, then, otherwise func()) {
	if cond.Op == ir.Const {
		[]func(){otherwise, then}[cond.Bits]()
		return
	}
	var lists [2][]ir.Stmt
	var changed []*cell
	open := false
	for i, side := range []func(){then, otherwise} {
		start := len(f.written)
		list, ended := f.nested(side)
		if lists[i] = list; !ended {
			changed, open = append(changed, f.written[start:]...), true
		}
	}
	f.emit(&ir.If{Cond: cond, Then: lists[0], Else: lists[1]})
	f.forget(changed)
	f.ended = !open
}

func (f *flattener) block(b *ir.Block) {
	label := new(ir.Label)
	f.labels[b.Label] = label
	f.labelled(label, func() { f.stmts(b.Body) })
}

// labelled emits body, in a Block if anything in it leaves by label.
func (f *flattener) labelled(label *ir.Label, body func()) {
	f.flush()
	start, known, held, written := len(f.out), f.known.mark(), f.held.mark(), len(f.written)
	if body(); !label.Used {
		return
	}
	f.flush()
	list := slices.Clone(f.out[start:])
	if last := ir.FinalExit(list); last != nil && last.Label == label {
		list = list[:len(list)-1]
	}
	f.out, f.ended = append(f.out[:start], &ir.Block{Label: label, Body: list}), false
	f.known.restore(known)
	f.held.restore(held)
	f.forget(f.written[written:])
}

func (f *flattener) effect(e *ir.Effect) {
	switch {
	case e.Name == "suri_prefetch":
	case e.Name == accumulate:
		f.flush()
		flat := *e
		flat.Args = []*ir.Expr{f.atom(e.Args[0]), f.atom(e.Args[1])}
		f.emit(&flat)
	case e.Name == "suri_copy":
		n := f.atom(e.Args[2])
		if n.Op != ir.Const || n.Bits > maxCopy {
			refuse(f.pos, "copies a slice whose length is not a small constant; use a loop")
		}
		t := ir.ArrayOf(n.Int64(), e.Args[0].Type.Elem)
		f.write(f.pointer(e.Args[0]), t, f.read(f.pointer(e.Args[1]), t))
	case e.Atomic != nil && e.Kind == ir.Plain:
		f.atomic(e)
	case e.Kind == ir.Print:
		refuse(f.pos, "prints")
	default:
		refuse(f.pos, "orders one block after another")
	}
}

func (f *flattener) atomic(e *ir.Effect) {
	if slices.ContainsFunc(f.loops, ir.Is[*ir.Loop]) && e.Result != nil {
		refuse(f.pos, "may wait for another round, which in lanes could not go on")
	}
	flat := *e
	flat.Args = []*ir.Expr{f.at(f.pointer(e.Args[0]), e.Args[0].Type.Elem, e.Writes)}
	f.accesses[flat.Args[0]].atomic = true
	for _, arg := range e.Args[1:] {
		flat.Args = append(flat.Args, f.atom(arg))
	}
	if e.Result != nil {
		flat.Result = &ir.Var{Name: "old", Type: e.Result.Type}
		f.declare(e.Result, []value{{atom: flat.Result.Expr()}})
	}
	f.flush()
	f.emit(&flat)
	f.epoch++
}
