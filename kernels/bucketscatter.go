package kernels

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
)

// maxRankCounters bounds the shared memory of a ranking by bucket.
const maxRankCounters = MaxBuckets

// rankTeams returns the shape of that ranking, with as many teams as fit.
func rankTeams(c *call, buckets int) (turnBits, counters uint32) {
	counters = uint32(c.tune(1, blockThreads/32) * buckets)
	for ; counters > maxRankCounters; counters /= 2 {
		turnBits++
	}
	return turnBits, counters
}

// scattered is the outputs of scatterIDs. Those that are not wanted are empty.
type scattered[U word] struct {
	IDs, Permute, Buckets []U
	Offsets               []int32
}

// scatterIDs moves each tile's ids to the places that p.Starts gives, and completes the lengths.
// Routing the ids again costs less than keeping their buckets.
//
//suri:kernel
func scatterIDs[U word, L Integer](t *device.Thread, p plan, out scattered[U], lengths []L, ids []U, turnBits, counters uint32) {
	tile := t.Tune(bucketTileCPU, bucketTileGPU)
	own, tags := device.Private[U](t, tile), device.Private[uint32](t, tile)
	r := ranking{device.Shared[uint32](t, int(counters)), p.buckets(), uint32(bits.Len32(p.Buckets - 1)), turnBits & 7}
	starts := device.Shared[uint32](t, p.buckets())
	if t.Block() == 0 {
		for bucket := range t.Threads(len(out.Offsets)) {
			out.Offsets[bucket] = int32(p.Starts[bucket*p.tiles()])
		}
	}
	for k, bucket := range t.Grid2(p.tiles(), p.buckets()) {
		addEarlierTiles(t, p, lengths, k, bucket)
	}
	for k := range t.Blocks(p.tiles()) {
		x := p.extent(k)
		loadTile(t, tile, own, idsOf(x, ids))
		for bucket := range t.Threads(p.buckets()) {
			starts[bucket] = p.Starts[narrow(bucket)*p.tiles()+k]
		}
		route := p.Routes[x.feature]
		routeTile(t, tile, x.ids, p, route, own, tags, func(slot int, local U) {
			if !route.keep {
				own[slot] = local
			}
		})
		if len(out.Buckets) > 0 {
			buckets := idsOf(x, out.Buckets)
			eachItem(t, tile, x.ids, func(slot, i int) { buckets[i] = U(tags[slot]) })
		}

		r.rank(t, tile, x.ids, tags, func(i int) { prefetch(t, ids, x.firstID+x.ids+i) })
		for bucket := range t.Threads(p.buckets()) {
			r.start(t, bucket, starts[bucket])
		}
		t.Sync()

		row, outIDs := r.row(t), out.IDs[:narrow(len(out.IDs))]
		eachLookup(t, tile, x.ids, func(slot int) uint32 { return place(row, tags[slot]) }, func(slot, i int, at uint32) {
			if isItem(t, i, x.ids) {
				outIDs[at] = own[slot]
			}
			tags[slot] = at
			prefetch(t, outIDs, int(at)+16)
		})
		if len(out.Permute) > 0 {
			permute := idsOf(x, out.Permute)
			eachItem(t, tile, x.ids, func(slot, i int) { permute[i] = U(tags[slot]) })
		}
		t.Sync()
	}
}

// addEarlierTiles completes a bucket's length of the row that tile k ends but did not begin, if there
// is one. That row was open in the tile that began it, and filled every tile between.
func addEarlierTiles[L Integer](t *device.Thread, p plan, lengths []L, k, bucket int) {
	x := p.extent(k)
	if x.rows == 0 || int(p.RowStarts[x.firstRow]) == x.firstID {
		return
	}
	began := x.feature + stepOf(p.RowStarts, x.firstRow)/t.Tune(bucketTileCPU, bucketTileGPU) + 1
	earlier := p.Open[began*p.buckets()+bucket]
	if began+1 < k {
		earlier += p.Starts[bucket*p.tiles()+k] - p.Starts[bucket*p.tiles()+began+1]
	}
	if earlier > 0 {
		lengthsOf(p, lengths, bucket)[x.firstRow] += L(earlier)
	}
}

// scatterPositions moves each id's position to where the id went.
//
//suri:kernel
func scatterPositions[U word](t *device.Thread, p plan, dst, permute []U) {
	for i := range t.Grid(p.ids()) {
		dst[permute[i]] = U(p.Positions[i])
	}
}

// scatterWeights moves each id's width weights to where the id went.
//
//suri:kernel
func scatterWeights[U word](t *device.Thread, p plan, dst, src []uint32, permute []U, width int) {
	if width == 1 {
		for i := range t.Grid(p.ids()) {
			dst[permute[i]] = src[i]
		}
		return
	}
	for i, d := range t.Grid2(p.ids(), width) {
		dst[int(permute[i])*width+d] = src[i*width+d]
	}
}
