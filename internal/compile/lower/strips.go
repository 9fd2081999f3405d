package lower

import (
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

// strips lowers t.Strips or, if it is padded, t.StripsAll. Their rounds come in order, so unlike
// those of the other loops over a block they are not independent.
func (s spreader) strips(tile, n *ir.Expr, padded bool) {
	s.check(s.syntax.X.Pos(), kernel.SiteSlice, ir.Le, n, tile)
	if !s.fn.Target.SIMT() {
		s.counted(&ir.For{Lo: ir.Index(0), Hi: n}, func(i *ir.Expr) { s.body(i, i) })
		return
	}
	rounds := s.keep("rounds", tile.CeilDiv(s.blockSize()))
	first := s.keep("first", s.warp().Times(rounds.Times(s.warpSize())).Plus(s.lane()))
	s.counted(&ir.For{Lo: ir.Index(0), Hi: rounds}, func(slot *ir.Expr) {
		if i := s.keep("i", first.Plus(slot.Times(s.warpSize()))); padded {
			s.body(slot, i)
		} else {
			s.branch(i.Less(n), func() { s.body(slot, i) }, nil)
		}
	})
}
