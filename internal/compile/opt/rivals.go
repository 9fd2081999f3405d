package opt

import (
	"go/token"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/lanes"
)

// findRivals works out what lanes must beat in each spreading loop: scalar code, or the C compiler's
// vectoriser. Without this pass every loop runs in lanes that can, which is how they are tested.
func findRivals(u *unit) {
	u.rivals = make(map[*ir.Var]lanes.Rivals)
	mapSpreadingLoops(u.Body, func(f *ir.For) []ir.Stmt {
		rivals := lanes.Rivals{Vectorised: make(map[token.Pos]bool)}
		switch chance := u.compilersChance(f); {
		case chance == sure:
		case 8*cost([]ir.Stmt{f}) < u.Tuning.Cost:
			rivals.Gain = []float64{20, 20, 20} // too small a part of the kernel to be worth compiling thrice more
		case chance == likely:
			rivals.Gain = []float64{2.5, 2, 2}
		case f.Spread == ir.OverGroup: // such loops are often short
			rivals.Gain = []float64{3, 2, 2}
		default:
			rivals.Gain = []float64{1.2, 0.85, 1} // a race decides, unless lanes are far ahead
		}
		for inner := range ir.Each[*ir.For](f.Body) {
			if u.compilersChance(inner) != none {
				rivals.Vectorised[inner.Pos] = true
			}
		}
		u.rivals[f.Var] = rivals
		return nil
	})
}

// A chance says whether the C compiler vectorises a loop.
type chance uint8

const (
	none chance = iota
	likely
	sure
)

// compilersChance takes a copy of f through the passes that would ready it for the C compiler.
func (u *unit) compilersChance(f *ir.For) chance {
	trial := &unit{Func: new(*u.Func), Options: Options{Remarks: &diag.List{Fset: u.Remarks.Fset}}}
	trial.Body = f.Body
	unrollShortLoops(trial)
	loop := *f
	if loop.Body = trial.Body; !analysis.Innermost(&loop) {
		return none
	}
	body := ir.Map(u.Body, func(other *ir.For) []ir.Stmt {
		if other.Var == f.Var {
			other = &loop
		}
		return []ir.Stmt{other}
	})
	v := vectoriser{fastMath: u.FastMath, addressed: analysis.Addressed(body), remarks: trial.Remarks}
	h := newHoister(&loop, v.addressed, analysis.AxisOf(&loop))
	loop.Body = h.hoist(loop.Body, ir.Truth(true))
	facts := analysis.NewLoop(&loop, v.addressed, analysis.AxisOf(&loop))
	if v.obstacle(&loop, checksOf(loop.Body)) != "" || v.hindrance(&loop, facts) != "" {
		return none
	}
	if _, obstacle := v.findSums(&loop, facts); obstacle != "" {
		return none
	}
	if doubtful(&loop, facts) {
		return likely
	}
	return sure
}

// doubtful reports whether f holds what C compilers vectorise only at some levels, at times, or badly.
func doubtful(f *ir.For, facts *analysis.Loop) (found bool) {
	const fewBranches, fewLoads = 2, 20
	branches, loads := 0, 0
	for branch := range ir.Each[*ir.If](f.Body) {
		if !facts.Invariant(facts.Expand(branch.Cond)) {
			branches++
			found = found || ir.Any(slices.Concat(branch.Then, branch.Else), func(e *ir.Expr) bool { return e.Op == ir.Deref }) ||
				ir.Count[*ir.Exit](branch.Then) > 0 && ir.Count[*ir.Assign](branch.Then) == 0
		}
	}
	ir.Visit(f.Body, func(e *ir.Expr) {
		if e.Op == ir.Deref {
			loads++
		}
		if e.Op == ir.Convert && !facts.Invariant(facts.Expand(e)) {
			from, to := e.Args[0].Type, e.Type
			found = found || from.Kind == ir.Float && to.IsInteger() && to.Size == 8 || to.Kind == ir.Float && from.IsInteger() && from.Size == 8
		}
	})
	return found || branches > fewBranches || loads > fewLoads || ir.Count[*ir.For](f.Body) > 0
}
