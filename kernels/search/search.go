package search

import (
	"fmt"
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/kernels/internal/order"
	"github.com/suri/suri/stream"
)

// LowerBound sets dst[i] to the number of elements of sorted that come before keys[i]. That is the first
// place at which the key is, or could be inserted.
//
// sorted is in the order that [kernels.Sort] gives, with [kernels.Descending] if that is passed here too.
// So -0 comes before +0. If it is not in order, the results are still from 0 to its length.
// The keys may be in any order, and [kernels.First] limits them. dst may be keys.
func LowerBound[K kernels.Number](s stream.Stream, dst acc.Buffer[int32], sorted, keys acc.Buffer[K], opts ...kernels.Option) {
	bound(s, "lower bound", dst, sorted, keys, false, call.Merge(opts))
}

// UpperBound is [LowerBound] for the last place at which each key could be inserted: it also counts the
// elements that equal the key.
func UpperBound[K kernels.Number](s stream.Stream, dst acc.Buffer[int32], sorted, keys acc.Buffer[K], opts ...kernels.Option) {
	bound(s, "upper bound", dst, sorted, keys, true, call.Merge(opts))
}

func bound[K kernels.Number](s stream.Stream, name string, dst acc.Buffer[int32], sorted, keys acc.Buffer[K], upper bool, o call.Options) {
	n := keys.Len()
	if call.Refused(s, name, o.CheckOrder(n, 0), call.CheckItems("sorted elements", sorted.Len()), call.CheckLen("dst", dst.Len(), n),
		checkOverlap(dst, sorted, keys, o.Count)) {
		return
	}
	steps := bits.Len(uint(sorted.Len()))
	g, masks := acc.Over(max(n, o.Count.Len())).Cost(16*(1+steps)), order.Of[K](o.Descending)
	if call.SizeOf[K]() == 4 {
		launchBisect(s, g, dst, acc.Cast[uint32](sorted), acc.Cast[uint32](keys), o.Count, masks, upper)
	} else {
		launchBisect(s, g, dst, acc.Cast[uint64](sorted), acc.Cast[uint64](keys), o.Count, masks, upper)
	}
}

func checkOverlap[K kernels.Number](dst acc.Buffer[int32], sorted, keys acc.Buffer[K], count acc.Buffer[int32]) error {
	if call.Overlap(dst, sorted) || call.Overlap(dst, count) || call.Overlap(dst, keys) && dst != acc.Cast[int32](keys) {
		return fmt.Errorf("%w: dst overlaps an input, want another buffer, or the whole of keys", acc.ErrArgument)
	}
	return nil
}

// bisect takes the same steps for every key, so neither a warp nor a CPU's lanes diverge.
//
//suri:kernel
func bisect[W uint32 | uint64](t *device.Thread, dst []int32, sorted, keys []W, count []int32, masks order.Masks, upper bool) {
	for i := range t.Grid(call.LiveItems(t, count, len(keys))) {
		key := order.Encode(masks, keys[i])
		place, open := uint32(0), uint32(len(sorted)+1) // the answer is one of so many places, from this one on
		for range bits.Len32(uint32(len(sorted))) {
			if x := order.Encode(masks, sorted[place+open/2-1]); x < key || upper && x == key {
				place += open / 2
			}
			open -= open / 2
		}
		dst[i] = int32(place)
	}
}
