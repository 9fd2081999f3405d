package opt

import (
	"cmp"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// A GPU thread stalls at the first use of a load, and no load moves above the branch of a check. So a
// plain loop has one load under way at a time. A batch runs several rounds in stages instead: all
// their first tests, then all their first loads and the tests on those, and so on, and last the rest
// of each round in Go's order. If a test fails nothing has been changed, and the original loop can
// take over and fault where Go would.

// stages is the body of a loop, taken apart.
type stages struct {
	counter *ir.Var
	early   []staged
	rest    []ir.Stmt // the body without the early checks, and with variables for the early loads
	last    int       // stage

	bytes      int64 // that a round loads early
	gathers    bool  // where one loads from depends on another
	ifDisjoint bool  // a load overtakes a store to another buffer
}

// A staged statement is a load, a check, or plain arithmetic, and the first stage that can have it.
type staged struct {
	ir.Stmt
	stage int
	load  bool
}

// A stager finds the stages of a loop.
type stager struct {
	stages
	*analysis.Loop
	f         *ir.For
	addressed analysis.VarSet
	pointers  analysis.PointsTo
	known     map[*ir.Var]int // the stage from which each early variable is
	checked   int             // the first stage after all checks so far
}

// findStages takes apart body, which is that of f or has fewer checks.
func findStages(f *ir.For, body []ir.Stmt, addressed analysis.VarSet, pointers analysis.PointsTo) *stages {
	st := &stager{Loop: analysis.NewLoop(f, addressed, analysis.Axis{Var: f.Var}), f: f, addressed: addressed, pointers: pointers}
	st.counter, st.known = f.Var, map[*ir.Var]int{f.Var: 0}
	st.rest = st.list(body)
	return &st.stages
}

func (st *stager) list(list []ir.Stmt) (rest []ir.Stmt) {
	for i, s := range list {
		if block, ok := s.(*ir.Block); ok && i == len(list)-1 && !st.arithmetic(s) { // a round that may end early
			return append(rest, &ir.Block{Label: block.Label, Body: st.list(block.Body)})
		}
		var loads []ir.Stmt
		dst := ir.Exprs(s)
		s = ir.MapExprs(s, func(e *ir.Expr) *ir.Expr { return st.extract(e, ir.Is[*ir.Assign](s) && e == dst[0], &loads) })
		rest = append(rest, loads...)
		stage, early := st.stageOf(s)
		switch {
		case ir.Is[*ir.Check](s) && early:
			st.early, st.checked = append(st.early, staged{Stmt: s, stage: stage}), max(st.checked, stage+1)
			st.last = max(st.last, stage)
			continue
		case early && isPrefetch(s):
			st.early = append(st.early, staged{Stmt: s, stage: stage})
			continue
		case early && st.arithmetic(s):
			st.early = append(st.early, staged{Stmt: s, stage: stage})
			for v := range changedBy(s) {
				st.known[v] = stage
			}
		case !plainWork(s) || len(st.pointers.Written([]ir.Stmt{s})) > 0: // later loads may rest on it
			return slices.Concat(rest, []ir.Stmt{s}, list[i+1:])
		default:
			for v := range changedBy(s) {
				delete(st.known, v)
			}
		}
		rest = append(rest, s)
	}
	return rest
}

// changedBy returns the variables that s declares or assigns by name.
func changedBy(s ir.Stmt) analysis.VarSet {
	found := analysis.Declared(s)
	for a := range ir.Each[*ir.Assign]([]ir.Stmt{s}) {
		found[a.Dst.Root().Var] = true
	}
	delete(found, nil)
	return found
}

// arithmetic reports whether s does nothing but set variables of the round.
func (st *stager) arithmetic(s ir.Stmt) bool {
	list := []ir.Stmt{s}
	return !changedBy(s).Any(func(v *ir.Var) bool { return !st.Inside[v] || st.addressed[v] }) &&
		plainWork(s) && ir.Count[*ir.Effect](list) == 0 && len(st.pointers.Written(list)) == 0
}

// stageOf returns the first stage in which all that s reads is known, if there is one.
func (st *stager) stageOf(s ir.Stmt) (stage int, early bool) {
	own := make(analysis.VarSet)
	for s := range ir.All([]ir.Stmt{s}) {
		for _, e := range ir.Exprs(s) {
			from, ok := st.stageOfOperands(e, own)
			if !ok || len(analysis.Loads(e)) > 0 {
				return 0, false
			}
			stage = max(stage, from)
		}
		own[ir.Declares(s)] = true
	}
	return stage, true
}

func (st *stager) stageOfOperands(e *ir.Expr, own analysis.VarSet) (stage int, early bool) {
	early = !e.Any(func(e *ir.Expr) bool {
		from, known := st.known[e.Var]
		stage = max(stage, from)
		return e.Op == ir.Ref && !known && !own[e.Var] && (st.Inside[e.Var] || st.Changing[e.Var])
	})
	return stage, early
}

// extract returns e with a variable for each load that can be early, which it declares in decls.
func (st *stager) extract(e *ir.Expr, place bool, decls *[]ir.Stmt) *ir.Expr {
	loads := analysis.Loads(e)
	if place {
		loads = analysis.AddressLoads(e)
	}
	return e.Rewrite(func(e *ir.Expr) *ir.Expr {
		if !slices.Contains(loads, e) {
			return nil
		}
		load := st.extract(e, true, decls)
		stage, early := st.stageOfOperands(load, nil)
		if !early || len(analysis.AddressLoads(load)) > 0 || !st.mayOvertake(e) {
			return load
		}
		v, stage := &ir.Var{Name: "loaded", Type: e.Type}, max(stage, st.checked)
		st.gathers = st.gathers || !st.Expand(e.Root().Args[0]).Stable()
		decl := &ir.Decl{Var: v, Init: load}
		st.early, *decls = append(st.early, staged{decl, stage, true}), append(*decls, decl)
		st.known[v], st.last, st.bytes = stage, max(st.last, stage), st.bytes+max(e.Type.Size, 4)
		return v.Expr()
	})
}

// mayOvertake reports whether the load e is from a buffer, and may be made before earlier rounds store.
func (st *stager) mayOvertake(e *ir.Expr) bool {
	if st.pointers.Holders(e).Any(analysis.NotBuffer) || e.Root().Op != ir.Deref || e.Type.Size > maxEarlyLoad {
		return false
	}
	if p := st.Expand(e.Root().Args[0]); st.f.Spread == ir.OverLaunch && p.Op == ir.Offset && st.Invariant(p.Args[0]) {
		if slope := st.Slope(p.Args[1], st.counter); slope != nil && !slope.Is(0) {
			return true // each round has an element of its own, which by the rules no other writes
		}
	}
	unchanged, ifDisjoint := st.pointers.Unchanged(e, st.f.Body)
	st.ifDisjoint = st.ifDisjoint || ifDisjoint
	return unchanged
}

const maxEarlyLoad = 64 // bytes

// batch returns n rounds, at most limit, in which the counter is first, first+gap and so on. They
// leave by the label failed if a test fails.
func (st *stages) batch(first, gap, n *ir.Expr, limit int64, failed *ir.Label) (list []ir.Stmt) {
	round, arrays := counter("round"), make(map[*ir.Var]*ir.Expr)
	each := func(body []ir.Stmt) ir.Stmt {
		body = ir.Map(body, func(d *ir.Decl) []ir.Stmt {
			d.Init = cmp.Or(arrays[d.Var], d.Init)
			return []ir.Stmt{d}
		})
		loop := upTo(round, n, ir.Copy(body, st.counter, first.Plus(ir.Cast(gap.Type, round.Expr()).Times(gap))))
		loop.Hint = ir.Unroll
		return loop
	}
	for stage := range st.last + 1 {
		passed := &ir.Var{Name: "passed", Type: ir.Bool, Mutable: true}
		var body, test []ir.Stmt
		for _, s := range st.early {
			switch check, isCheck := s.Stmt.(*ir.Check); {
			case s.stage > stage || (isCheck || isPrefetch(s.Stmt)) && s.stage < stage:
			case isCheck:
				body = append(body, &ir.Assign{Dst: passed.Expr(), Src: ir.Binary(ir.AndAlso, passed.Expr(), check.Holds())})
				test = []ir.Stmt{exitIf(ir.Negate(passed.Expr()), failed)}
			case s.load && s.stage == stage:
				v := ir.Declares(s.Stmt)
				array := &ir.Var{Name: v.Name, Type: ir.ArrayOf(limit, v.Type), Mutable: true}
				list, arrays[v] = append(list, &ir.Decl{Var: array, Init: ir.ZeroOf(array.Type)}), array.Expr().At(round.Expr())
				body = append(body, &ir.Assign{Dst: arrays[v], Src: ir.Exprs(s.Stmt)[0]}, s.Stmt)
			default:
				body = append(body, s.Stmt)
			}
		}
		list = slices.Concat(list, []ir.Stmt{&ir.Decl{Var: passed, Init: ir.Truth(true)}, each(body)}, test)
	}
	return append(list, each(st.rest))
}

// guard returns what a batch rests on, apart from its own tests.
func (st *stages) guard(h *hoister) *ir.Expr {
	if st.ifDisjoint {
		return ir.Binary(ir.AndAlso, ir.Assumed(interval.Disjoint), h.condition())
	}
	return h.condition()
}

// tests reports whether an early check has to be made as the kernel runs.
func (st *stages) tests() bool {
	return slices.ContainsFunc(st.early, func(s staged) bool {
		check, ok := s.Stmt.(*ir.Check)
		return ok && check.Unless == nil
	})
}
