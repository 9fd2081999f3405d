package analysis

import (
	"math"

	"github.com/suri/suri/internal/compile/ir"
)

// A Shape says how a value differs between lanes that run in step: those of a vector, or of a warp.
// It speaks only of the lanes that are active. The zero Shape is uniform.
type Shape struct {
	Varying bool  // nothing is known
	Stride  int64 // otherwise, what each lane adds to the one before, modulo 2⁶⁴; 0 unless the value is a 64-bit integer
}

// Uniform reports whether all lanes have the same value.
func (s Shape) Uniform() bool { return s == Shape{} }

var varying = Shape{Varying: true}

// Uniformity knows the shape of each value in a statement list, and where its lanes part ways.
//
// Lanes part at a branch on a value that is not uniform, and at a divergent Exit. They meet again at
// the end of that branch or Block.
type Uniformity struct {
	source    func(*ir.Expr) Shape
	known     map[*ir.Var]Shape
	shapes    map[*ir.Var]Shape
	divergent map[*ir.Label]bool
	exits     map[*ir.Exit]bool
	partial   map[*ir.Assign]bool

	// Statements are numbered in source order.
	declared, lastRead map[*ir.Var]int
	next               int
	changed            bool
}

// A construct is a list around the statement in hand.
type construct struct {
	outer      *construct
	start, end int
	label      *ir.Label
	loop       bool
	apart      bool // some lanes may wait for the others to finish it
}

// FindUniformity analyses body. source gives the shape of a constant of the prelude, and of a
// reference to a variable that body does not declare. The caller vouches for the shapes in known.
func FindUniformity(body []ir.Stmt, source func(*ir.Expr) Shape, known map[*ir.Var]Shape) *Uniformity {
	u := &Uniformity{
		source: source, known: known, shapes: make(map[*ir.Var]Shape), divergent: make(map[*ir.Label]bool), exits: make(map[*ir.Exit]bool),
		partial: make(map[*ir.Assign]bool), declared: make(map[*ir.Var]int), lastRead: make(map[*ir.Var]int),
	}
	for s := range ir.All(body) {
		u.next++
		u.noteUses(s)
	}
	for u.changed = true; u.changed; {
		u.changed, u.next = false, 0
		u.list(body, construct{})
	}
	return u
}

func (u *Uniformity) noteUses(s ir.Stmt) {
	if v := ir.Declares(s); v != nil && u.declared[v] == 0 {
		u.declared[v] = u.next
	}
	exprs := ir.Exprs(s)
	if a, ok := s.(*ir.Assign); ok && a.Dst.Op == ir.Ref {
		exprs = exprs[1:]
	}
	for _, e := range exprs {
		e.Any(func(e *ir.Expr) bool {
			if e.Op == ir.Ref {
				u.lastRead[e.Var] = u.next
			} else if e.Op == ir.Addr && u.declared[e.Args[0].Root().Var] > 0 {
				u.shapes[e.Args[0].Root().Var] = varying // each lane has its own, and any store may change it
			}
			return false
		})
	}
}

// Of returns the shape of e.
func (u *Uniformity) Of(e *ir.Expr) Shape {
	if e.Op == ir.Ref || e.Op == ir.Call && len(e.Args) == 0 {
		if s, ok := u.shapes[e.Var]; ok {
			return s
		}
		return u.source(e)
	}
	var operands [2]Shape
	for i, arg := range e.Args {
		s := u.Of(arg)
		if s.Varying || !s.Uniform() && (e.Op == ir.Call || !e.Type.IsInteger() || e.Type.Size != 8) {
			return varying
		}
		operands[min(i, 1)] = s
	}
	return Linear(e, operands[0], operands[1])
}

