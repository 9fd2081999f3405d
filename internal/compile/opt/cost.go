package opt

import "github.com/suri/suri/internal/compile/ir"

const (
	unknownTrips = 128 // the rounds that a loop is taken to have if its count is not a constant
	callCost     = 8
	maxCost      = 1 << 24
	orderedItems = 4 // in a round of the loop with which package device reduces in order
)

func estimateCost(u *unit) {
	if u.Tuning.Cost = itemCost(u.Body); u.Workspace.Slot > 0 {
		u.Tuning.Cost = roundCost(u.Body)
	}
}

// roundCost is itemCost for a kernel whose blocks cut their own runs of items. It takes that from a
// round of the costliest loop whose length depends on more than the number of blocks.
func roundCost(body []ir.Stmt) (most int) {
	for _, s := range body {
		if f, ok := s.(*ir.For); ok && (f.Var.Below == nil || f.Var.Below.Name != ir.BlockCount) {
			if _, constant := f.Trips(); !constant {
				round := cost(f.Body)
				if f.Spread == ir.Serial {
					round /= orderedItems
				}
				most = max(most, round)
				continue
			}
		}
		for _, list := range ir.Lists(s) {
			most = max(most, roundCost(list))
		}
	}
	return most
}

// itemCost estimates the operations for one item of the loops that spread over the launch.
func itemCost(body []ir.Stmt) int {
	total := 0
	for _, s := range body {
		if f, ok := s.(*ir.For); ok && f.Spread == ir.OverLaunch {
			total += cost([]ir.Stmt{s})
			continue
		}
		for _, list := range ir.Lists(s) {
			total += itemCost(list)
		}
	}
	return min(total, maxCost)
}

func cost(body []ir.Stmt) int {
	total := 0
	for _, s := range body {
		for _, e := range ir.Exprs(s) {
			e.Any(func(e *ir.Expr) bool {
				switch {
				case e.Op == ir.Div || e.Op == ir.Rem || e.Op == ir.Call && len(e.Args) > 0:
					total += callCost
				case e.Op >= ir.Add && e.Op <= ir.Le || e.Op == ir.Deref:
					total++
				}
				return false
			})
		}
		trips := 1
		switch s := s.(type) {
		case *ir.Effect:
			total += callCost
		case *ir.Loop:
			trips = unknownTrips
		case *ir.For:
			if n, ok := s.Trips(); ok {
				trips = int(min(n, maxCost))
			} else if s.Spread != ir.OverLaunch {
				trips = unknownTrips
			}
		}
		for _, list := range ir.Lists(s) {
			total += trips * cost(list)
		}
	}
	return min(total, maxCost)
}
