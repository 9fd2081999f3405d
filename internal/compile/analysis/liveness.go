package analysis

import (
	"maps"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
)

// An Interval is a run of statements, numbered in source order. It includes both its ends.
type Interval struct{ First, Last int }

// A LiveRange is where a variable holds a value that may yet be used: an interval for each of its
// declarations, since the versions of a loop may share one.
type LiveRange []Interval

// Overlaps reports whether r and other have a statement in common.
func (r LiveRange) Overlaps(other LiveRange) bool {
	return slices.ContainsFunc(r, func(a Interval) bool {
		return slices.ContainsFunc(other, func(b Interval) bool { return a.First <= b.Last && b.First <= a.Last })
	})
}

// LiveRanges returns the live range of each of vars. A use through a pointer counts.
func LiveRanges(fn *ir.Func, vars VarSet) map[*ir.Var]LiveRange {
	l := &liveness{pointsTo: FindPointsTo(fn), vars: vars, ranges: make(map[*ir.Var]LiveRange)}
	l.list(fn.Body)
	return l.ranges
}

type liveness struct {
	pointsTo PointsTo
	vars     VarSet
	ranges   map[*ir.Var]LiveRange
	now      int
}

// list numbers statements, and returns the variables from outside them that they use.
func (l *liveness) list(list []ir.Stmt) VarSet {
	all := make(VarSet)
	for _, s := range list {
		l.now++
		if v := ir.Declares(s); l.vars[v] {
			l.ranges[v] = append(l.ranges[v], Interval{l.now, l.now})
		}
		used := make(VarSet)
		for _, e := range ir.Exprs(s) {
			e.Any(func(e *ir.Expr) bool { l.reach(e.Var, used); return false })
		}
		l.extend(used)
		for _, inner := range ir.Lists(s) {
			maps.Copy(used, l.list(inner))
		}
		if ir.IsLoop(s) {
			l.extend(used) // for the next round
		}
		maps.Copy(all, used)
	}
	for _, s := range list {
		delete(all, ir.Declares(s))
	}
	return all
}

// reach adds to found v, which may be nil, and all that it may lead to.
func (l *liveness) reach(v *ir.Var, found VarSet) {
	if v != nil && !found[v] {
		found[v] = true
		for target := range l.pointsTo[v] {
			l.reach(target, found)
		}
	}
}

func (l *liveness) extend(used VarSet) {
	for v := range used {
		if r := l.ranges[v]; r != nil {
			r[len(r)-1].Last = l.now
		}
	}
}
