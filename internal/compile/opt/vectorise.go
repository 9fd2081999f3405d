package opt

import (
	"fmt"
	"go/token"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
)

const (
	tinyTrips  = 4  // a loop this short is unrolled here, so that its checks can leave the loop around it
	tinyBody   = 48 // if it has at most this many statements
	shortTrips = 16 // the C compiler unrolls a loop this short, so the loop around it counts as innermost
	groupSize  = 32 // see ir.Groups
)

// A vectoriser readies the innermost loops of a CPU kernel for the C compiler's vectoriser.
// It never forces that one's hand: the C compiler tests for overlapping slices by itself.
type vectoriser struct {
	fastMath  bool
	addressed targets
	remarks   *diag.List
}

func vectorise(fn *ir.Func, remarks *diag.List) {
	v := &vectoriser{fn.FastMath, addressed(fn.Body), remarks}
	fn.Body = ir.Map(fn.Body, func(s ir.Stmt) []ir.Stmt {
		if f, ok := s.(*ir.For); ok {
			return v.loop(f)
		}
		return []ir.Stmt{s}
	})
}

// loop returns f as two loops, if some of its checks can be made beforehand: one without them, and
// the original to find the fault if they fail.
func (v *vectoriser) loop(f *ir.For) []ir.Stmt {
	trips, constant := f.Trips()
	if constant && trips <= tinyTrips && f.Spread == ir.Serial && ir.Count[*ir.Check](f.Body) > 0 && ir.Count[ir.Stmt](f.Body) <= tinyBody {
		return unrolled(f, trips)
	}
	if !innermost(f) {
		return grouped(f)
	}
	lo, hi := ir.Cast(ir.I64, f.Lo), ir.Cast(ir.I64, f.Hi)
	h := newHoister(f, v.addressed, lo, hi.Minus(ir.Index(1)))
	fast := *f
	fast.Body = h.hoist(f.Body, ir.Truth(true))

	obstacle := v.obstacle(&fast, h.kept)
	var sums partialSums
	if obstacle == "" {
		sums, obstacle = v.findSums(f, h)
	}
	v.remark(f, ir.Count[*ir.Check](f.Body), len(h.kept), obstacle)

	loop := grouped(&fast)
	if len(sums) > 0 {
		loop = sums.inLanes(&fast)
	}
	if guard := h.guard(); !guard.Is(1) {
		slow := *f
		slow.Hint, slow.Body = ir.Rolled, sums.oneByOne(f)
		loop = []ir.Stmt{&ir.If{Cond: guard, Then: loop, Else: []ir.Stmt{&slow}}}
	}
	return sums.around(loop)
}

func unrolled(f *ir.For, trips int64) (list []ir.Stmt) {
	for i := range trips {
		list = append(list, ir.Copy(f.Body, f.Var, f.Lo.Plus(ir.Int(f.Var.Type, i)))...)
	}
	return ir.Map(list, func(s ir.Stmt) []ir.Stmt {
		if c, ok := s.(*ir.Check); ok && c.Holds().Is(1) {
			return nil
		}
		return []ir.Stmt{s}
	})
}

func innermost(f *ir.For) bool {
	for s := range ir.All(f.Body) {
		if inner, ok := s.(*ir.For); ok {
			if trips, constant := inner.Trips(); !constant || trips > shortTrips || inner.Hint != ir.NoHint {
				return false
			}
		}
	}
	return ir.Count[*ir.Loop](f.Body) == 0
}

// obstacle returns what is sure to keep f from being vectorised, or "".
func (v *vectoriser) obstacle(f *ir.For, kept []*ir.Check) string {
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

func (v *vectoriser) line(pos token.Pos) int { return v.remarks.Fset.Position(pos).Line }

func (v *vectoriser) remark(f *ir.For, checks, kept int, obstacle string) {
	if !f.Pos.IsValid() {
		return
	}
	verdict := "ready to vectorise"
	if obstacle != "" {
		verdict = "not vectorised: " + obstacle
	}
	v.remarks.Addf(f.Pos, "loop: %d of %d checks hoisted; %s", checks-kept, checks, verdict)
}

// grouped returns f, cut into unrolled groups if it asks for that. Such a loop starts at 0.
func grouped(f *ir.For) []ir.Stmt {
	if f.Hint != ir.Groups {
		return []ir.Stmt{f}
	}
	group, member := counter("group"), counter("member")
	size := ir.Index(groupSize)
	quotient, remainder := ir.Binary(ir.Div, f.Var.Expr(), size), ir.Binary(ir.Rem, f.Var.Expr(), size)
	body := ir.Substitute(f.Body, func(e *ir.Expr) *ir.Expr {
		switch {
		case ir.Equal(e, quotient):
			return group.Expr()
		case ir.Equal(e, remainder):
			return member.Expr()
		}
		return nil
	})
	groups := ir.Binary(ir.Div, ir.Binary(ir.Max, f.Hi, ir.Index(0)), size)
	inner := upTo(member, size, with(f.Var, group.Expr().Times(size).Plus(member.Expr()), body))
	inner.Hint = ir.Unroll
	rest := *f
	rest.Lo, rest.Hint = groups.Times(size), ir.Rolled
	return []ir.Stmt{upTo(group, groups, []ir.Stmt{inner}), &rest}
}

func counter(name string) *ir.Var { return &ir.Var{Name: name, Type: ir.I64, NonNegative: true} }

func upTo(v *ir.Var, n *ir.Expr, body []ir.Stmt) *ir.For {
	return &ir.For{Var: v, Lo: ir.Index(0), Hi: n, Step: ir.Index(1), Body: body}
}

// with returns body, preceded by a declaration of v.
func with(v *ir.Var, value *ir.Expr, body []ir.Stmt) []ir.Stmt {
	return append([]ir.Stmt{&ir.Decl{Var: v, Init: ir.Cast(v.Type, value)}}, body...)
}
