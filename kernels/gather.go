package kernels

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// wideRow is the fewest words in a row that is worth a warp of its own.
const wideRow = 16

// Gather copies row index[i] of src to row i of dst. A negative index leaves its row of dst alone.
// A row has width elements. Rows that are made of whole, aligned 4-byte words move fastest.
//
// Gathering through [Bucketized.Permute] or [Groups.Inverse] restores the order of their input.
func Gather[T any, I Integer](s stream.Stream, dst, src acc.Buffer[T], index acc.Buffer[I], width int, opts ...Option) {
	o, n := call.Merge(opts), index.Len()
	if call.Refused(s, "gather", o.Check(n), checkRows(src.Len(), width),
		call.CheckLen("dst", dst.Len(), n*width), call.CheckApart(dst, src)) {
		return
	}
	if bytes := width * sizeOf[T](); bytes%4 != 0 || !call.Aligned[uint32](dst) || !call.Aligned[uint32](src) {
		launchGatherBytes(s, acc.Warps(n).Cost(8+bytes/4), acc.Cast[uint8](dst), acc.Cast[uint8](src), index, o.Count, bytes, src.Len()/width)
		return
	}
	to, from, words := acc.Cast[uint32](dst), acc.Cast[uint32](src), width*sizeOf[T]()/4
	g := acc.Over(n)
	if words >= wideRow {
		g = acc.Warps(n)
	}
	launchGatherRows(s, g.Cost(8+words), to, from, index, o.Count, words, src.Len()/width)
}

func checkRows(elements, width int) error {
	switch {
	case width < 1 || width > MaxItems:
		return fmt.Errorf("%w: a row has %d elements, want 1 to %d", acc.ErrArgument, width, MaxItems)
	case elements%width != 0:
		return fmt.Errorf("%w: src has %d elements, want whole rows of %d", ErrSize, elements, width)
	}
	return nil
}

//suri:kernel
func gatherRows[I Integer](t *device.Thread, dst, src []uint32, index []I, count []int32, width, rows int) {
	n := call.LiveItems(t, count, len(index))
	if width < wideRow {
		for i := range t.Grid(n) {
			to, from := gatheredRow(t, dst, src, i, int(index[i]), width, rows)
			for d := range from { //nolint:staticcheck // a call of copy costs more than a few words do
				to[d] = from[d]
			}
		}
		return
	}
	for i := range t.Warps(n) {
		to, from := gatheredRow(t, dst, src, i, int(index[i]), width, rows)
		if width%4 == 0 {
			for d := range t.Lanes(len(from) / 4) {
				device.Store(to, 4*d, device.Load[[4]uint32](from, 4*d))
			}
			continue
		}
		for d := range t.Lanes(len(from)) {
			to[d] = from[d]
		}
	}
}

//suri:kernel
func gatherBytes[I Integer](t *device.Thread, dst, src []uint8, index []I, count []int32, width, rows int) {
	for i := range t.Warps(call.LiveItems(t, count, len(index))) {
		to, from := gatheredRow(t, dst, src, i, int(index[i]), width, rows)
		for d := range t.Lanes(len(from)) {
			to[d] = from[d]
		}
	}
}

// gatheredRow returns row i of dst and a row of src, both empty if that row is negative.
func gatheredRow[T any](t *device.Thread, dst, src []T, i, row, width, rows int) (to, from []T) {
	if row < 0 {
		return dst[:0], src[:0]
	}
	if row >= rows {
		device.Fail(t, ErrIndex, row, rows)
	}
	return dst[i*width:][:width], src[row*width:][:width]
}
