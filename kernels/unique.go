package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// Groups is what [Unique] makes of n keys, of which u are distinct. All but Count are optional.
// The lengths allow for u = n, and whatever u does not need is left alone.
type Groups[K Number] struct {
	Count   acc.Buffer[int32] // 1 element: u
	Keys    acc.Buffer[K]     // n: the u distinct keys, ascending
	Counts  acc.Buffer[int32] // n: how often each of those occurs
	Inverse acc.Buffer[int32] // n: the group of each input, so that Keys[Inverse[i]] is keys[i]
	Order   acc.Buffer[int32] // n: the positions of the inputs, sorted stably by key
	Offsets acc.Buffer[int32] // n+1: group g occurs at Order[Offsets[g]:Offsets[g+1]]
}

// Unique groups equal keys, which need not be sorted. Keys are ordered as by [Sort], and equal if
// their bits are. Under [KeyBits] only those bits count, and a group's key is its first member.
func Unique[K Number](s stream.Stream, w *Scratch, out Groups[K], keys acc.Buffer[K], opts ...Option) {
	o, n := call.Merge(opts), keys.Len()
	if call.Refused(s, "unique", w.check(), o.CheckOrder(n, maxKeyBits[K]()), call.CheckLen("Count", out.Count.Len(), 1),
		call.CheckOptionalLen("Keys", out.Keys.Len(), n), call.CheckOptionalLen("Counts", out.Counts.Len(), n),
		call.CheckOptionalLen("Inverse", out.Inverse.Len(), n), call.CheckOptionalLen("Order", out.Order.Len(), n),
		call.CheckOptionalLen("Offsets", out.Offsets.Len(), n+1),
		call.CheckOutputs(call.Out("Count", out.Count), call.Out("Keys", out.Keys), call.Out("Counts", out.Counts),
			call.Out("Inverse", out.Inverse), call.Out("Order", out.Order), call.Out("Offsets", out.Offsets))) {
		return
	}
	c := w.begin(s)
	if out.Order.Len() == 0 && out.Inverse.Len() > 0 {
		out.Order = call.Take[int32](c, n)
	}
	if out.Offsets.Len() == 0 && out.Counts.Len() > 0 {
		out.Offsets = call.Take[int32](c, n+1)
	}
	if sizeOf[K]() == 4 {
		group[uint32](c, out, keys, o)
	} else {
		group[uint64](c, out, keys, o)
	}
	launchGroupSizes(s, acc.Over(out.Counts.Len()), out.Counts, out.Offsets, out.Count)
}

func group[U word, K Number](c *call.Call, out Groups[K], keys acc.Buffer[K], o call.Options) {
	sorted, order := call.Take[U](c, keys.Len()), orderOf[K](o)
	radixSort(c, pairsBuffers[U, uint32]{Keys: sorted, Values: acc.Cast[uint32](out.Order)},
		pairsBuffers[U, uint32]{Keys: acc.Cast[U](keys)}, o.Count, order)
	g, statuses := lightScan(c, keys.Len())
	r := runsBuffers{Count: out.Count, Offsets: out.Offsets, Inverse: out.Inverse, Order: acc.Cast[uint32](out.Order)}
	launchFindRuns(c.Stream, g, r, acc.Cast[U](out.Keys), sorted, U(uint64(1)<<order.bits-1), o.Count, statuses)
}

// runs is the part of Groups that is the same for every type of key.
type runs struct {
	Count, Offsets, Inverse []int32
	Order                   []uint32
}

// findRuns numbers the runs of sorted keys that are equal under a mask. It reads out.Order, and
// fills those of the other outputs that are not empty.
//
//suri:kernel
func findRuns[K word](t *device.Thread, out runs, distinct, sorted []K, mask K, count []int32, statuses []uint64) {
	s := newScanner[int32](t, t.Tune(lightTileCPU, lightTileGPU), call.LiveItems(t, count, len(sorted)), statuses)
	keys, order := device.Private[K](t, s.tile), device.Private[uint32](t, s.tile)
	for k := range t.BlocksInOrder(s.tiles()) {
		first, size := tileAt(k, s.tile, s.n)
		loadTile(t, s.tile, keys, sorted[first:][:size])
		loadValues(t, s.tile, order, out.Order, first, size)
		for slot, i := range t.StripsAll(s.tile, size) {
			s.values[slot] = 0
			if i < size && (first+i == 0 || (keys[slot]^sorted[first+i-1])&mask != 0) {
				s.values[slot] = 1
			}
		}
		total, last := s.visit(t, k, func(slot, i int, before int32) {
			starts := s.values[slot]
			if len(out.Inverse) > 0 && i < size {
				out.Inverse[order[slot]] = before + starts - 1
			}
			if starts != 0 && len(distinct) > 0 {
				distinct[before] = keys[slot]
			}
			if starts != 0 && len(out.Offsets) > 0 {
				out.Offsets[before] = int32(first + i)
			}
		})
		if last {
			out.Count[0] = total
		}
		if last && len(out.Offsets) > 0 {
			out.Offsets[total] = int32(s.n)
		}
	}
}

//suri:kernel
func groupSizes(t *device.Thread, sizes, offsets, groups []int32) {
	for g := range t.Grid(int(groups[0])) {
		sizes[g] = offsets[g+1] - offsets[g]
	}
}
