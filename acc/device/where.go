package device

import "math/bits"

// WarpsWhere is a loop over [Thread.Warps] for a list in which most indices need no work: a whole
// warp calls visit for each index below n that is wanted. Each lane tests another index, so the
// others cost little. visit may hold the warp's barrier, collectives and loops; wanted may not.
func WarpsWhere(t *Thread, n int, wanted func(i int) bool, visit func(i int)) {
	// A warp's indices are as far apart as the launch has warps, so that at any moment the warps work
	// on neighbours, and hence on nearby pages.
	group, gap := t.Tune(32, t.WarpSize()), t.Tune(1, t.NumBlocks()*t.BlockSize()/t.WarpSize())
	for g := range t.Warps((n + group*gap - 1) / (group * gap) * gap) {
		first := g/gap*gap*group + g%gap
		for k, ok := range t.LanesAll(group) {
			i := first + k*gap
			for mask := Ballot(t, ok && i < n && wanted(i)); mask != 0; mask &= mask - 1 {
				visit(i + (bits.TrailingZeros64(mask)-t.Lane())*gap)
			}
		}
	}
}
