package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/reduction"
)

// estimateRoots turns a division by a float32 square root, in a fastmath kernel, into a product with
// the processor's estimate of its reciprocal. A C compiler does that only if it may assume that no
// value in the kernel is infinite or NaN. C cannot name the instruction inside a loop that is to be
// vectorised, so the roots for a group of rounds are taken ahead of it.
func estimateRoots(u *unit) {
	addressed, pointers := analysis.Addressed(u.Body), analysis.FindPointsTo(u.Func)
	u.Body = ir.Map(u.Body, func(f *ir.For) (ahead []ir.Stmt) {
		if trips, _ := f.Trips(); !u.FastMath || f.Hint != ir.Lanes || trips != reduction.Parts || !f.Lo.Is(0) || !runsThrough(f.Body) {
			return []ir.Stmt{f}
		}
		facts, estimates := analysis.NewLoop(f, addressed), make(map[*ir.Expr]*ir.Expr)
		changes := func(e *ir.Expr) bool {
			unchanged, ifDisjoint := pointers.Unchanged(e, f.Body)
			return e.Op == ir.Deref && (!unchanged || ifDisjoint) || e.Op == ir.Ref && (facts.Changing[e.Var] || facts.Inside[e.Var] && e.Var.Mutable)
		}
		var decls, body []ir.Stmt
		var estimate func(e *ir.Expr) *ir.Expr
		estimate = func(e *ir.Expr) *ir.Expr {
			x := radicand(e)
			if x == nil {
				return nil
			}
			if estimates[x] == nil {
				slice := ir.RemoveDead(decls, x)
				uses := func(f func(*ir.Expr) bool) bool { return x.Any(f) || ir.Any(slice, f) }
				if uses(changes) || !uses(func(e *ir.Expr) bool { return e.Var == f.Var }) {
					return nil
				}
				roots := &ir.Var{Name: "roots", Type: ir.ArrayOf(reduction.Parts, ir.F32), Mutable: true, Aliased: true}
				estimates[x] = roots.Expr().At(f.Var.Expr())
				fill := *f
				fill.Body = slices.Concat(slice, []ir.Stmt{&ir.Assign{Dst: estimates[x], Src: x}})
				ahead = append(ahead, &ir.Decl{Var: roots, Init: ir.ZeroOf(roots.Type)}, &fill,
					&ir.Effect{Name: "suri_reciprocal_roots", Args: []*ir.Expr{roots.Expr().At(ir.Index(0)).Addr()}, Writes: true})
			}
			return e.Args[0].Rewrite(estimate).Times(estimates[x])
		}
		for _, s := range f.Body {
			if body = append(body, ir.MapExprs(s, func(e *ir.Expr) *ir.Expr { return e.Rewrite(estimate) })); ir.Is[*ir.Decl](s) {
				decls = append(decls, body[len(body)-1])
			}
		}
		rest := *f
		rest.Body = body
		return append(ahead, &rest)
	})
}

// radicand returns x, if e is a quotient by the float32 root of x, and otherwise nil.
func radicand(e *ir.Expr) *ir.Expr {
	if e.Op != ir.Div {
		return nil
	}
	root := e.Args[1]
	for root.Op == ir.Ref && root.Var.Def != nil {
		root = root.Var.Def
	}
	if root.Name != "sqrtf" {
		return nil
	}
	return root.Args[0]
}
