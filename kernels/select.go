package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// The items in a tile of a scan whose stores wait for further loads, and so want more threads.
const (
	lightTileCPU = 4096
	lightTileGPU = 8 * blockThreads
)

// lightScan returns the grid and the posts for such a scan of n items.
func lightScan(c *call, n int) (acc.Grid, acc.Buffer[uint64]) {
	tile := c.tune(lightTileCPU, lightTileGPU)
	return c.grid(tilesOf(n, tile), tile), takeZeroed[uint64](c, postWords[int32](n, tile))
}

// Select copies each src[i] for which keep[i] is true to the front of dst, in order, and sets
// count[0] to their number. dst is as long as keep, and the rest of it is left alone. T is any type
// of 4 or 8 bytes. Without src, it selects the positions i themselves, as integers.
func Select[T any](s stream.Stream, w *Scratch, dst acc.Buffer[T], count acc.Buffer[int32],
	src acc.Buffer[T], keep acc.Buffer[bool], opts ...Option,
) {
	o, n := merge(opts), keep.Len()
	if refused(s, "select", o.check(n, 0), checkWord[T](), checkLen("dst", dst.Len(), n),
		checkLen("count", count.Len(), 1), checkOptionalLen("src", src.Len(), n), checkApart(dst, src)) {
		return
	}
	g, posts := lightScan(&call{s: s, w: w}, n)
	if flags := acc.Cast[uint8](keep); sizeOf[T]() == 4 {
		launchCompact(s, g, acc.Cast[uint32](dst), count, acc.Cast[uint32](src), flags, o.count, posts)
	} else {
		launchCompact(s, g, acc.Cast[uint64](dst), count, acc.Cast[uint64](src), flags, o.count, posts)
	}
}

// compact is Select, with flags of 0 or 1.
//
//suri:kernel
func compact[T word](t *device.Thread, dst []T, kept []int32, src []T, keep []uint8, count []int32, posts []uint64) {
	scanItems(t, t.Tune(lightTileCPU, lightTileGPU), liveItems(t, count, len(keep)), posts,
		func(i int) int32 { return int32(keep[i]) },
		func(i int, before, flag int32) {
			if flag != 0 {
				dst[before] = valueAt(src, i)
			}
		},
		func(total int32) { kept[0] = total })
}

// valueAt returns values[i], or i itself if there are no values.
func valueAt[T word](values []T, i int) T {
	if len(values) == 0 {
		return T(i)
	}
	return values[i]
}
