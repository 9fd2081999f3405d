package opt

import (
	"cmp"
	"fmt"
	"go/token"
	"math/bits"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// remarkOnOuterLoops accounts for the loops that vectoriser.loop leaves as they are.
func (v vectoriser) remarkOnOuterLoops(body []ir.Stmt) {
	left := func(pos token.Pos, body []ir.Stmt, why string) {
		checks := len(ownChecks(body))
		v.remark(pos, checks, checks, why)
	}
	for s := range ir.All(body) {
		switch s := s.(type) {
		case *ir.Loop:
			left(s.Pos, s.Body, "it does not count by a fixed step to a bound that stays fixed; put the bound in a variable")
		case *ir.For:
			// Of two loops that stand for one in the source, as for Grid2, the inner speaks.
			if !analysis.Innermost(s) && !ir.Has(s.Body, func(inner *ir.For) bool { return inner.Pos == s.Pos }) {
				left(s.Pos, s.Body, "it holds another loop")
			}
		}
	}
}

// ownChecks returns the checks in list that are not in a loop.
func ownChecks(list []ir.Stmt) (checks []*ir.Check) {
	for _, s := range list {
		if c, ok := s.(*ir.Check); ok {
			checks = append(checks, c)
		} else if !ir.IsLoop(s) {
			checks = append(checks, ownChecks(slices.Concat(ir.Lists(s)...))...)
		}
	}
	return checks
}

// hindrance returns what keeps the C compiler from vectorising f, though f has been readied for it, or "".
func (v vectoriser) hindrance(f *ir.For, facts *analysis.Loop) string {
	found := cmp.Or(v.scatter(f, facts), recurrence(f, facts))
	ir.Visit(f.Body, func(e *ir.Expr) {
		switch {
		case found != "" || e.Op != ir.Call && e.Op != ir.Div && e.Op != ir.Rem && e.Op != ir.Offset && e.Op != ir.Element:
		case facts.Invariant(facts.Expand(e)):
		case e.Op == ir.Call && !slices.ContainsFunc(vectorFunctions, func(name string) bool { return strings.HasPrefix(e.Name, name) }):
			found = "it calls " + strings.TrimPrefix(e.Name, "suri_") + ", which no instruction does for a vector"
		case (e.Op == ir.Div || e.Op == ir.Rem) && e.Type.IsInteger() && (e.Args[1].Op != ir.Const || e.Type.Size == 8 && bits.OnesCount64(e.Args[1].Bits) != 1):
			found = "it divides integers"
		case e.Op == ir.Offset || e.Op == ir.Element:
			if facts.Expand(e.Args[1]).Any(func(e *ir.Expr) bool { return e.Op == ir.Deref && e.Mentions(f.Var) }) {
				found = "where it reads depends on data"
			} else if slope := facts.Slope(facts.Expand(e.Args[1]), f.Var); slope != nil && slope.Op != ir.Const {
				found = "its elements do not adjoin from round to round"
			}
		}
	})
	return found
}

// recurrence names an integer, or what holds one, that f hands from round to round, other than by one step of a sum or the like.
func recurrence(f *ir.For, facts *analysis.Loop) string {
	reads := make(map[*ir.Var]int)
	ir.Visit(f.Body, func(e *ir.Expr) { reads[e.Var]++ })
	for a := range ir.Each[*ir.Assign](f.Body) {
		root := a.Dst.Root()
		if root.Op != ir.Ref || !a.Dst.FixedPlace() || facts.Inside[root.Var] || !a.Dst.Type.IsInteger() || reads[root.Var] < 2 {
			continue
		}
		src := facts.Expand(a.Src)
		steps := len(src.Args) == 2 && slices.ContainsFunc(src.Args, func(e *ir.Expr) bool { return ir.Equal(e, a.Dst) })
		if !steps && src.Any(func(e *ir.Expr) bool { return facts.Changing[e.Var] && !facts.Inside[e.Var] }) {
			return "each round needs " + root.Var.Name + " from the one before"
		}
	}
	return ""
}

// vectorFunctions has the beginnings of the names of the functions that a C compiler can vectorise.
var vectorFunctions = []string{
	"sqrt", "fabs", "copysign", "floor", "ceil", "trunc", "rint", "round", "fma", "suri_bits", "suri_from_bits", "suri_choose", "suri_address",
}

// scatter says where f stores to places that may coincide, if it does. The C compiler then keeps its order.
func (v vectoriser) scatter(f *ir.For, h *analysis.Loop) string {
	for a := range ir.Each[*ir.Assign](f.Body) {
		if a.Dst.Root().Op != ir.Deref || !a.Pos.IsValid() {
			continue
		}
		dst := h.Expand(a.Dst)
		if dst.Any(func(e *ir.Expr) bool { return e.Op == ir.Deref && e != dst.Root() && !h.Invariant(e.Args[0]) }) {
			return fmt.Sprintf("where line %d stores depends on data", v.line(a.Pos))
		}
	}
	return ""
}

func (v vectoriser) line(pos token.Pos) int { return v.remarks.Fset.Position(pos).Line }

func (v vectoriser) remark(pos token.Pos, checks, kept int, obstacle string) {
	lanes := v.verdicts[pos]
	if !pos.IsValid() || lanes.inLanes {
		return
	}
	verdict := "ready to vectorise"
	if obstacle != "" {
		verdict = "not vectorised: " + obstacle
	}
	if obstacle != "" && lanes.obstacle != "" {
		verdict += "; not in lanes: " + lanes.obstacle
	}
	v.remarks.Addf(pos, "loop: %d of %d checks hoisted; %s", checks-kept, checks, verdict)
}