// Linear returns the shape of the operation e, if its operands have the shapes a and b and it does not wrap round.
func Linear(e *ir.Expr, a, b Shape) Shape {
	switch {
	case a.Varying || b.Varying:
	case a.Uniform() && b.Uniform(), e.Op == ir.Convert:
		return a
	case e.Op == ir.Add:
		return Shape{Stride: a.Stride + b.Stride}
	case e.Op == ir.Sub:
		return Shape{Stride: a.Stride - b.Stride}
	case e.Op == ir.Mul && e.Args[0].Op == ir.Const:
		return Shape{Stride: e.Args[0].Int64() * b.Stride}
	case e.Op == ir.Mul && e.Args[1].Op == ir.Const:
		return Shape{Stride: a.Stride * e.Args[1].Int64()}
	case e.Op == ir.Shl && e.Args[1].Op == ir.Const:
		return Shape{Stride: a.Stride << e.Args[1].Bits}
	}
	return varying
}

// Divergent reports whether some lanes may wait at the end of the Block with this label.
func (u *Uniformity) Divergent(label *ir.Label) bool { return u.divergent[label] }

// Diverges reports whether other lanes may have more to do in the Block that e leaves.
func (u *Uniformity) Diverges(e *ir.Exit) bool { return u.exits[e] }

// Partial reports whether lanes that sit out a may later read its variable, and so need its old value.
func (u *Uniformity) Partial(a *ir.Assign) bool { return u.partial[a] }

func (u *Uniformity) list(list []ir.Stmt, here construct) {
	here.start, here.end = u.next, u.next+ir.Count[ir.Stmt](list)
	for _, s := range list {
		u.next++
		u.stmt(s, &here)
	}
}

func (u *Uniformity) stmt(s ir.Stmt, in *construct) {
	switch s := s.(type) {
	case *ir.Decl:
		u.join(s.Var, u.Of(s.Init))
	case *ir.Effect:
		if s.Result != nil {
			u.join(s.Result, varying)
		}
	case *ir.Assign:
		u.assign(s, in)
	case *ir.If:
		branch := construct{outer: in, apart: !u.Of(s.Cond).Uniform()}
		u.list(s.Then, branch)
		u.list(s.Else, branch)
	case *ir.Block:
		u.list(s.Body, construct{outer: in, label: s.Label, apart: u.divergent[s.Label]})
	case *ir.Exit:
		for c := in; c != nil && c.label != s.Label; c = c.outer {
			if c.apart && !u.exits[s] {
				u.exits[s], u.divergent[s.Label], u.changed = true, true, true
			}
		}
	case *ir.Loop:
		u.list(s.Body, construct{outer: in, loop: true})
	case *ir.For:
		first := u.Of(s.Lo)
		if !u.Of(s.Step).Uniform() {
			first = varying
		}
		u.join(s.Var, first)
		u.list(s.Body, construct{outer: in, loop: true, apart: !first.Uniform() || !u.Of(s.Hi).Uniform()})
	}
}

func (u *Uniformity) assign(a *ir.Assign, in *construct) {
	v := a.Dst.Root().Var
	if v == nil {
		return
	}
	lastRead, apart := u.lastRead[v], false
	if u.declared[v] == 0 {
		u.join(v, u.source(v.Expr()))
		lastRead = math.MaxInt
	}
	for c := in; c != nil && c.start >= u.declared[v]; c = c.outer {
		if c.loop && apart || c.apart && lastRead > c.end { // they come round again, or go on to a read
			u.partial[a] = true
		}
		apart = apart || c.apart
	}
	if s := u.Of(a.Src); u.partial[a] || a.Dst.Op != ir.Ref && (!s.Uniform() || !u.Of(a.Dst).Uniform()) {
		u.join(v, varying)
	} else {
		u.join(v, s)
	}
}

// join notes that v may have the shape s.
func (u *Uniformity) join(v *ir.Var, s Shape) {
	old, seen := u.shapes[v]
	if given, ok := u.known[v]; ok {
		s = given
	} else if seen && old != s {
		s = varying
	}
	u.shapes[v], u.changed = s, u.changed || !seen || old != s
}
