package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// The bytes in a tile of a scan.
const (
	scanBytesCPU = 16 << 10
	scanBytesGPU = 128 * blockThreads
)

// InclusiveScan sets dst[i] to src[0] + ... + src[i]. dst may be src.
//
// Integers wrap. Floats are added in an order that is fixed for each executor.
func InclusiveScan[T Number](s stream.Stream, w *Scratch, dst, src acc.Buffer[T], opts ...Option) {
	o := call.Merge(opts)
	if !call.Refused(s, "inclusive scan", w.check(), o.Check(src.Len()), call.CheckLen("dst", dst.Len(), src.Len())) {
		scan(w.begin(s), dst, src, o.Count, true)
	}
}

// ExclusiveScan sets dst[i] to src[0] + ... + src[i-1], in the way of [InclusiveScan]. If dst is one
// element longer than src, the sum of all follows the last result, which turns lengths into offsets.
// dst may start where src does.
func ExclusiveScan[T Number](s stream.Stream, w *Scratch, dst, src acc.Buffer[T], opts ...Option) {
	o, want := call.Merge(opts), src.Len()
	if dst.Len() > want {
		want++
	}
	if !call.Refused(s, "exclusive scan", w.check(), o.Check(src.Len()), call.CheckLen("dst", dst.Len(), want)) {
		scan(w.begin(s), dst, src, o.Count, false)
	}
}

func scan[T Number](c *call.Call, dst, src acc.Buffer[T], count acc.Buffer[int32], inclusive bool) {
	tile := scanTile[T](c)
	statuses := call.TakeZeroed[uint64](c, statusWords[T](src.Len(), tile))
	g := tileGrid(c, tilesOf(src.Len(), tile), tile)
	if dst.Slice(0, src.Len()) != src { // in place, each tile is read before it is written
		src = call.Apart(c, src, dst)
	}
	switch float, wide := isFloat[T](), sizeOf[T]() == 8; {
	case float && wide:
		launchPrefixSums(c.Stream, g, acc.Cast[float64](dst), acc.Cast[float64](src), count, statuses, inclusive)
	case float:
		launchPrefixSums(c.Stream, g, acc.Cast[float32](dst), acc.Cast[float32](src), count, statuses, inclusive)
	case wide:
		launchPrefixSums(c.Stream, g, acc.Cast[uint64](dst), acc.Cast[uint64](src), count, statuses, inclusive)
	default:
		launchPrefixSums(c.Stream, g, acc.Cast[uint32](dst), acc.Cast[uint32](src), count, statuses, inclusive)
	}
}

func scanTile[T Number](c *call.Call) int { return c.Tune(scanBytesCPU, scanBytesGPU) / sizeOf[T]() }

// prefixSums scans src into dst, and appends the total if dst has room for it.
//
//suri:kernel registers=64
func prefixSums[T word | float32 | float64](t *device.Thread, dst, src []T, count []int32, statuses []uint64, inclusive bool) {
	s := newScanner[T](t, t.Tune(scanBytesCPU, scanBytesGPU)/sizeOf[T](), call.LiveItems(t, count, len(src)), statuses)
	for k := range t.BlocksInOrder(s.tiles()) {
		first, size := tileAt(k, s.tile, s.n)
		loadTile(t, s.tile, s.values, src[first:][:size])
		prefetchAhead(t, s.tile, src, first, 1)
		total, last := s.visit(t, k, func(slot, i int, before T) {
			if inclusive {
				before += s.values[slot]
			}
			s.values[slot] = before
			prefetch(t, src, first+size+i)
			prefetch(t, dst, first+i)
		})
		storeTile(t, s.tile, dst[first:][:size], s.values)
		if last && len(dst) > len(src) {
			dst[s.n] = total
		}
	}
}
