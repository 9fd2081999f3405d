package opt

import (
	"fmt"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/interval"
)

// A GPU kernel is compiled when it is first launched, so the host can look at the arguments first.
// It works out once, for all threads, which of the compiler's assumptions hold, and the code that
// they make needless is never compiled. Without them the kernel is just as right.

// assumeChecks lets the host decide each check and guard whose operands are bounded by the launch.
func assumeChecks(u *unit) {
	u.rewrite(func(s ir.Stmt, known *analysis.Ranges) func(ir.Stmt) []ir.Stmt {
		switch s := s.(type) {
		case *ir.Check:
			if needs := known.ToPass(s); needs.Hopeful() {
				check := *s
				check.Unless = u.assume(needs)
				return replaceBy(&check)
			}
		case *ir.If:
			if needs := known.ToHold(s.Cond); s.Versioned && needs.Hopeful() {
				cond := u.assume(needs)
				return func(s ir.Stmt) []ir.Stmt {
					return []ir.Stmt{ir.MapExprs(s, func(*ir.Expr) *ir.Expr { return cond })}
				}
			}
		}
		return nil
	})
}

func replaceBy(list ...ir.Stmt) func(ir.Stmt) []ir.Stmt {
	return func(ir.Stmt) []ir.Stmt { return list }
}

// assumptions builds the program that the host runs.
type assumptions struct {
	program interval.Program
	places  map[interval.Step]int64
	bounds  map[*analysis.Bound]int64
	tests   map[string]int // by what they need
	narrows bool           // interval.Narrow is among them
}

func newAssumptions() assumptions {
	return assumptions{places: make(map[interval.Step]int64), bounds: make(map[*analysis.Bound]int64), tests: make(map[string]int)}
}

// assume returns a condition that is true in a launch that meets needs.
func (a *assumptions) assume(needs analysis.Needs) *ir.Expr {
	var open []int64
	for _, b := range needs {
		if !b.Always.Natural() {
			open = append(open, a.bound(b))
		}
	}
	if open == nil {
		return ir.Truth(true)
	}
	key := fmt.Sprint(open)
	if a.tests[key] == 0 { // when there are too many, they share
		a.tests[key] = interval.FirstTest + len(a.tests)%(interval.MaxAssumptions-interval.FirstTest)
	}
	for _, place := range open {
		a.step(interval.Need, int64(a.tests[key]), place)
	}
	return ir.Assumed(a.tests[key])
}

// bound returns the place of the step that works out b.
func (a *assumptions) bound(b *analysis.Bound) int64 {
	place, done := a.bounds[b]
	if s := b.Step; !done {
		if b.Args[0] != nil {
			s.A, s.B = a.bound(b.Args[0]), a.bound(b.Args[1])
		}
		place = a.step(s.Op, s.A, s.B)
		a.bounds[b] = place
	}
	return place
}

func (a *assumptions) step(op interval.Op, x, y int64) int64 {
	s := interval.Step{Op: op, A: x, B: y}
	if _, done := a.places[s]; !done {
		a.places[s], a.program = int64(len(a.program)), append(a.program, s)
	}
	return a.places[s]
}
