package opt

import (
	"fmt"
	"go/token"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// remarkOnOuterLoops accounts for the loops that vectoriser.loop leaves as they are.
func (v vectoriser) remarkOnOuterLoops(body []ir.Stmt) {
	left := func(pos token.Pos, body []ir.Stmt, why string) {
		checks := ownChecks(body)
		v.remark(pos, checks, checks, why)
	}
	for s := range ir.All(body) {
		switch s := s.(type) {
		case *ir.Loop:
			left(s.Pos, s.Body, "it does not count up by one to a bound that stays fixed; try i < n; i++, with n in a variable")
		case *ir.For:
			if !analysis.Innermost(s) && !holdsLoopAt(s.Body, s.Pos) {
				left(s.Pos, s.Body, "it holds another loop")
			}
		}
	}
}

// holdsLoopAt tells the outer of two loops that stand for one in the source, as for Grid2.
func holdsLoopAt(list []ir.Stmt, pos token.Pos) bool {
	for s := range ir.All(list) {
		if f, ok := s.(*ir.For); ok && f.Pos == pos {
			return true
		}
	}
	return false
}

// ownChecks counts the checks in list that are not in a loop.
func ownChecks(list []ir.Stmt) (n int) {
	for _, s := range list {
		switch s.(type) {
		case *ir.Check:
			n++
		case *ir.For, *ir.Loop:
		default:
			for _, inner := range ir.Lists(s) {
				n += ownChecks(inner)
			}
		}
	}
	return n
}

// scatter says where f stores to places that may coincide, if it does. The C compiler then keeps its order.
func (v vectoriser) scatter(f *ir.For, h *analysis.Loop) string {
	for s := range ir.All(f.Body) {
		a, ok := s.(*ir.Assign)
		if !ok || a.Dst.Root().Op != ir.Deref || !a.Pos.IsValid() {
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
	if !pos.IsValid() {
		return
	}
	verdict := "ready to vectorise"
	if obstacle != "" {
		verdict = "not vectorised: " + obstacle
	}
	v.remarks.Addf(pos, "loop: %d of %d checks hoisted; %s", checks-kept, checks, verdict)
}
