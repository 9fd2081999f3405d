package opt

import (
	"slices"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// prefetchBehindChecks starts to fetch an element whose load must wait for the check of a gather. In
// val[k]*x[col[k]], val[k] is then under way beside col[k], and not after it. An earlier load would
// not do: ptxas moves it down to its use again. A thread's own loop goes without, since there the round
// before has mostly brought the element in.
func prefetchBehindChecks(u *unit) {
	var visit func(list []ir.Stmt) []ir.Stmt
	visit = func(list []ir.Stmt) (out []ir.Stmt) {
		for _, s := range list {
			if a, ok := s.(*ir.Assign); ok {
				for _, load := range analysis.Loads(a.Src) {
					if at, operands := heldUp(load.Root(), out); at > 0 {
						out = slices.Insert(out, at, ir.Stmt(&ir.Effect{Name: prefetch, Args: operands}))
					}
				}
			}
			if f, ok := s.(*ir.For); !ok || f.Spread != ir.Serial || spreads(f.Body) {
				s = ir.MapLists(s, visit)
			}
			out = append(out, s)
		}
		return out
	}
	u.Body = visit(u.Body)
}

const prefetch = "suri_prefetch"

func isPrefetch(s ir.Stmt) bool {
	e, ok := s.(*ir.Effect)
	return ok && e.Name == prefetch
}

// heldUp returns the place in list just after the check of a load from a slice, and the operands of a
// prefetch, if another load and a check of that follow. Otherwise the place is 0.
func heldUp(load *ir.Expr, list []ir.Stmt) (at int, operands []*ir.Expr) {
	if load.Op != ir.Deref || load.Args[0].Op != ir.Offset || !load.Args[0].Stable() {
		return 0, nil
	}
	data, index := load.Args[0].Args[0], load.Args[0].Args[1]
	checked, waits := false, false
	for i, s := range slices.Backward(list) {
		switch s := s.(type) {
		case *ir.Check:
			if waits && ir.Equal(s.A, index) && data.Op == ir.Member && s.B.Op == ir.Member && ir.Equal(s.B.Args[0], data.Args[0]) {
				return i + 1, []*ir.Expr{load.Args[0], ir.Index(0), ir.Index(1)}
			}
			checked = checked || s.Unless == nil
		case *ir.Decl:
			waits = waits || checked && len(analysis.Loads(s.Init)) > 0
		default:
			if !isPrefetch(s) {
				return 0, nil
			}
		}
	}
	return 0, nil
}
