package kernels

import (
	"math"
	"math/bits"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
)

const (
	// maxRowChunks bounds the chunks in which rows are scanned, as each adds up all the others' sums.
	maxRowChunks = 1024

	// tooLong stands for any length that cannot be right, so that no sum of lengths wraps.
	tooLong = MaxItems + 1
)

// rowChunks is a batch's rows, as they are scanned: Size at a time, with the sum of each chunk's lengths.
type rowChunks[L Integer] struct {
	Lengths []L
	Sums    []uint64
	Size    int
}

// each calls visit for each tile of chunk c, once it has loaded its lengths.
func (rows rowChunks[L]) each(t *device.Thread, tile, c int, lengths []L, visit func(first, size int)) {
	end := min((c+1)*rows.Size, len(rows.Lengths))
	for first := c * rows.Size; first < end; first += tile {
		size := narrow(min(tile, end-first))
		loadTile(t, tile, lengths, rows.Lengths[first:][:size])
		visit(first, size)
	}
}

// sumChunks fills rows.Sums. It also zeroes the statuses of a later scan, which saves a launch.
//
//suri:kernel
func sumChunks[L Integer](t *device.Thread, rows rowChunks[L], statuses []uint64) {
	tile := t.Tune(lightTileCPU, lightTileGPU)
	lengths := device.Private[L](t, tile)
	for c := range t.Blocks(len(rows.Sums)) {
		var sum uint64
		rows.each(t, tile, c, lengths, func(_, size int) {
			for slot := range t.StripsAll(tile, size) {
				sum += min(uint64(lengths[slot]), tooLong)
			}
		})
		if sum = device.BlockSum(t, sum); t.FirstInBlock() {
			rows.Sums[c] = sum
		}
	}
	for i := range t.Grid(len(statuses)) {
		statuses[i] = 0
	}
}

// featureRows says which rows each feature has: those from Starts[f] on or, without Starts, Each,
// which is at least 1.
type featureRows struct {
	Starts      []int32
	Count, Each int
}

func (f featureRows) first(feature int) int {
	if len(f.Starts) == 0 {
		return feature * f.Each
	}
	return int(f.Starts[feature])
}

// before returns how many features start before a row.
func (f featureRows) before(row int) int {
	if len(f.Starts) == 0 {
		return int(uint32(row+f.Each-1) / uint32(f.Each))
	}
	return countTrue(f.Count, func(feature int) bool { return int(f.Starts[feature]) < row })
}

// countTrue returns for how many i in 0..n holds is true, given that those come first.
func countTrue(n int, holds func(i int) bool) int {
	var count uint32
	steps := bits.Len32(uint32(n))
	for k := range steps { // counted, so that a GPU need not watch for faults in it
		if next := count + 1<<(uint32(steps-1-k)&31); next <= uint32(n) && holds(int(next-1)) {
			count = next
		}
	}
	return int(count)
}

// findFeatures turns batch sizes into the Starts of a featureRows, in one block. Unless they add up
// to rows, it fails and leaves the last start negative.
//
//suri:kernel
func findFeatures[L Integer](t *device.Thread, starts []int32, batchSizes []L, rows int) {
	var total uint64
	for f, ok := range t.ThreadsAll(len(batchSizes)) {
		var size uint64
		if ok {
			size = min(uint64(batchSizes[f]), tooLong)
		}
		before, sum := device.BlockScan(t, size)
		if ok {
			starts[f] = int32(total + before)
		}
		total += sum
	}
	if t.FirstInBlock() {
		starts[len(batchSizes)] = int32(rows)
		if int(total) != rows {
			starts[len(batchSizes)] = -1
			f, value := diagnose(batchSizes, int(total))
			if f >= 0 {
				device.Fail(t, ErrNegativeBatch, f, value)
			}
			device.Fail(t, ErrBatchSum, value, rows)
		}
	}
}

// diagnose returns the first negative length and where it is, or else -1 and the sum of the lengths.
// total is that sum with tooLong for each length that cannot be right.
func diagnose[L Integer](lengths []L, total int) (where, value int) {
	if total < tooLong {
		return -1, total
	}
	for i, length := range lengths {
		if length < 0 {
			return i, int(length)
		}
		value += min(int(length), math.MaxInt-value)
	}
	return -1, value
}

