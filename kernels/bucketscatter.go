package kernels

import (
	"math"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
)

// maxRankCounters bounds the shared memory of a ranking by bucket.
const maxRankCounters = MaxBuckets

// A scatterShape is what a block of scatterIDs keeps in shared memory, besides its stage.
type scatterShape struct {
	turnBits, counters uint32 // of its ranking
	shifts             uint32 // one for each bucket, or none if there is no room: the stage then goes unused
}

// fitScatter returns a shape with as many teams as fit in the device.
func fitScatter[U word](c *call.Call, buckets, threads int) scatterShape {
	for turnBits := 0; ; turnBits++ {
		teams := c.Warps(threads) >> turnBits
		shape := scatterShape{uint32(turnBits), uint32(rankStride(teams) * buckets), uint32(c.Tune(0, buckets))}
		if teams*buckets <= maxRankCounters && c.Fits(4*int(shape.counters+shape.shifts)+stageBytes[U](threads)) {
			return shape
		}
		if teams == 1 {
			shape.shifts = 0
			return shape
		}
	}
}

// scattered is the outputs of scatterIDs. Those that are not wanted are empty.
type scattered[U word] struct {
	IDs, Permute, Buckets []U
	Offsets               []int32
}

// scatterIDs moves each tile's ids to the places that p.Starts gives, and completes the lengths.
// Routing the ids again costs less than keeping their buckets.
//
//suri:kernel registers=64
func scatterIDs[U word, L Integer](t *device.Thread, p plan, out scattered[U], lengths []L, ids []U, shape scatterShape) {
	tile := bucketTile(t)
	own, tags := device.Private[U](t, tile), device.Private[uint32](t, tile)
	r := ranking{device.Shared[uint32](t, int(shape.counters)), p.buckets(), shape.turnBits & 7}
	st := newStage[U](t, t.Tune(0, tile), t.Tune(0, int(shape.shifts)))
	if t.Block() == 0 {
		for bucket := range t.Threads(len(out.Offsets)) {
			out.Offsets[bucket] = int32(p.ids())
			if bucket < p.buckets() {
				out.Offsets[bucket] = int32(*p.start(bucket, 0))
			}
		}
	}
	for k, bucket := range t.Grid2(p.tiles(), p.buckets()) {
		addEarlierTiles(t, p, lengths, k, bucket)
	}
	p.eachTile(t, 1, func(k int) {
		r.clear(t)
		x := p.extent(k)
		small, keep := p.Routes[x.feature].small, p.Routes[x.feature].keep
		loadTile(t, tile, own, idsOf(x, ids))
		prefetchAhead(t, tile, ids, x.firstID, 1)
		for bucket := range t.Threads(len(st.shifts)) {
			st.shifts[bucket] = *p.start(bucket, k)
		}
		if t.FirstInBlock() {
			st.used[0] = 0
		}
		routeTile(t, tile, p, x, small, own, tags, func(slot int, local U) {
			if !keep {
				own[slot] = local
			}
		})
		if len(out.Buckets) > 0 {
			storeTile(t, tile, idsOf(x, out.Buckets), tags)
		}
		r.rank(t, tile, x.ids, tags, func(i int) { prefetchRun(t, ids, x.firstID+x.ids, i) })
		if len(st.shifts) > 0 {
			st.move(t, tile, x.ids, r, out.IDs, own, tags)
		} else {
			for bucket := range t.Threads(r.keys) {
				r.start(t, bucket, *p.start(bucket, k))
			}
			t.Sync()
			moveDirectly(t, tile, x.ids, r, out.IDs, own, tags, func(i int) {
				if len(out.Permute) > 0 {
					prefetchRun(t, out.Permute, x.firstID, i)
				}
			})
		}
		if len(out.Permute) > 0 {
			storeTile(t, tile, idsOf(x, out.Permute), tags)
		}
	})
}

