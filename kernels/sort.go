package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// Sort copies keys to dst in ascending order; dst may be keys. It is a radix sort, so its time is
// linear.
//
// Floats follow IEEE 754's total order: -0 comes before +0, and NaNs go to the end of their sign.
func Sort[K Number](s stream.Stream, w *Scratch, dst, keys acc.Buffer[K], opts ...Option) {
	o := merge(opts)
	if !refused(s, "sort", w.check(), o.check(keys.Len(), maxKeyBits[K]()), checkLen("dst", dst.Len(), keys.Len())) {
		sortByWidth(&call{s: s, w: w}, dst, acc.Buffer[uint32]{}, keys, acc.Buffer[uint32]{}, o)
	}
}

// SortPairs is [Sort] with a value that travels with each key. It is stable: equal keys keep their
// order. V is any type of 4 or 8 bytes. Without values, the keys' positions travel, as integers.
// Either output may be its input.
func SortPairs[K Number, V any](s stream.Stream, w *Scratch, dstKeys acc.Buffer[K], dstValues acc.Buffer[V],
	keys acc.Buffer[K], values acc.Buffer[V], opts ...Option,
) {
	o, n := merge(opts), keys.Len()
	if refused(s, "sort", w.check(), o.check(n, maxKeyBits[K]()), checkWord[V](), checkLen("dstKeys", dstKeys.Len(), n),
		checkLen("dstValues", dstValues.Len(), n), checkOptionalLen("values", values.Len(), n)) {
		return
	}
	if c := (&call{s: s, w: w}); sizeOf[V]() == 4 {
		sortWords[uint32](c, dstKeys, dstValues, keys, values, o)
	} else {
		sortWords[uint64](c, dstKeys, dstValues, keys, values, o)
	}
}

func sortWords[W word, K Number, V any](c *call, dstKeys acc.Buffer[K], dstValues acc.Buffer[V], keys acc.Buffer[K], values acc.Buffer[V], o Option) {
	to := asWords[W](c, dstValues)
	sortByWidth(c, dstKeys, to, keys, asWords[W](c, values), o)
	copyBack(c, dstValues, to)
}

func maxKeyBits[K Number]() int {
	if isFloat[K]() {
		return 0
	}
	return 8 * sizeOf[K]()
}

func sortByWidth[K Number, V word](c *call, dstKeys acc.Buffer[K], dstValues acc.Buffer[V],
	keys acc.Buffer[K], values acc.Buffer[V], o Option,
) {
	if sizeOf[K]() == 4 {
		radixSort(c, asPairs[uint32](dstKeys, dstValues), asPairs[uint32](keys, values), o.count, orderOf[K](o))
	} else {
		radixSort(c, asPairs[uint64](dstKeys, dstValues), asPairs[uint64](keys, values), o.count, orderOf[K](o))
	}
}

func asPairs[U, V word, K Number](keys acc.Buffer[K], values acc.Buffer[V]) pairsBuffers[U, V] {
	return pairsBuffers[U, V]{Keys: acc.Cast[U](keys), Values: values}
}

func orderOf[K Number](o Option) keyOrder {
	order := keyOrder{bits: 8 * sizeOf[K]()}
	if o.hasBits {
		order.bits = o.keyBits
	} else if isSigned[K]() {
		order.flip = 1 << (order.bits - 1)
	}
	if isFloat[K]() {
		order.flipNegative = order.flip - 1
	}
	return order
}

// sortThreads returns the size of a block on a GPU, which is halved if its stage and counters do not fit.
func sortThreads[K, V word](c *call) int {
	stage, counters := sortThreadPairs*blockThreads*(sizeOf[K]()+sizeOf[V]()), 4*radix*rankStride(c.warps(blockThreads))
	if c.fits(stage + counters + 4*radix) {
		return blockThreads
	}
	return blockThreads / 2
}

// radixSort counts every digit in one pass over the keys, and then moves the pairs once for each
// digit, from the lowest: the Onesweep method (Adinets and Merrill, 2022).
func radixSort[K, V word](c *call, dst, src pairsBuffers[K, V], count acc.Buffer[int32], order keyOrder) {
	n, passes := src.Keys.Len(), max(ceilDiv(order.bits, digitBits), 1)
	threads := sortThreads[K, V](c)
	tile := c.tune(sortTileCPU, sortThreadPairs*threads)
	tiles := tilesOf(n, tile)
	tables := takeZeroed[uint32](c, passes*(1+tiles)*radix)
	totals, statuses := tables.Slice(0, passes*radix), tables.Slice(passes*radix, tables.Len())
	g := c.grid(tiles, tile)
	launchCountDigits(c.s, g.MaxBlocks(maxTallyBlocks), totals, src.Keys, count, order)

	// The passes go back and forth so that the last ends in dst.
	targets := [2]pairsBuffers[K, V]{dst}
	inPlace := overlap(dst.Keys, src.Keys) || overlap(dst.Values, src.Values) || overlap(dst.Keys, src.Values) || overlap(dst.Values, src.Keys)
	if passes > 1 || inPlace {
		targets[1] = pairsBuffers[K, V]{Keys: take[K](c, n), Values: take[V](c, dst.Values.Len())}
	}
	if inPlace && passes%2 == 1 {
		spare := pairsBuffers[K, V]{Keys: targets[1].Keys, Values: targets[1].Values.Slice(0, src.Values.Len())}
		acc.Copy(c.s, spare.Keys, src.Keys)
		acc.Copy(c.s, spare.Values, src.Values)
		src = spare
	}
	for pass := range passes {
		target := targets[(passes-1-pass)%2]
		launchSortByDigit(c.s, g.Threads(threads), target, src, count, order.digit(pass),
			totals.Slice(pass*radix, (pass+1)*radix), statuses.Slice(pass*tiles*radix, (pass+1)*tiles*radix))
		src = target
	}
}
