package lanes

import (
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/reduction"
)

// accumulate names the Effect that ends a round by adding Args[1] to its part, of those at the
// address Args[0]. Its Atomic gives the operation.
const accumulate = "accumulate"

// findReductions returns those of loop. Any other change to an outer variable is for flatten to refuse.
func findReductions(loop *ir.For) reduction.List {
	list, _ := reduction.Find(loop, func(a *ir.Assign) bool { return a.Dst.Type.Size >= 4 && !a.Dst.Root().Var.Aliased })
	return list
}

// withShares returns loop with each round working on a share of its own, and ending in finish for each.
func withShares(loop *ir.For, list reduction.List, finish func(r *reduction.Reduction, share *ir.Expr) ir.Stmt) *ir.For {
	out := *loop
	for _, r := range list {
		share := &ir.Var{Name: r.Total.Root().Var.Name, Type: r.Total.Type, Mutable: true}
		body := reduction.List{r}.Into(out.Body, func(*reduction.Reduction) *ir.Expr { return share.Expr() })
		out.Body = slices.Concat([]ir.Stmt{&ir.Decl{Var: share, Init: reduction.Identity(r.Op, share.Type)}}, body, []ir.Stmt{finish(r, share.Expr())})
	}
	return &out
}

// reduceInLanes returns loop as flatten takes it.
func reduceInLanes(loop *ir.For, list reduction.List) *ir.For {
	return withShares(loop, list, func(r *reduction.Reduction, share *ir.Expr) ir.Stmt {
		return &ir.Effect{
			Name: accumulate, Args: []*ir.Expr{r.Parts.Expr().Addr(), share},
			Atomic: func(old *ir.Expr, share []*ir.Expr) *ir.Expr { return ir.Binary(r.Op, old, share[0]) },
		}
	})
}

// reduceOneByOne returns loop as scalar code whose sums come to the same.
func reduceOneByOne(loop *ir.For, list reduction.List) *ir.For {
	ordered := slices.DeleteFunc(slices.Clone(list), func(r *reduction.Reduction) bool { return !r.Ordered() })
	return withShares(loop, ordered, func(r *reduction.Reduction, share *ir.Expr) ir.Stmt {
		return &ir.Assign{Dst: r.PartOf(loop), Src: r.PartOf(loop).Plus(share)}
	})
}
