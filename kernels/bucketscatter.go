package kernels

import "github.com/suri/suri/acc/device"

// maxRankCounters bounds the shared memory of a ranking by bucket.
const maxRankCounters = MaxBuckets

// rankTeams returns the teams of that ranking: a power of two, and no more than there are warps.
func rankTeams(c *call, buckets int) int {
	teams := c.tune(1, blockThreads/32)
	for teams*buckets > maxRankCounters {
		teams /= 2
	}
	return teams
}

// scattered is the outputs of scatterIDs. Those that are not wanted are empty.
type scattered[U word] struct {
	IDs, Positions, Permute, Buckets []U
	Offsets                          []int32
	Weights                          []uint32
	Width                            int // the weights of one id
}

// scatterIDs moves each tile's ids to the places that p.Starts gives, and completes the lengths.
// Routing the ids again costs less than keeping their buckets.
//
//suri:kernel
func scatterIDs[U word, L Integer](t *device.Thread, p plan, out scattered[U], lengths []L, ids []U, weights []uint32, teams, counters int) {
	tile := t.Tune(bucketTileCPU, bucketTileGPU)
	own, tags := device.Private[U](t, tile), device.Private[uint32](t, tile)
	r := ranking{device.Shared[int32](t, counters), p.Buckets, teams}
	for bucket := range t.Grid(len(out.Offsets)) {
		out.Offsets[bucket] = int32(p.Starts[bucket*p.tiles()])
	}
	for k := range t.Blocks(p.tiles()) {
		x := p.extent(k)
		eachItem(t, tile, x.ids, func(slot, i int) { own[slot] = ids[x.firstID+i] })
		route := p.Routes[x.feature]
		routeTile(t, tile, x.ids, own, route, p.Cuts, p.Buckets, func(slot int, bucket uint32, local U) {
			if route.keep {
				local = own[slot]
			}
			own[slot], tags[slot] = local, bucket
		})
		if len(out.Buckets) > 0 {
			eachItem(t, tile, x.ids, func(slot, i int) { out.Buckets[x.firstID+i] = U(tags[slot]) })
		}

		r.rank(t, tile, x.ids, tags, func(i int) { prefetchNextTile(t, ids, x, i) })
		for bucket := range t.Threads(p.Buckets) {
			r.start(bucket, int32(p.Starts[bucket*p.tiles()+k]))
		}
		t.Sync()

		row := r.row(t)
		eachItem(t, tile, x.ids, func(slot, _ int) {
			at := place(row, tags[slot])
			out.IDs[at], tags[slot] = own[slot], uint32(at)
			if t.WarpSize() == 1 {
				device.Prefetch(out.IDs, at+16)
			}
		})
		out.moveOptional(t, tile, x, tags, p.Positions, weights)
		addEarlierTiles(t, p, lengths, k, x)
		t.Sync()
	}
}

// moveOptional fills the outputs that follow a tile's ids, given the place of each.
func (out scattered[U]) moveOptional(t *device.Thread, tile int, x extent, places []uint32, positions []int32, weights []uint32) {
	if len(out.Permute) > 0 {
		eachItem(t, tile, x.ids, func(slot, i int) { out.Permute[x.firstID+i] = U(places[slot]) })
	}
	if len(out.Positions) > 0 {
		eachItem(t, tile, x.ids, func(slot, i int) { out.Positions[places[slot]] = U(positions[x.firstID+i]) })
	}
	for d := range out.Width {
		eachItem(t, tile, x.ids, func(slot, i int) {
			out.Weights[int(places[slot])*out.Width+d] = weights[(x.firstID+i)*out.Width+d]
		})
	}
}

// addEarlierTiles completes the lengths of the row that tile k ends but did not begin, if there is
// one. That row was open in the tile that began it, and filled every tile between.
func addEarlierTiles[L Integer](t *device.Thread, p plan, lengths []L, k int, x extent) {
	if x.rows == 0 || int(p.RowStarts[x.firstRow]) == x.firstID {
		return
	}
	began := x.feature + stepOf(p.RowStarts, x.firstRow)/t.Tune(bucketTileCPU, bucketTileGPU) + 1
	for bucket := range t.Threads(p.Buckets) {
		earlier := p.Open[began*p.Buckets+bucket]
		if began+1 < k {
			earlier += int32(p.Starts[bucket*p.tiles()+k] - p.Starts[bucket*p.tiles()+began+1])
		}
		if earlier > 0 {
			lengthsOf(p, lengths, bucket)[x.firstRow] += L(earlier)
		}
	}
}
