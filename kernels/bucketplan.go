package kernels

import (
	"math"
	"math/bits"

	"github.com/suri/suri/acc/device"
)

// Bucketize reads a batch as one sequence of steps: the ids of a row, then the end of that row, and
// so on. It cuts the sequence at every multiple of the tile size and at the start of every feature.
// A tile therefore has a bounded number of both ids and rows, whatever the lengths, and one route.
const (
	bucketTileCPU = 2048
	bucketTileGPU = 8 * blockThreads
)

// An edge is where a tile starts: in which feature and row, and at which id.
type edge struct{ feature, row, id uint32 }

// A plan is what the kernels of one Bucketize share.
type plan struct {
	Routes  []route
	Cuts    []uint64
	Buckets uint32

	RowStarts []int32 // the first id of each row, and then the number of ids
	Edges     []edge  // one for each tile, and then the end

	// Starts holds, at bucket*tiles+tile, first how many ids the tile sends to the bucket and then,
	// once scanned, where in the output they go.
	Starts []uint32
	// Open holds, at tile*Buckets+bucket, how many of those are in a row that the tile does not end.
	Open []uint32
	// Positions, if they are wanted, holds each id's place in its row.
	Positions []int32
}

// tooLong stands for any length that cannot be right, so that no sum of lengths wraps.
const tooLong = MaxItems + 1

// findStarts turns the lengths of rows, or else the batch sizes of features, into offsets. They must
// add up to want, or to the count of First. If they do not, it leaves the last offset negative.
//
//suri:kernel
func findStarts[L Integer](t *device.Thread, starts []int32, lengths []L, count []int32, want int, ofFeatures bool, posts []uint64) {
	s := newScanner[uint64](t, t.Tune(lightTileCPU, lightTileGPU), len(lengths), posts)
	loaded := device.Private[L](t, s.tile)
	for k := range t.BlocksInOrder(s.tiles()) {
		first, size := tileAt(k, s.tile, s.n)
		loadTile(t, s.tile, loaded, lengths[first:][:size])
		eachSlot(t, s.tile, size, func(slot, _ int) { s.values[slot] = min(uint64(loaded[slot]), tooLong) })
		out := starts[first:][:size]
		if total, last := s.visit(t, k, func(_, i int, before uint64) { out[i] = int32(before) }); last {
			starts[s.n] = -1
			if items := liveItems(t, count, want); int(total) != items {
				refuseLengths(t, lengths, int(total), items, ofFeatures)
			}
			starts[s.n] = int32(total)
		}
	}
}

// refuseLengths fails the stream for the first negative length, or else for their sum.
func refuseLengths[L Integer](t *device.Thread, lengths []L, total, want int, ofFeatures bool) {
	if total >= tooLong {
		total = 0
		for i, length := range lengths {
			if length < 0 && ofFeatures {
				device.Fail(t, ErrNegativeBatch, i, int(length))
			} else if length < 0 {
				device.Fail(t, ErrNegativeLength, i, int(length))
			}
			total += min(int(length), math.MaxInt-total)
		}
	}
	if ofFeatures {
		device.Fail(t, ErrBatchSum, total, want)
	}
	device.Fail(t, ErrLengthSum, total, want)
}

// findEdges cuts a batch into tiles, a warp to a cut. Feature f starts tile f + ceil(step/tile), and
// step k*tile, within feature f, starts tile f+k+1. Any further tiles are empty, and so are all those
// of a batch that findStarts refused. Without featureStarts the features have equally many rows.
//
//suri:kernel
func findEdges(t *device.Thread, edges []edge, rowStarts, featureStarts []int32, features, rowsEach int) {
	tile, rows := t.Tune(bucketTileCPU, bucketTileGPU), len(rowStarts)-1
	n := int(rowStarts[rows])
	refused := n < 0 || len(featureStarts) > 0 && featureStarts[features] < 0
	for k := range t.Warps(len(edges)) {
		var e edge
		if !refused {
			f := lastTrue(t, features, func(f int) bool {
				return f+ceilDiv(stepOf(rowStarts, firstRow(featureStarts, rowsEach, f)), tile) <= k
			})
			row := firstRow(featureStarts, rowsEach, f)
			step := max(stepOf(rowStarts, row), min((k-f-1)*tile, n+rows))
			row += lastTrue(t, firstRow(featureStarts, rowsEach, f+1)+1-row, func(r int) bool {
				return stepOf(rowStarts, row+r) <= step
			})
			e = edge{uint32(f), uint32(row), uint32(step - row)}
		}
		if t.FirstInWarp() {
			edges[k] = e
		}
	}
}

// stepOf returns the step at which a row starts.
func stepOf(rowStarts []int32, row int) int { return int(rowStarts[row]) + row }

func firstRow(featureStarts []int32, rowsEach, feature int) int {
	if len(featureStarts) == 0 {
		return feature * rowsEach
	}
	return int(featureStarts[feature])
}

// lastTrue returns to a warp the last i in 0..n for which holds is true, given that it is true at 0
// and turns false at most once. Each lane probes a place, so one lane makes it a binary search.
func lastTrue(t *device.Thread, n int, holds func(i int) bool) (last int) {
	for end := n; end-last > 1; {
		stride := ceilDiv(end-last, t.WarpSize()+1)
		probe := last + (t.Lane()+1)*stride
		last += stride * bits.OnesCount64(device.Ballot(t, probe < end && holds(probe)))
		end = min(end, last+stride)
	}
	return last
}

// An extent is one tile's part of a batch. It ends rows consecutive rows, of which the first may
// have begun in an earlier tile, and may hold ids of one more, its open row.
type extent struct{ feature, firstRow, rows, firstID, ids int }

// idsOf returns a tile's part of a slice that has an element for each id.
func idsOf[T any](x extent, all []T) []T { return all[x.firstID:][:x.ids] }

func (p plan) tiles() int { return narrow(len(p.Edges) - 1) }

// ids returns the number of ids in the tiles.
func (p plan) ids() int { return int(p.Edges[p.tiles()].id) }

func (p plan) buckets() int { return int(p.Buckets) }

func (p plan) extent(k int) extent {
	from, to := p.Edges[k], p.Edges[k+1]
	return extent{int(from.feature), int(from.row), int(to.row - from.row), int(from.id), int(to.id - from.id)}
}

// lengthsOf returns a bucket's part of the output lengths.
func lengthsOf[L Integer](p plan, lengths []L, bucket int) []L {
	rows := narrow(len(p.RowStarts) - 1)
	return lengths[narrow(bucket)*rows:][:rows]
}
