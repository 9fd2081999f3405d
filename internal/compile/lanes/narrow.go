package lanes

import (
	"math"
	"strings"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// narrowing knows the interval of each integer of a round, in the active lanes.
//
// Go's int has 64 bits, which halves the lanes of a register and lacks some instructions, but an index
// is nearly always small. Where checks and conditions do not show that, it is assumed, and the routine
// gives up if a test finds otherwise.
type narrowing struct {
	*round
	shapes  *analysis.Uniformity
	limits  []*ir.Expr       // on a gang's lanes, without which the shapes do not hold
	late    map[ir.Stmt]bool // it may run after the gang has changed memory
	indices map[*ir.Var]bool // what goes into a checked index

	declared map[*ir.Var]interval.Interval // wherever the variable is in scope
	operands map[use]interval.Interval
	onEntry  map[*ir.Var]interval.Interval // assumed of parameters and the index
	before   map[ir.Stmt][]assumption      // of a statement's operands
	guarded  map[*ir.Var]bool              // a product or a conversion from a float that is assumed to be small

	refined scoped[*ir.Var, *interval.Interval]
	growths map[*ir.Var]int
	changed bool
}

// A use is an operand of a statement.
type use struct {
	stmt ir.Stmt
	v    *ir.Var
}

// An assumption says that an atom, which is known to lie in from, lies in limit.
type assumption struct {
	atom        *ir.Expr
	from, limit interval.Interval
}

func narrow(r *round, shapes *analysis.Uniformity) *narrowing {
	n := &narrowing{
		round: r, shapes: shapes, late: make(map[ir.Stmt]bool), indices: findIndices(r.body),
		declared: make(map[*ir.Var]interval.Interval), onEntry: make(map[*ir.Var]interval.Interval), growths: make(map[*ir.Var]int),
	}
	n.findLate(r.body, false)
	for n.changed = true; n.changed; {
		n.operands, n.before, n.guarded = make(map[use]interval.Interval), make(map[ir.Stmt][]assumption), make(map[*ir.Var]bool)
		n.changed = false
		n.list(r.body)
	}
	return n
}

// changesMemory reports whether s itself does what cannot be done twice.
func (r *round) changesMemory(s ir.Stmt) bool {
	switch s := s.(type) {
	case *ir.Assign:
		return s.Dst.Op == ir.Deref && !r.accesses[s.Dst.Args[0]].own
	case *ir.Effect:
		return s.Name != clearSpace
	}
	return false
}

func (n *narrowing) findLate(list []ir.Stmt, late bool) bool {
	for _, s := range list {
		if loop, ok := s.(*ir.Loop); ok {
			late = late || ir.Has(loop.Body, n.changesMemory)
		}
		n.late[s] = late
		for _, inner := range ir.Lists(s) {
			late = n.findLate(inner, late)
		}
		late = late || n.changesMemory(s)
	}
	return late
}

// everywhere returns the interval of an atom wherever it is in scope.
func (n *narrowing) everywhere(x *ir.Expr) interval.Interval {
	if r, ok := n.declared[x.Var]; ok {
		return r
	}
	r := analysis.RangeOf(x.Type)
	switch {
	case x.Op == ir.Const:
		return interval.Point(x.Int64())
	case x.Var == n.lane || x.Name == ir.LaneCount:
		return between(0, maxLanes)
	case x.Var == n.index:
		r = between(0, math.MaxInt64-1)
	case x.Op == ir.Ref && x.Var.NonNegative:
		r.Lo = 0
	}
	if limit, ok := n.onEntry[x.Var]; ok {
		return r.Meet(limit)
	}
	return r
}

// in returns the interval of an operand of s.
func (n *narrowing) in(s ir.Stmt, x *ir.Expr) interval.Interval {
	if r, ok := n.operands[use{s, x.Var}]; ok {
		return r
	}
	return n.everywhere(x)
}

// now returns the interval of an atom at the statement in hand.
func (n *narrowing) now(x *ir.Expr) interval.Interval {
	if r := n.refined.get(x.Var); r != nil {
		return r.Meet(n.everywhere(x))
	}
	return n.everywhere(x)
}

func (n *narrowing) refine(x *ir.Expr, to interval.Interval) {
	if x.Op == ir.Ref {
		n.refined.set(x.Var, new(n.now(x).Meet(to)))
	}
}

// learn notes that the atom cond has the given truth.
func (n *narrowing) learn(cond *ir.Expr, truth bool) {
	if cond.Op != ir.Ref || cond.Var.Def == nil {
		return
	}
	switch def := cond.Var.Def; {
	case def.Op == ir.Not:
		n.learn(def.Args[0], !truth)
	case def.Op == ir.AndAlso && truth, def.Op == ir.OrElse && !truth:
		n.learn(def.Args[0], truth)
		n.learn(def.Args[1], truth)
	case def.Op != ir.Lt && def.Op != ir.Le || def.Args[0].Type.Kind != ir.Signed:
	case truth:
		n.order(def.Args[0], def.Args[1], def.Op == ir.Lt)
	default:
		n.order(def.Args[1], def.Args[0], def.Op == ir.Le)
	}
}

// order notes that a is at most b or, if strict, less.
func (n *narrowing) order(a, b *ir.Expr, strict bool) {
	lo, hi := n.now(a).Lo, n.now(b).Hi
	if strict && lo < hi {
		lo, hi = lo+1, hi-1
	}
	n.refine(a, between(math.MinInt64, hi))
	n.refine(b, between(lo, math.MaxInt64))
}

func (n *narrowing) list(list []ir.Stmt) {
	defer n.refined.restore(n.refined.mark())
	for _, s := range list {
		n.stmt(s)
	}
}

func (n *narrowing) stmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Decl:
		if s.Var.Mutable {
			n.widen(s.Var, n.now(s.Init))
			break
		}
		n.speculate(s)
		n.record(s, s.Init.Args...)
		if n.declared[s.Var] = n.result(s.Init); n.guarded[s.Var] {
			n.declared[s.Var] = n.declared[s.Var].Meet(small)
		}
	case *ir.Assign:
		if s.Dst.Op == ir.Ref {
			n.widen(s.Dst.Var, n.now(s.Src))
		}
	case *ir.Check:
		if s.Op != ir.Ne && n.shapes.Of(s.A).Varying {
			n.wish(s.B, small)
		}
		if n.record(s, s.A, s.B); s.Op != ir.Ne && n.now(s.B).Lo >= 0 {
			n.refine(s.A, between(0, math.MaxInt64))
			n.order(s.A, s.B, s.Op == ir.Lt)
		} else if s.Op == ir.Ne && s.B.Is(0) && n.now(s.A).Lo == 0 {
			n.refine(s.A, between(1, math.MaxInt64))
		}
	case *ir.If:
		for i, side := range ir.Lists(s) {
			mark := n.refined.mark()
			n.learn(s.Cond, i == 0)
			n.list(side)
			n.refined.restore(mark)
		}
		if ir.FinalExit(s.Then) != nil {
			n.learn(s.Cond, false)
		}
	default:
		for _, inner := range ir.Lists(s) {
			n.list(inner)
		}
	}
}

