package opt

import (
	"strings"

	"github.com/suri/suri/internal/compile/analysis"
	"github.com/suri/suri/internal/compile/ir"
)

// gatherAtomics has the lanes of a warp add up what they would each add to one element of a buffer,
// where data decides which element that is. Scatters from sorted particles or from a mesh do that
// all the time, and the memory system would take the additions in turn.
func gatherAtomics(u *unit) {
	pointers := analysis.FindPointsTo(u.Func)
	for e := range ir.Each[*ir.Effect](u.Body) {
		if e.Result != nil || !strings.HasPrefix(e.Name, "suri_atomic_add_f") {
			continue
		}
		address := e.Args[0].Expanded()
		if !address.Stable() && !pointers.Of(address).Any(analysis.NotBuffer) {
			e.Name = strings.Replace(e.Name, "add", "gather", 1)
		}
	}
}
