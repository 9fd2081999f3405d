package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/kernels/internal/order"
	"github.com/suri/suri/stream"
)

// Sort copies keys to dst in ascending order, or with [Descending] the reverse; dst may be keys. It is
// a radix sort, so its time is linear.
//
// Floats follow IEEE 754's total order: -0 comes before +0, and NaNs go to the end of their sign.
func Sort[K Number](s stream.Stream, w *Scratch, dst, keys acc.Buffer[K], opts ...Option) {
	o := call.Merge(opts)
	if !call.Refused(s, "sort", w.check(), o.CheckOrder(keys.Len(), maxKeyBits[K]()), call.CheckLen("dst", dst.Len(), keys.Len())) {
		sortByWidth(w.begin(s), dst, acc.Buffer[uint32]{}, keys, acc.Buffer[uint32]{}, o)
	}
}

// SortPairs is [Sort] with a value that travels with each key. It is stable: equal keys keep their
// order. V is any type of 4 or 8 bytes. Without values, the keys' positions travel, as integers.
// Either output may be its input.
func SortPairs[K Number, V any](s stream.Stream, w *Scratch, dstKeys acc.Buffer[K], dstValues acc.Buffer[V],
	keys acc.Buffer[K], values acc.Buffer[V], opts ...Option,
) {
	o, n := call.Merge(opts), keys.Len()
	if call.Refused(s, "sort", w.check(), o.CheckOrder(n, maxKeyBits[K]()), call.CheckWord[V](), call.CheckLen("dstKeys", dstKeys.Len(), n),
		call.CheckLen("dstValues", dstValues.Len(), n), call.CheckOptionalLen("values", values.Len(), n),
		call.CheckOutputs(call.Out("dstKeys", dstKeys), call.Out("dstValues", dstValues))) {
		return
	}
	if c := w.begin(s); sizeOf[V]() == 4 {
		sortWords[uint32](c, dstKeys, dstValues, keys, values, o)
	} else {
		sortWords[uint64](c, dstKeys, dstValues, keys, values, o)
	}
}

func sortWords[W word, K Number, V any](c *call.Call, dstKeys acc.Buffer[K], dstValues acc.Buffer[V], keys acc.Buffer[K], values acc.Buffer[V], o call.Options) {
	to := call.AsWords[W](c, dstValues)
	sortByWidth(c, dstKeys, to, keys, call.AsWords[W](c, values), o)
	call.CopyBack(c, dstValues, to)
}

func maxKeyBits[K Number]() int {
	if isFloat[K]() {
		return 0
	}
	return 8 * sizeOf[K]()
}

func sortByWidth[K Number, V word](c *call.Call, dstKeys acc.Buffer[K], dstValues acc.Buffer[V],
	keys acc.Buffer[K], values acc.Buffer[V], o call.Options,
) {
	if sizeOf[K]() == 4 {
		radixSort(c, asPairs[uint32](dstKeys, dstValues), asPairs[uint32](keys, values), o.Count, orderOf[K](o))
	} else {
		radixSort(c, asPairs[uint64](dstKeys, dstValues), asPairs[uint64](keys, values), o.Count, orderOf[K](o))
	}
}

func asPairs[U, V word, K Number](keys acc.Buffer[K], values acc.Buffer[V]) pairsBuffers[U, V] {
	return pairsBuffers[U, V]{Keys: acc.Cast[U](keys), Values: values}
}

func orderOf[K Number](o call.Options) keyOrder {
	bits, masks := 8*sizeOf[K](), order.Of[K](o.Descending)
	if o.HasBits {
		bits, masks = o.KeyBits, order.Of[uint64](o.Descending)
	}
	return keyOrder{bits, masks.Flip, masks.FlipNegative}
}

// sortThreads returns the size of a block on a GPU, which is halved if its stage and counters do not fit.
func sortThreads[K, V word](c *call.Call) int {
	stage, counters := sortThreadPairs*blockThreads*(sizeOf[K]()+sizeOf[V]()), 4*radix*rankStride(c.Warps(blockThreads))
	if c.Fits(stage + counters + 4*radix) {
		return blockThreads
	}
	return blockThreads / 2
}

// radixSort counts every digit in one pass over the keys, and then moves the pairs once for each
// digit, from the lowest: the Onesweep method (Adinets and Merrill, 2022).
func radixSort[K, V word](c *call.Call, dst, src pairsBuffers[K, V], count acc.Buffer[int32], order keyOrder) {
	n, passes := src.Keys.Len(), max(ceilDiv(order.bits, digitBits), 1)
	threads := sortThreads[K, V](c)
	tile := c.Tune(sortTileCPU, sortThreadPairs*threads)
	tiles := tilesOf(n, tile)
	tables := call.TakeZeroed[uint32](c, passes*(1+tiles)*radix)
	totals, statuses := tables.Slice(0, passes*radix), tables.Slice(passes*radix, tables.Len())
	g := tileGrid(c, tiles, tile)
	launchCountDigits(c.Stream, g.MaxBlocks(maxTallyBlocks), totals, src.Keys, count, order)

	// The passes go back and forth so that the last ends in dst.
	targets := [2]pairsBuffers[K, V]{dst}
	inPlace := call.Overlap(dst.Keys, src.Keys) || call.Overlap(dst.Values, src.Values) || call.Overlap(dst.Keys, src.Values) || call.Overlap(dst.Values, src.Keys)
	if passes > 1 || inPlace {
		targets[1] = pairsBuffers[K, V]{Keys: call.Take[K](c, n), Values: call.Take[V](c, dst.Values.Len())}
	}
	if inPlace && passes%2 == 1 {
		spare := pairsBuffers[K, V]{Keys: targets[1].Keys, Values: targets[1].Values.Slice(0, src.Values.Len())}
		acc.Copy(c.Stream, spare.Keys, src.Keys)
		acc.Copy(c.Stream, spare.Values, src.Values)
		src = spare
	}
	for pass := range passes {
		target := targets[(passes-1-pass)%2]
		launchSortByDigit(c.Stream, g.Threads(threads), target, src, count, order.digit(pass),
			totals.Slice(pass*radix, (pass+1)*radix), statuses.Slice(pass*tiles*radix, (pass+1)*tiles*radix))
		src = target
	}
}
