package lanes

import (
	"maps"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// recurrence returns the cycles that a round of loop must wait for those before, if a load takes the
// cycles given. It looks for variables that depend on themselves, directly or by way of one other.
func (r *round) recurrence(loop *ir.Loop, load float64) (longest float64) {
	delays := make(map[*ir.Var]map[*ir.Var]float64)
	for v := range carriedBy(loop) {
		delays[v] = make(map[*ir.Var]float64)
		r.findDelays(loop.Body, v, delays[v], 0, load)
	}
	for v := range delays {
		for other := range delays {
			if there, back := delays[v][other], delays[other][v]; there > 0 && back > 0 {
				longest = max(longest, (there+back)/2)
			}
		}
	}
	return longest
}

// exposed returns the cycles of the longest chain in list that a core cannot overlap with the next run of list.
func (r *round) exposed(list []ir.Stmt) float64 {
	delays, longest, size := make(map[*ir.Var]float64), 0.0, 0.0
	r.findDelays(list, nil, delays, 0, loadCycles)
	for v, cycles := range delays {
		if longest = max(longest, cycles); v.Def != nil && v.Def.Op != ir.Ref {
			size++
		}
	}
	return longest * min(1, size/window)
}

// findDelays notes how many cycles after v each variable of list that depends on it is ready, or
// each after the start if v is nil. Whether list runs is decided after the given cycles.
func (r *round) findDelays(list []ir.Stmt, v *ir.Var, delays map[*ir.Var]float64, decided, load float64) {
	after := func(e *ir.Expr) (cycles float64) {
		if v == nil || e.Var == v {
			cycles = 0.1 // which is more than none
		}
		if v != nil && e.Var == v {
			return cycles
		}
		e.Any(func(e *ir.Expr) bool {
			cycles = max(cycles, delays[e.Var])
			return false
		})
		return cycles
	}
	for _, s := range list {
		switch s := s.(type) {
		case *ir.If:
			if !r.rare[s.Cond.Var] {
				r.findDelays(s.Then, v, delays, max(decided, after(s.Cond)), load)
				r.findDelays(s.Else, v, delays, max(decided, after(s.Cond)), load)
			}
		case *ir.Block:
			r.findDelays(s.Body, v, delays, decided, load)
		case *ir.Decl:
			if at := after(s.Init); at > 0 {
				delays[s.Var] = at + latency(s.Init, load)
			}
		case *ir.Assign:
			if at := max(after(s.Src), decided); at > 0 && s.Dst.Op == ir.Ref {
				delays[s.Dst.Var] = max(delays[s.Dst.Var], at+min(decided, 1))
			}
		}
	}
}

// carriedBy returns the variables that loop assigns and does not declare.
func carriedBy(loop *ir.Loop) analysis.VarSet {
	facts := analysis.NewLoop(loop, nil)
	maps.DeleteFunc(facts.Changing, func(v *ir.Var, _ bool) bool { return facts.Inside[v] })
	return facts.Changing
}

func latency(e *ir.Expr, load float64) float64 {
	switch cost := scalarCost(e); {
	case e.Op == ir.Deref:
		return load
	case cost > 1 && cost <= 5, e.Op == ir.Mul && cost > 0:
		return 3.5
	default:
		return cost
	}
}
