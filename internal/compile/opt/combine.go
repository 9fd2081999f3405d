package opt

import (
	"maps"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// combineChecks makes one test of the checks in a straight line whose operands are known when the
// first is made. The loads between them can then all be under way at once. The checks keep their
// order, so the fault is still Go's; what they overtake, a failed launch need not have done.
func combineChecks(u *unit) {
	addressed := analysis.Addressed(u.Body)
	var combine func(list []ir.Stmt) []ir.Stmt
	combine = func(list []ir.Stmt) (out []ir.Stmt) {
		for len(list) > 0 {
			if group, rest := gatherChecks(list, addressed); group != nil {
				out, list = append(out, group...), rest
			} else {
				out, list = append(out, ir.MapLists(list[0], combine)), list[1:]
			}
		}
		return out
	}
	u.Body = combine(u.Body)
}

// gatherChecks returns one test for the check that begins list and those that can join it, and the
// rest of list. It returns nil unless that saves a branch, or lets a check overtake a load.
func gatherChecks(list []ir.Stmt, addressed analysis.VarSet) (group, rest []ir.Stmt) {
	if !ir.Is[*ir.Check](list[0]) {
		return nil, nil
	}
	var checks, decls, overtaken []ir.Stmt
	passes, late, tests, loaded := ir.Truth(true), maps.Clone(addressed), 0, false
	ready := func(e *ir.Expr) bool {
		return len(analysis.Loads(e)) == 0 && !e.Any(func(e *ir.Expr) bool { return late[e.Var] })
	}
scan:
	for i, s := range list {
		check, isCheck := s.(*ir.Check)
		switch {
		case isCheck && all(ir.Exprs(s), ready):
			checks, passes = append(checks, s), ir.Binary(ir.AndAlso, passes, check.Holds())
			if check.Unless == nil || loaded {
				tests++
			}
			group, decls, rest = append(group, decls...), nil, slices.Concat(overtaken, list[i+1:])
		case declaresConstant(s) && all(ir.Exprs(s), ready):
			decls = append(decls, s)
		case !plainWork(s):
			break scan
		default:
			overtaken = append(overtaken, s)
			loaded = loaded || slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return len(analysis.Loads(e)) > 0 })
			maps.Copy(late, changedBy(s))
		}
	}
	if tests < 2 {
		return nil, nil
	}
	last, _ := checks[len(checks)-1].(*ir.Check)
	checks[len(checks)-1] = &ir.Fault{A: last.A, B: last.B, Site: last.Site}
	return append(group, &ir.If{Cond: ir.Negate(passes), Then: checks}), rest
}

// plainWork reports whether s is sure to end soon, without a jump, a fault, a wait or a printed line.
func plainWork(s ir.Stmt) bool {
	list := []ir.Stmt{s}
	return !leaves(s) && !analysis.Cooperates(list) && !analysis.Prints(list) &&
		ir.Count[*ir.Check](list)+ir.Count[*ir.Fault](list)+ir.Count[*ir.Loop](list)+ir.Count[*ir.For](list) == 0
}
