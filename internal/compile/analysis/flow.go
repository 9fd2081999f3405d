package analysis

import (
	"maps"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// Walk calls visit for each statement of fn that can be reached, in order, with what is known just
// before it. visit must not change fn.
func Walk(fn *ir.Func, visit func(ir.Stmt, *Ranges)) {
	w := &walker{
		bounds: make(bounds), target: fn.Target, addressed: Addressed(fn.Body), axes: make(VarSet), visit: visit,
		values: make(map[valueKey]value), leaves: make(map[value]*Bound), immutable: make(map[*ir.Var]value), exits: make(map[*ir.Label]*Ranges),
	}
	w.list(fn.Body, &Ranges{w, make(map[*ir.Var]value), make(map[value]*Bound), make(map[relation]bool), make(map[value]*Bound)})
}

// A walker holds what is the same at every place in a kernel.
type walker struct {
	bounds
	target    ir.Target
	addressed VarSet
	axes      VarSet // of the grids so far
	visit     func(ir.Stmt, *Ranges)
	values    map[valueKey]value
	leaves    map[value]*Bound
	immutable map[*ir.Var]value
	exits     map[*ir.Label]*Ranges // what is known at all the jumps so far
}

func (r *Ranges) clone() *Ranges {
	return &Ranges{r.walker, maps.Clone(r.mutable), maps.Clone(r.narrowed), maps.Clone(r.relations), make(map[value]*Bound)}
}

// list returns what is known after list, or nil if control never comes there.
func (w *walker) list(list []ir.Stmt, r *Ranges) *Ranges {
	for i := 0; i < len(list) && r != nil; i++ {
		w.visit(list[i], r)
		r = w.stmt(list[i], r)
	}
	for _, s := range list {
		if r != nil {
			delete(r.mutable, ir.Declares(s))
		}
	}
	return r
}

func (w *walker) stmt(s ir.Stmt, r *Ranges) *Ranges {
	switch s := s.(type) {
	case *ir.Decl:
		if v := r.value(s.Init); s.Var.Mutable {
			r.mutable[s.Var] = v
		} else if w.immutable[s.Var] = v; w.axes[s.Var] && s.Var.Below != nil {
			r.narrow(v, r.upTo(r.plus(r.Of(s.Var.Below), -1)))
		}
	case *ir.Assign:
		r.assign(s.Dst, r.value(s.Src))
	case *ir.Check:
		r.passed(s.Op, r.value(s.A), r.value(s.B))
	case *ir.Effect:
		if s.Result != nil {
			w.immutable[s.Result] = w.leaf(s.Result.Type, nil)
		}
	case *ir.Fault:
		return nil
	case *ir.If:
		return w.branch(s, r)
	case *ir.Block:
		r = join(w.list(s.Body, r), w.exits[s.Label])
		delete(w.exits, s.Label)
	case *ir.Exit:
		w.exits[s.Label] = join(r, w.exits[s.Label])
		return nil
	case *ir.Loop:
		r.forget(s)
		w.list(s.Body, r)
		return nil
	case *ir.For:
		w.counted(s, r)
	}
	return r
}

func (w *walker) branch(s *ir.If, r *Ranges) *Ranges {
	cond, then := r.value(s.Cond), r.clone()
	then.assume(cond, true)
	if !s.Versioned { // or a later pass may send more to Else than the condition does
		r.assume(cond, false)
	}
	then, r = w.list(s.Then, then), w.list(s.Else, r)
	if v := s.Cond.Var; then != nil && r != nil && r.mutable[v] == cond { // the second half of an && with checks
		r.mutable[v] = w.binary(ir.AndAlso, cond, then.mutable[v])
		then.mutable[v] = r.mutable[v]
	}
	return join(then, r)
}

func (w *walker) counted(f *ir.For, r *Ranges) {
	lo, hi := r.value(f.Lo), r.value(f.Hi)
	span := r.apply(interval.Span, r.bound(lo), r.plus(r.apply(interval.Except, r.bound(hi), r.point(interval.All.Lo)), -1))
	if f.Var.Type == ir.U64 {
		span = r.apply(interval.Given, r.apply(interval.Given, span, r.bound(lo)), r.bound(hi))
	}
	if f.Var.NonNegative {
		span = r.apply(interval.Meet, span, r.fixed(naturals))
	}
	i := w.leaf(f.Var.Type, span)
	w.immutable[f.Var] = i
	r.forget(f)
	inside := r.clone()
	inside.relate(ir.Lt, i, hi)
	inside.relate(ir.Le, lo, i)
	for _, v := range f.Axes {
		w.axes[v] = true
	}
	w.list(f.Body, inside)
}

// forget makes r true at the start of every round of a loop. A variable to which the loop assigns
// only what it works out from its counter and invariants keeps a bound.
func (r *Ranges) forget(loop ir.Stmt) {
	facts, changed := NewLoop(loop, r.addressed), make(map[*ir.Var]*Bound)
	if f, ok := loop.(*ir.For); ok {
		facts.Axes = []Axis{{Var: f.Var}}
	}
	for a := range ir.Each[*ir.Assign]([]ir.Stmt{loop}) {
		if r.mutable[a.Dst.Root().Var] == nil {
			continue
		}
		v, src := a.Dst.Root().Var, facts.Expand(a.Src)
		if !v.Type.IsInteger() || src.Any(func(e *ir.Expr) bool { return facts.Changing[e.Var] || facts.Inside[e.Var] && facts.Axis(e.Var) == nil }) {
			changed[v] = r.fixed(interval.All)
			continue
		}
		if changed[v] == nil {
			changed[v] = r.bound(r.mutable[v])
		}
		changed[v] = r.apply(interval.Hull, changed[v], r.Of(src))
	}
	for v, b := range changed {
		r.mutable[v] = r.leaf(v.Type, b)
	}
}

// join returns what is known where the paths from a and b meet. Either may be nil, and is used up.
func join(a, b *Ranges) *Ranges {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	for v, x := range a.mutable {
		switch y := b.mutable[v]; {
		case y == nil:
			delete(a.mutable, v)
		case x != y:
			a.mutable[v] = a.either(x, b, y)
		}
	}
	maps.DeleteFunc(a.narrowed, func(v value, bound *Bound) bool { return b.narrowed[v] != bound })
	maps.DeleteFunc(a.relations, func(rel relation, _ bool) bool { return !b.relations[rel] })
	clear(a.cache)
	return a
}

// either returns a value that is x, as it is known here, or y, as it is known at other.
func (r *Ranges) either(x value, other *Ranges, y value) value {
	switch {
	case x == y && !x.Type.IsInteger():
		return x
	case x.Type.IsInteger():
		return r.leaf(x.Type, r.apply(interval.Hull, r.bound(x), other.bound(y)))
	case x.Op != ir.Compose || y.Op != ir.Compose || x.Type.Kind == ir.Array:
		return r.leaf(x.Type, nil)
	}
	parts := slices.Clone(x.Args)
	for i := range parts {
		parts[i] = r.either(x.Args[i], other, y.Args[i])
	}
	return r.intern(x, parts...)
}
