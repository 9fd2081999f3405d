package opt

import (
	"cmp"
	"fmt"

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
	v.remarkOnOuterLoops(body)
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
	v.remark(f.Pos, ir.Count[*ir.Check](f.Body), len(h.kept), cmp.Or(obstacle, v.scatter(f, h)))

	// That remark covers the short loops inside f, unless they are left checks to hoist.
	quiet := v
	quiet.remarks = &diag.List{Fset: v.remarks.Fset}
	if len(h.kept) == 0 {
		v = quiet
	}
	fast.Body, f.Body = ir.MapLoops(fast.Body, v.loop), ir.MapLoops(f.Body, quiet.loop)
	if len(sums) == 0 {
		if obstacle != "" || f.Hint != ir.NoHint {
			return h.guarded(grouped(&fast), f)
		}
		if h.separate(&fast, v.addressed) {
			fast.Hint = ir.Independent
		}
		return h.guarded(v.inStrips(&fast), f)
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
