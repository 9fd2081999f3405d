package opt

import (
	"maps"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// gatherAtomics has the lanes of a warp add up what they would each add to one element of a buffer,
// where data decides which element that is. Scatters from sorted particles or from a mesh do that
// all the time, and the memory system would take the additions in turn.
func gatherAtomics(u *unit) {
	pointers := analysis.FindPointsTo(u.Func)
	for s := range ir.All(u.Body) {
		e, ok := s.(*ir.Effect)
		if !ok || e.Result != nil || !strings.HasPrefix(e.Name, "suri_atomic_add_f") {
			continue
		}
		address := e.Args[0].Expand(func(*ir.Var) bool { return true })
		if !address.Stable() && all(slices.Collect(maps.Keys(pointers.Of(address))), func(v *ir.Var) bool { return v.Space == ir.Args }) {
			e.Name = strings.Replace(e.Name, "add", "gather", 1)
		}
	}
}
