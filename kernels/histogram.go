package kernels

import (
	"fmt"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

const (
	tallyTileCPU = 1024
	tallyTileGPU = 8 * blockThreads

	// Each block adds its private counts to the result, so there must not be too many of either.
	maxTallyBlocks = 1024
	maxSharedBins  = 8192
)

// Histogram sets counts[b] to the number of x in src for which (x-low)/width, rounded down, is b.
// Other values and NaNs are not counted. With low 0 and width 1 it counts each small integer.
//
// The quotient is exact for integers. For floats it is computed in T.
func Histogram[T Number | uint8](s stream.Stream, counts acc.Buffer[int32], src acc.Buffer[T], low, width T, opts ...Option) {
	o := call.Merge(opts)
	if call.Refused(s, "histogram", o.Check(src.Len()), call.CheckItems("bins", counts.Len()), checkBins(low, width)) {
		return
	}
	b := bins[T]{low: low, width: width}
	if !isFloat[T]() {
		b.exact = newDivisor(uint64(width))
	}
	acc.Fill(s, counts, 0)
	totals := acc.Cast[uint32](counts)
	if totals.Len() > maxSharedBins {
		launchCountManyBins(s, acc.Over(src.Len()), totals, src, o.Count, b)
		return
	}
	part := max(4*totals.Len(), tallyTileGPU)
	g := tileGrid(call.Begin(s, nil), ceilDiv(src.Len(), part), part)
	launchCountBins(s, g.MaxBlocks(maxTallyBlocks), totals, src, o.Count, b, totals.Len())
}

func checkBins[T Number | uint8](low, width T) error {
	if width > 0 && math.Abs(float64(low)) <= math.MaxFloat64 && float64(width) <= math.MaxFloat64 {
		return nil
	}
	return fmt.Errorf("%w: bins start at %v and are %v wide, want finite numbers and a positive width", acc.ErrArgument, low, width)
}

type bins[T Number | uint8] struct {
	low, width T
	exact      divisor // of width, for integers
}

// count counts x, if it has a bin.
func (b bins[T]) count(counts []uint32, x T) {
	bin := uint64(len(counts))
	switch {
	case x >= b.low && !isFloat[T]():
		bin = b.exact.quotient(uint64(x) - uint64(b.low))
	case x >= b.low:
		bin = uint64(min(float64((x-b.low)/b.width), MaxItems))
	}
	if bin < uint64(len(counts)) {
		device.AtomicAdd(&counts[bin], 1)
	}
}

//suri:kernel
func countBins[T Number | uint8](t *device.Thread, totals []uint32, src []T, count []int32, b bins[T], n int) {
	tile := t.Tune(tallyTileCPU, tallyTileGPU)
	loaded := device.Private[T](t, tile)
	tally(t, tile, call.LiveItems(t, count, len(src)), totals, n, func(counts []uint32, first, size int) {
		loadTile(t, tile, loaded, src[first:][:size])
		for slot := range t.Strips(tile, size) {
			b.count(counts, loaded[slot])
		}
	})
}

//suri:kernel
func countManyBins[T Number | uint8](t *device.Thread, totals []uint32, src []T, count []int32, b bins[T]) {
	for i := range t.Grid(call.LiveItems(t, count, len(src))) {
		b.count(totals, src[i])
	}
}

// tally has countTile count each tile of n items into its block's own bins, and adds those to totals.
func tally(t *device.Thread, tile, n int, totals []uint32, bins int, countTile func(counts []uint32, first, size int)) {
	counts := device.Shared[uint32](t, bins)
	for bin := range t.Threads(bins) {
		counts[bin] = 0
	}
	t.Sync()
	for k := range t.Blocks(ceilDiv(n, tile)) {
		first, size := tileAt(k, tile, n)
		countTile(counts, first, size)
	}
	t.Sync()
	for bin := range t.Threads(bins) {
		if counts[bin] != 0 {
			device.AtomicAdd(&totals[bin], counts[bin])
		}
	}
}
