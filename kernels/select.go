package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// The items in a tile of a scan whose stores wait for further loads, and so want more threads.
const (
	lightTileCPU = 4096
	lightTileGPU = 8 * blockThreads
)

// lightGrid sizes such a scan of n items.
func lightGrid(c *call.Call, n int) acc.Grid {
	tile := c.Tune(lightTileCPU, lightTileGPU)
	return tileGrid(c, tilesOf(n, tile), tile)
}

// lightScan returns the grid and the statuses for such a scan of n counts.
func lightScan(c *call.Call, n int) (acc.Grid, acc.Buffer[uint64]) {
	return lightGrid(c, n), call.TakeZeroed[uint64](c, statusWords[int32](n, c.Tune(lightTileCPU, lightTileGPU)))
}

// Select copies each src[i] for which keep[i] is true to the front of dst, in order, and sets
// count[0] to their number. dst is as long as keep, and the rest of it is left alone. T is any type
// of 4 or 8 bytes. Without src, it selects the positions i themselves, as integers.
func Select[T any](s stream.Stream, w *Scratch, dst acc.Buffer[T], count acc.Buffer[int32],
	src acc.Buffer[T], keep acc.Buffer[bool], opts ...Option,
) {
	o, n := call.Merge(opts), keep.Len()
	if call.Refused(s, "select", w.check(), o.Check(n), call.CheckWord[T](), call.CheckLen("dst", dst.Len(), n),
		call.CheckLen("count", count.Len(), 1), call.CheckOptionalLen("src", src.Len(), n), call.CheckApart(dst, src),
		call.CheckOutputs(call.Out("dst", dst), call.Out("count", count))) {
		return
	}
	if c := w.begin(s); sizeOf[T]() == 4 {
		selectWords[uint32](c, dst, count, src, keep, o)
	} else {
		selectWords[uint64](c, dst, count, src, keep, o)
	}
}

func selectWords[W word, T any](c *call.Call, dst acc.Buffer[T], count acc.Buffer[int32], src acc.Buffer[T], keep acc.Buffer[bool], o call.Options) {
	g, statuses := lightScan(c, keep.Len())
	to, from := call.AsWords[W](c, dst), call.AsWords[W](c, call.Apart(c, src, dst))
	launchCompact(c.Stream, g, to, count, from, acc.Cast[uint8](call.Apart(c, keep, dst)), o.Count, statuses)
	call.CopyBack(c, dst, to)
}

// compact is Select, with flags of 0 or 1.
//
//suri:kernel
func compact[T word](t *device.Thread, dst []T, kept []int32, src []T, keep []uint8, count []int32, statuses []uint64) {
	s := newScanner[int32](t, t.Tune(lightTileCPU, lightTileGPU), call.LiveItems(t, count, len(keep)), statuses)
	flags, values := device.Private[uint8](t, s.tile), device.Private[T](t, s.tile)
	for k := range t.BlocksInOrder(s.tiles()) {
		first, size := tileAt(k, s.tile, s.n)
		loadTile(t, s.tile, flags, keep[first:][:size])
		loadValues(t, s.tile, values, src, first, size)
		for slot := range t.StripsAll(s.tile, size) {
			s.values[slot] = int32(flags[slot])
		}
		total, last := s.visit(t, k, func(slot, _ int, before int32) {
			if flags[slot] != 0 {
				dst[before] = values[slot]
			}
		})
		if last {
			kept[0] = total
		}
	}
}

// loadValues is loadTile for so many values from first on or, if there are none, their positions.
func loadValues[T word](t *device.Thread, tile int, slots, values []T, first, size int) {
	if len(values) > 0 {
		loadTile(t, tile, slots, values[first:][:size])
	} else {
		for slot, i := range t.StripsAll(tile, size) {
			slots[slot] = T(first + i)
		}
	}
}
