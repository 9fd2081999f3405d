package opt

import (
	"cmp"
	"fmt"
	"go/token"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
)

// A vectoriser readies the innermost loops of a CPU kernel for the C compiler's vectoriser.
// It never forces that one's hand: a loop whose slices overlap keeps its order.
type vectoriser struct {
	fastMath  bool
	addressed targets
	remarks   *diag.List
}

func vectorise(fn *ir.Func, remarks *diag.List) {
	body := unrollShortLoops(fn.Body) // first, since it makes new variables
	v := vectoriser{fn.FastMath, addressed(body), remarks}
	fn.Body = v.copyByRows(ir.MapLoops(body, v.loop))
}

// loop returns f as two loops, if some of its checks can be made beforehand: one without them, and
// the original to find the fault if they fail.
func (v vectoriser) loop(f *ir.For) []ir.Stmt {
	if !innermost(f) {
		f.Body = ir.MapLoops(f.Body, v.loop)
		return grouped(f)
	}
	h, fast := newHoister(f, v.addressed, axisOf(f)), *f
	fast.Body = h.hoist(f.Body, ir.Truth(true))
	obstacle := v.obstacle(&fast, h.kept)
	var sums partialSums
	if obstacle == "" {
		sums, obstacle = v.findSums(f, h)
	}
	v.remark(f, ir.Count[*ir.Check](f.Body), len(h.kept), cmp.Or(obstacle, v.scatter(f, h)))

	// That remark covers the short loops inside f, unless they are left checks to hoist.
	quiet := v
	quiet.remarks = &diag.List{Fset: v.remarks.Fset}
	if len(h.kept) == 0 {
		v = quiet
	}
	fast.Body, f.Body = ir.MapLoops(fast.Body, v.loop), ir.MapLoops(f.Body, quiet.loop)
	if len(sums) == 0 {
		if obstacle == "" && f.Hint == ir.NoHint && h.separate(&fast, v.addressed) {
			fast.Hint = ir.Independent
		}
		if obstacle == "" && f.Hint == ir.NoHint {
			return h.guarded(v.inStrips(&fast), f)
		}
		return h.guarded(grouped(&fast), f)
	}
	f.Body = sums.oneByOne(f)
	return sums.around(h.guarded(sums.inLanes(&fast), f))
}

// obstacle returns what is sure to keep f from being vectorised, or "".
func (v vectoriser) obstacle(f *ir.For, kept []*ir.Check) string {
	if len(kept) > 0 {
		return fmt.Sprintf("the check on line %d depends on data, or not linearly on the loop variable", v.line(kept[0].Site.Pos))
	}
	own := make(map[*ir.Label]bool)
	for s := range ir.All(f.Body) {
		switch s := s.(type) {
		case *ir.Block:
			own[s.Label] = true
		case *ir.Exit:
			if !own[s.Label] {
				return "it can be left early"
			}
		case *ir.Fault:
			return fmt.Sprintf("line %d can fail", v.line(s.Site.Pos))
		case *ir.Effect:
			return "it holds an atomic operation, a copy or a prefetch"
		}
	}
	return ""
}

// scatter says where f stores to places that may coincide, if it does. The C compiler then keeps its order.
func (v vectoriser) scatter(f *ir.For, h *hoister) string {
	for s := range ir.All(f.Body) {
		a, ok := s.(*ir.Assign)
		if !ok || a.Dst.Root().Op != ir.Deref || !a.Pos.IsValid() {
			continue
		}
		dst := h.expand(a.Dst)
		if dst.Any(func(e *ir.Expr) bool { return e.Op == ir.Deref && e != dst.Root() && !h.invariant(e.Args[0]) }) {
			return fmt.Sprintf("where line %d stores depends on data", v.line(a.Pos))
		}
	}
	return ""
}

func (v vectoriser) line(pos token.Pos) int { return v.remarks.Fset.Position(pos).Line }

func (v vectoriser) remark(f *ir.For, checks, kept int, obstacle string) {
	if !f.Pos.IsValid() {
		return
	}
	verdict := "ready to vectorise"
	if obstacle != "" {
		verdict = "not vectorised: " + obstacle
	}
	v.remarks.Addf(f.Pos, "loop: %d of %d checks hoisted; %s", checks-kept, checks, verdict)
}
