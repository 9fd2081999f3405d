package opt

import (
	"go/token"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// countLoops puts in one normal form, a For, every Loop whose counter moves by a fixed step towards a
// fixed bound: up or down, with any comparison, and in any integer type. Where the counter could wrap
// round instead, or a store could change the bound, the Loop stays as a second version.
func countLoops(u *unit) {
	u.Body = newLoopCounter(*u.Func).list(u.Body)
}

type loopCounter struct {
	ir.Func
	addressed analysis.VarSet
	pointers  analysis.PointsTo
}

// newLoopCounter returns one for fn, and for copies of its parts, whose variables are new.
func newLoopCounter(fn ir.Func, copies ...ir.Stmt) loopCounter {
	fn.Body = slices.Concat(fn.Body, copies)
	return loopCounter{fn, analysis.Addressed(fn.Body), analysis.FindPointsTo(&fn)}
}

func (c loopCounter) list(list []ir.Stmt) (out []ir.Stmt) {
	for i, s := range list {
		if block, ok := s.(*ir.Block); ok && len(block.Body) == 1 {
			if loop, ok := block.Body[0].(*ir.Loop); ok {
				if counted := c.count(loop, block.Label, out, list[i+1:]); counted != nil {
					out = append(out, counted...)
					continue
				}
			}
		}
		out = append(out, ir.MapLists(s, c.list))
	}
	return out
}

// An induction says how a loop counts.
type induction struct {
	v           *ir.Var
	at          int      // the place in the body of the statement that moves v
	step, bound *ir.Expr // the step is by how much v moves towards the bound
	down        bool
	lives       bool     // v may be read after the loop
	op          ir.Op    // Lt, Le or Ne: how v compares with the bound while the loop goes on, if it counts up
	guard       *ir.Expr // under which the bound stays fixed
}

// count returns a loop that is left by the label end as a For, or nil. It stands between before and after.
func (c loopCounter) count(loop *ir.Loop, end *ir.Label, before, after []ir.Stmt) []ir.Stmt {
	facts, body := analysis.NewLoop(loop, c.addressed), loop.Body
	guard := ir.Truth(true)
	fixed := func(e *ir.Expr) bool {
		e = facts.Expand(e)
		return !e.Any(func(e *ir.Expr) bool {
			if e.Op == ir.Deref {
				unchanged, ifDisjoint := c.pointers.Unchanged(e, body)
				if ifDisjoint {
					guard = ir.Assumed(interval.Disjoint)
				}
				return !unchanged || ifDisjoint && !c.Target.SIMT()
			}
			return facts.Inside[e.Var] || facts.Changing[e.Var]
		})
	}

	// What is the same each time ahead of the test need only be done once.
	head := 0
	for ; head < len(body) && (ir.Is[*ir.Check](body[head]) || declaresConstant(body[head])) && all(ir.Exprs(body[head]), fixed); head++ {
	}
	conditions, sole := goesOnWhile(body[head:], end)
	for _, cond := range conditions {
		in := findInduction(cond, body, facts, fixed)
		if in == nil {
			continue
		}
		in.step, in.bound, in.guard = facts.Expand(in.step), facts.Expand(in.bound), guard
		rounds := slices.Clone(body)
		if sole { // the For makes this test
			others := ir.Conjunction(slices.DeleteFunc(slices.Clone(conditions), func(other *ir.Expr) bool { return other == cond })...)
			if rounds[head] = exitIf(ir.Negate(others), end); others.Is(1) {
				rounds[head] = &ir.If{Cond: others}
			}
		}
		in.at -= head
		start, own := startOf(in.v, before)
		in.lives = !own || ir.Any(after, func(e *ir.Expr) bool { return e.Var == in.v })
		counted, guard := in.normalise(rounds[head:], start, loop.Pos)
		if guard.Is(0) || !guard.Is(1) && (analysis.Cooperates(body) || spreads(body)) {
			continue
		}
		if ir.Count[*ir.Loop](counted) > 0 {
			counted = newLoopCounter(c.Func, counted...).list(counted)
		}
		if !guard.Is(1) {
			general := &ir.Loop{Body: body[head:], Pos: loop.Pos}
			if !in.guard.Is(1) { // a store may change what the head loads
				general.Body = ir.Copy(body, nil, nil)
			}
			counted = []ir.Stmt{&ir.If{Cond: guard, Then: counted, Else: []ir.Stmt{general}, Versioned: true}}
		}
		return labelled(end, slices.Concat(body[:head], counted))
	}
	return nil
}

func declaresConstant(s ir.Stmt) bool {
	d, ok := s.(*ir.Decl)
	return ok && d.Var.Def != nil
}

// goesOnWhile returns conditions without any of which body at once leaves by the label end, and
// whether its first statement does nothing but test them.
func goesOnWhile(body []ir.Stmt, end *ir.Label) (conditions []*ir.Expr, sole bool) {
	leavesIf := func(i int) *ir.Expr {
		if test := exitTest(body, i); test != nil && len(test.Else) == 0 && ir.FinalExit(test.Then).Label == end {
			return test.Cond
		}
		return nil
	}
	if cond := leavesIf(0); cond != nil {
		return conjuncts(ir.Negate(cond)), true
	}
	// a && b, where b has checks, is a variable and a branch.
	if cond := leavesIf(2); cond != nil {
		truth, _ := body[0].(*ir.Decl)
		second, _ := body[1].(*ir.If)
		if truth != nil && second != nil && ir.Negate(cond).Var == truth.Var && second.Cond.Var == truth.Var && len(second.Else) == 0 {
			return conjuncts(truth.Init), false
		}
	}
	return nil, false
}

// exitTest returns statement i of body, if that is a branch which at once jumps, and otherwise nil.
func exitTest(body []ir.Stmt, i int) *ir.If {
	if i < len(body) {
		if test, ok := body[i].(*ir.If); ok && len(test.Then) == 1 && ir.Is[*ir.Exit](test.Then[0]) {
			return test
		}
	}
	return nil
}

func conjuncts(cond *ir.Expr) []*ir.Expr {
	if cond.Op == ir.AndAlso {
		return append(conjuncts(cond.Args[0]), conjuncts(cond.Args[1])...)
	}
	return []*ir.Expr{cond}
}

// findInduction returns how body counts, if cond compares a counter with a fixed bound.
func findInduction(cond *ir.Expr, body []ir.Stmt, facts *analysis.Loop, fixed func(*ir.Expr) bool) *induction {
	op, operands := cond.Op, cond.Args
	if op == ir.Not && len(cond.Args[0].Args) == 2 {
		inner := cond.Args[0]
		op, operands = map[ir.Op]ir.Op{ir.Eq: ir.Ne, ir.Lt: ir.Le, ir.Le: ir.Lt}[inner.Op], []*ir.Expr{inner.Args[1], inner.Args[0]}
	}
	if op < ir.Ne || op > ir.Le || !operands[0].Type.IsInteger() {
		return nil
	}
	for side, counter := range operands {
		if counter.Op != ir.Ref || facts.Inside[counter.Var] {
			continue
		}
		in := stepOf(counter.Var, body)
		if in != nil && (op == ir.Ne && in.step.Is(1) || op != ir.Ne && in.down == (side == 1)) && fixed(in.step) && len(analysis.Loads(facts.Expand(in.step))) == 0 && fixed(operands[1-side]) {
			in.op, in.bound = op, operands[1-side]
			return in
		}
	}
	return nil
}

// stepOf returns how v moves, if all that changes it is one addition or subtraction in every round of body.
func stepOf(v *ir.Var, body []ir.Stmt) *induction {
	a := onlyUpdate(v, body)
	if a == nil || a.Src.Op != ir.Add && a.Src.Op != ir.Sub || a.Src.Args[0].Var != v {
		return nil
	}
	in := &induction{v: v, at: slices.Index(body, ir.Stmt(a)), step: a.Src.Args[1], down: a.Src.Op == ir.Sub}
	if in.step.Op == ir.Const && v.Type.Kind == ir.Signed && in.step.Int64() < 0 {
		in.step, in.down = ir.Negate(in.step), !in.down
	}
	return in
}

// startOf returns the value of v after list, and whether list ends by declaring it.
func startOf(v *ir.Var, list []ir.Stmt) (start *ir.Expr, own bool) {
	for _, s := range slices.Backward(list) {
		d, ok := s.(*ir.Decl)
		switch {
		case !ok:
			return v.Expr(), false
		case d.Var == v && d.Init.Stable():
			return d.Init, true
		case d.Var == v:
			return v.Expr(), true
		}
	}
	return v.Expr(), false
}

// normalise returns a For that runs body from the given start, and the guard under which that is right.
func (in *induction) normalise(body []ir.Stmt, start *ir.Expr, pos token.Pos) (list []ir.Stmt, guard *ir.Expr) {
	t := in.v.Type
	one := ir.Int(t, 1)
	ascending := func(e *ir.Expr) *ir.Expr { // its own inverse, which never wraps
		if in.down {
			return ir.Int(t, -1).Minus(e)
		}
		return e
	}
	lo, hi, step := ascending(start), ascending(in.bound), in.step
	last := t.Greatest().Minus(step) // from which a step does not wrap
	guard = ir.Binary(ir.AndAlso, in.guard, ir.ZeroOf(t).Less(step))
	switch farOff := t == ir.I64 && lo.Op == ir.Const && lo.Int64() < 1<<62 && step.Op == ir.Const && step.Bits <= 64; {
	case in.op == ir.Ne:
		guard = ir.Binary(ir.AndAlso, guard, ir.Binary(ir.Le, lo, hi))
	case in.op == ir.Lt && (farOff || step.Is(1)): // no machine runs for long enough to reach the end of the type
	case in.op == ir.Lt:
		guard = ir.Binary(ir.AndAlso, guard, ir.Binary(ir.Le, hi, last.Plus(one)))
	case farOff:
		hi = ir.Binary(ir.Min, hi, last).Plus(one)
	default:
		guard, hi = ir.Binary(ir.AndAlso, guard, ir.Binary(ir.Le, hi, last)), hi.Plus(one)
	}

	keep := func(name string, e *ir.Expr) *ir.Expr {
		if e.Op == ir.Const {
			return e
		}
		v := &ir.Var{Name: name, Type: t, Def: e}
		list = append(list, &ir.Decl{Var: v, Init: e})
		return v.Expr()
	}
	step = keep("step", step)
	f := &ir.For{Var: &ir.Var{Name: in.v.Name, Type: t}, Lo: keep("first", lo), Hi: keep("end", hi), Step: step, Pos: pos}
	value := ascending(f.Var.Expr())
	if span := ir.Cast(ir.I64, hi).Minus(ir.Cast(ir.I64, lo)); guard.Is(1) && span.Op == ir.Const && step.Op == ir.Const && lo.Less(hi).Is(1) &&
		span.Bits < 1<<32 && step.Bits < 1<<32 && (in.down || !step.Is(1) || !hi.NonNegative()) {
		f.Var.Type, f.Lo, f.Hi, f.Step = ir.I64, ir.Index(0), span.CeilDiv(ir.Cast(ir.I64, step)), ir.Index(1) // so that its rounds are known
		value = ascending(lo.Plus(ir.Cast(t, f.Var.Expr()).Times(step)))
	}
	f.Var.NonNegative = f.Var.Type.Kind == ir.Signed && f.Lo.NonNegative()

	next := ir.Binary(map[bool]ir.Op{false: ir.Add, true: ir.Sub}[in.down], value, step)
	body = slices.Concat(body[:in.at], ir.Substitute(body[in.at+1:], func(e *ir.Expr) *ir.Expr {
		if e.Var == in.v {
			return next
		}
		return nil
	}))
	if f.Body = ir.Copy(body, in.v, value); in.lives {
		f.Body = slices.Insert(f.Body, in.at, ir.Stmt(&ir.Assign{Dst: in.v.Expr(), Src: next}))
	}
	return append(list, f), guard
}