// cutTiles fills p.RowStarts and p.Edges, for tiles of 1<<stepBits steps. Feature f starts tile
// f + shiftUp(its step), and step k<<stepBits, within feature f, starts tile f+k+1. Any further tiles are
// empty. So are all of them if the lengths do not add up to the ids, and then it fails.
//
//suri:kernel
func cutTiles[L Integer](t *device.Thread, p plan, rows rowChunks[L], features featureRows, count []int32, ids int, stepBits uint32) {
	tile := t.Tune(lightTileCPU, lightTileGPU)
	lengths, values := device.Private[L](t, tile), device.Private[uint32](t, tile)
	starts := device.Shared[uint32](t, tile)
	want, all := ids, len(rows.Lengths)
	if len(count) > 0 {
		want = int(count[0])
	}
	for c := range t.Blocks(len(rows.Sums)) {
		next, total := sumsAround(t, rows.Sums, c)
		end, used := edge{}, 0
		if total == want && total <= ids && (len(features.Starts) == 0 || features.Starts[features.Count] >= 0) {
			end, used = edge{0, uint32(all), uint32(total)}, shiftUp(total+all, stepBits)+features.before(all)
			rows.each(t, tile, c, lengths, func(first, size int) {
				for slot := range t.StripsAll(tile, size) {
					values[slot] = uint32(lengths[slot])
				}
				before, sum := sumStrips(t, tile, size, values)
				scanStrip(t, tile, size, values, uint32(next)+before, func(slot, i int, start uint32) {
					values[slot], starts[i] = start, start
				})
				storeTile(t, tile, p.RowStarts[first:][:size], values)
				t.Sync()
				cutRows(t, p.Edges, features, starts[:size], first, next+int(sum), stepBits)
				next += int(sum)
			})
		}
		if c == 0 {
			for k := range t.Threads(len(p.Edges) - used) {
				p.Edges[used+k] = end
			}
			if t.FirstInBlock() {
				p.RowStarts[all] = int32(total)
			}
		}
		if t.Sync(); c == 0 && t.FirstInBlock() && total != call.LiveItems(t, count, ids) {
			row, value := diagnose(rows.Lengths, total)
			if row >= 0 {
				device.Fail(t, ErrNegativeLength, row, value)
			}
			device.Fail(t, ErrLengthSum, value, want)
		}
	}
}

// sumsAround returns the sum of the sums before c, and of all. It is a barrier.
func sumsAround(t *device.Thread, sums []uint64, c int) (before, total int) {
	for i := range t.Threads(len(sums)) {
		total += int(sums[i])
		if i < c {
			before += int(sums[i])
		}
	}
	return int(device.BlockSum(t, uint32(before))), device.BlockSum(t, total)
}

// cutRows writes the edges that lie in some rows from firstRow on, given the id at which each starts
// and that at which the last ends.
func cutRows(t *device.Thread, edges []edge, features featureRows, starts []uint32, firstRow, end int, stepBits uint32) {
	firstCut := shiftUp(int(starts[0])+firstRow, stepBits)
	for j := range t.Threads(shiftUp(end+firstRow+len(starts), stepBits) - firstCut) {
		step := (firstCut + j) << stepBits
		row := firstRow + countTrue(len(starts), func(r int) bool { return int(starts[r])+firstRow+r <= step }) - 1
		f := features.before(row+1) - 1
		edges[f+firstCut+j+1] = edge{uint32(f), uint32(row), uint32(step - row)}
	}
	firstFeature := features.before(firstRow)
	for j := range t.Threads(features.before(firstRow+len(starts)) - firstFeature) {
		f := firstFeature + j
		row := features.first(f)
		id := starts[row-firstRow]
		edges[f+shiftUp(int(id)+row, stepBits)] = edge{uint32(f), uint32(row), id}
	}
}

// shiftUp divides by 1<<shift, rounding up.
func shiftUp(n int, shift uint32) int { return (n + 1<<(shift&31) - 1) >> (shift & 31) }
