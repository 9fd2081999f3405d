package opt

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/reduction"
)

// A vectoriser readies the innermost loops of a CPU kernel for the C compiler's vectoriser.
// It never forces that one's hand: a loop whose slices overlap keeps its order.
type vectoriser struct {
	fastMath  bool
	addressed analysis.VarSet
	remarks   *diag.List
	verdicts  map[token.Pos]verdict
}

// vectorise splits the sums of each innermost loop that nothing else keeps from being vectorised,
// and says what became of every loop.
func vectorise(u *unit) {
	v := vectoriser{u.FastMath, analysis.Addressed(u.Body), u.Remarks, u.verdicts}
	v.remarkOnOuterLoops(u.Body)
	u.Body = mapVersions(u.Body, v.loop)
}

func (v vectoriser) loop(loop versions) []ir.Stmt {
	fast, slow := loop.fast, loop.slow
	if !analysis.Innermost(fast) {
		fast.Body = mapVersions(fast.Body, v.loop)
		return loop.stmts()
	}
	facts, kept := analysis.NewLoop(fast, v.addressed, analysis.AxisOf(fast)), checksOf(fast.Body)
	obstacle := v.obstacle(fast, kept)
	var sums reduction.List
	if obstacle == "" {
		sums, obstacle = v.findSums(fast, facts)
	}
	v.remark(fast.Pos, len(checksOf(slow.Body)), len(kept), cmp.Or(obstacle, v.hindrance(fast, facts)))

	// That remark covers the short loops inside, unless they were left checks to hoist.
	quiet := v
	quiet.remarks = &diag.List{Fset: v.remarks.Fset}
	if len(kept) == 0 {
		v = quiet
	}
	fast.Body, slow.Body = mapVersions(fast.Body, v.loop), mapVersions(slow.Body, quiet.loop)
	if len(sums) == 0 {
		return loop.stmts()
	}
	slow.Body = sums.Into(slow.Body, func(s *reduction.Reduction) *ir.Expr { return s.PartOf(slow) })
	return sums.Around(choose(loop.guard, inGroups(fast, sums), slow))
}

// checksOf returns a check for each site in list, however many versions of it there are.
func checksOf(list []ir.Stmt) (checks []*ir.Check) {
	for _, s := range list {
		inner := ir.Lists(s)
		if c, ok := s.(*ir.Check); ok {
			checks = append(checks, c)
		} else if branch, ok := s.(*ir.If); ok && branch.Versioned {
			inner = inner[1:]
		}
		checks = append(checks, checksOf(slices.Concat(inner...))...)
	}
	return checks
}

// obstacle returns what is sure to keep f from being vectorised, or "".
func (v vectoriser) obstacle(f *ir.For, kept []*ir.Check) string {
	if len(kept) > 0 {
		return fmt.Sprintf("the check on line %d depends on data, or not linearly on the loop variable", v.line(kept[0].Site.Pos))
	}
	if leaves(f) {
		return "it can be left early"
	}
	for s := range ir.All(f.Body) {
		switch s := s.(type) {
		case *ir.Fault:
			return fmt.Sprintf("line %d can fail", v.line(s.Site.Pos))
		case *ir.Effect:
			if s.Kind == ir.Print {
				return fmt.Sprintf("line %d prints", v.line(s.Pos))
			}
			return "it holds an atomic operation, a copy or a prefetch"
		}
	}
	return ""
}