func (n *narrowing) record(s ir.Stmt, operands ...*ir.Expr) {
	for _, x := range operands {
		if x.Op == ir.Ref {
			n.operands[use{s, x.Var}] = n.now(x)
		}
	}
}

// widen adds r to the interval of the Mutable v. One that keeps growing jumps ahead, so that the analysis ends.
func (n *narrowing) widen(v *ir.Var, r interval.Interval) {
	old, known := n.declared[v]
	if !known {
		n.declared[v] = r
		return
	}
	if r.Within(old) || !v.Type.IsInteger() {
		return
	}
	r, n.changed = r.Hull(old), true
	if n.growths[v]++; n.growths[v] > 4 {
		for _, step := range []interval.Interval{interval.All, int32s, between(2*small.Lo, -2*small.Lo), between(small.Lo, -small.Lo)} {
			step = step.Meet(analysis.RangeOf(v.Type))
			if r.Lo < old.Lo && r.Lo >= step.Lo {
				n.declared[v] = between(step.Lo, n.declared[v].Hi)
			}
			if r.Hi > old.Hi && r.Hi <= step.Hi {
				n.declared[v] = between(n.declared[v].Lo, step.Hi)
			}
		}
	}
	n.declared[v] = n.declared[v].Hull(r)
}

// result returns the interval of an operation on atoms.
func (n *narrowing) result(e *ir.Expr) interval.Interval {
	switch {
	case !e.Type.IsInteger():
	case len(e.Args) == 0:
		return n.now(e)
	case e.Op >= ir.Add && e.Op <= ir.Max:
		return apply(e.Op, e.Type, n.now(e.Args[0]), n.now(e.Args[1]))
	case e.Op == ir.Convert && e.Args[0].Type == ir.Bool:
		return between(0, 1)
	case e.Op == ir.Convert && e.Args[0].Type.IsInteger() && n.now(e.Args[0]).Within(analysis.RangeOf(e.Type)):
		return n.now(e.Args[0])
	case isChoice(e):
		return n.now(e.Args[1]).Hull(n.now(e.Args[2]))
	case strings.Contains(e.Name, "_zeros") || strings.HasPrefix(e.Name, "suri_ones"):
		return between(0, 64)
	}
	return analysis.RangeOf(e.Type)
}