// moveDirectly stores a tile's n ranked ids in dst, at the places that r gives, and calls
// also for each. It replaces their tags by their places.
func moveDirectly[U word](t *device.Thread, tile, n int, r ranking, dst, ids []U, tags []uint32, also func(i int)) {
	dst = dst[:narrow(len(dst))]
	device.StripsAhead(t, tile, n, func(slot int) uint32 { return r.place(t, tags[slot]) }, func(slot, i int, at uint32) {
		if isItem(t, i, n) {
			dst[at] = ids[slot]
		}
		tags[slot] = at
		prefetch(t, dst, int(at)+2*lineBytes/sizeOf[U]())
		also(i)
	})
}

// A stage is shared memory in which a tile's ids are grouped by bucket before they are stored. A GPU
// then writes whole sectors. A CPU's cache groups stores by itself, so its stage is empty.
type stage[U word] struct {
	ids    []U
	places []uint32
	used   []uint32 // one counter
	shifts []uint32 // where each bucket's ids start in the output, and then how far that is from their place here
}

func newStage[U word](t *device.Thread, size, buckets int) stage[U] {
	return stage[U]{device.Shared[U](t, size), device.Shared[uint32](t, size), device.Shared[uint32](t, 1), device.Shared[uint32](t, buckets)}
}

// stageBytes returns the size of a GPU block's stage, without its shifts.
func stageBytes[U word](threads int) int { return bucketThreadIDs * threads * (sizeOf[U]() + 4) }

// move is moveDirectly by way of the stage.
func (st stage[U]) move(t *device.Thread, tile, n int, r ranking, dst, ids []U, tags []uint32) {
	// The buckets may lie in the stage in any order, so each warp claims room for its own.
	for group := range t.BlockWarps(ceilDiv(r.keys, t.WarpSize())) {
		bucket := group*t.WarpSize() + t.Lane()
		var size, room uint32
		if bucket < r.keys {
			size = r.count(t, bucket)
		}
		before, sum := device.WarpScan(t, size)
		if t.FirstInWarp() {
			room = device.AtomicAdd(&st.used[0], sum)
		}
		if before += device.Shuffle(t, room, 0); bucket < r.keys {
			r.start(t, bucket, before)
			st.shifts[bucket] -= before
		}
	}
	t.Sync()

	const nowhere = math.MaxUint32
	hasItems := warpHasItems(t, tile, n)
	if hasItems {
		for slot, i := range t.StripsAll(tile, n) {
			at := r.place(t, tags[slot]) % uint32(tile)
			tags[slot] = at + st.shifts[tags[slot]&tagMask]
			if uint32(i) >= uint32(n) {
				tags[slot] = nowhere
			}
			st.ids[at], st.places[at] = ids[slot], tags[slot]
		}
	}
	t.Sync()
	if dst = dst[:narrow(len(dst))]; hasItems {
		for _, i := range t.StripsAll(tile, n) {
			if at, id := st.places[i], st.ids[i]; int(at) < len(dst) {
				dst[at] = id
			}
		}
	}
}

// addEarlierTiles completes a bucket's length of the row that tile k ends but did not begin, if there
// is one. That row was open in the tile that began it, and filled every tile between.
func addEarlierTiles[L Integer](t *device.Thread, p plan, lengths []L, k, bucket int) {
	x := p.extent(k)
	if x.rows == 0 || int(p.RowStarts[x.firstRow]) == x.firstID {
		return
	}
	began := x.feature + p.stepOf(x.firstRow)/bucketTile(t) + 1
	earlier := p.Open[began*p.buckets()+bucket]
	if began+1 < k {
		earlier += *p.start(bucket, k) - *p.start(bucket, began+1)
	}
	if earlier == 0 {
		return
	}
	if length := &lengths[bucket*(len(p.RowStarts)-1)+x.firstRow]; t.WarpSize() > 1 {
		device.AtomicAdd(length, L(earlier)) // no other thread adds to it, but so this one need not wait for it
	} else {
		*length += L(earlier)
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
