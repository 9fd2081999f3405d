package segmented

import (
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/kernels/internal/order"
	"github.com/suri/suri/stream"
)

// Sort copies keys to dst with each segment in the order of [kernels.Sort], or with [kernels.Descending]
// the reverse. dst may be keys.
//
// It merges the pieces of long segments. For a few segments of millions of keys, a kernels.Sort of each does less work.
func Sort[K kernels.Number](s stream.Stream, w *kernels.Scratch, dst, keys acc.Buffer[K], offsets acc.Buffer[int32], opts ...kernels.Option) {
	o, n := call.Merge(opts), keys.Len()
	if !call.Refused(s, "segmented sort", checkScratch(w), o.CheckOrder(n, 0), checkOffsets(offsets), call.CheckLen("dst", dst.Len(), n)) {
		sortByWidth(begin(s, w), dst, acc.Buffer[uint32]{}, keys, acc.Buffer[uint32]{}, offsets, o)
	}
}

// SortPairs is [Sort] with a value that travels with each key. It is stable: equal keys keep their order.
// V is any type of 4 or 8 bytes. Without values, the keys' positions in the whole buffer travel, as integers.
// Either output may be its input.
func SortPairs[K kernels.Number, V any](s stream.Stream, w *kernels.Scratch, dstKeys acc.Buffer[K], dstValues acc.Buffer[V],
	keys acc.Buffer[K], values acc.Buffer[V], offsets acc.Buffer[int32], opts ...kernels.Option,
) {
	o, n := call.Merge(opts), keys.Len()
	if call.Refused(s, "segmented sort", checkScratch(w), o.CheckOrder(n, 0), checkOffsets(offsets), call.CheckWord[V](),
		call.CheckLen("dstKeys", dstKeys.Len(), n), call.CheckLen("dstValues", dstValues.Len(), n), call.CheckOptionalLen("values", values.Len(), n),
		call.CheckOutputs(call.Out("dstKeys", dstKeys), call.Out("dstValues", dstValues))) {
		return
	}
	c := begin(s, w)
	to := call.AsWords[uint32](c, dstValues)
	sortByWidth(c, dstKeys, to, keys, call.AsWords[uint32](c, values), offsets, o)
	call.CopyBack(c, dstValues, to)
}

func sortByWidth[K kernels.Number](c *call.Call, dstKeys acc.Buffer[K], dstValues acc.Buffer[uint32], keys acc.Buffer[K], values acc.Buffer[uint32],
	offsets acc.Buffer[int32], o call.Options,
) {
	keys, values = call.Apart(c, unlessInPlace(c, keys, dstKeys), dstValues), call.Apart(c, unlessInPlace(c, values, dstValues), dstKeys)
	p := newPlan(c, call.Apart(c, call.Apart(c, offsets, dstKeys), dstValues), keys.Len(), tileStep(c, keys.Len()), 0)
	if onStage(c) {
		p.addHeads(c)
	}
	p.drawUp(c, keys.Len(), o.Count)
	if masks := order.Of[K](o.Descending); call.SizeOf[K]() == 4 {
		mergeSort(c, asPairs[uint32](dstKeys, dstValues), asPairs[uint32](keys, values), p, masks)
	} else {
		mergeSort(c, asPairs[uint64](dstKeys, dstValues), asPairs[uint64](keys, values), p, masks)
	}
}

// onStage reports whether blocks sort on a stage, as a GPU's do, or each thread alone.
func onStage(c *call.Call) bool { return acc.Of(c.Stream).Info().WarpSize > 1 }

// tileStep returns the distance between the tiles of n items. A CPU's are as large as keeps its cores busy.
func tileStep(c *call.Call, n int) int {
	const tilesPerCore = 8
	return c.Tune(max(n/(tilesPerCore*acc.Of(c.Stream).Info().Processors), sortStep), sortStep)
}

func asPairs[W call.Word, K kernels.Number](keys acc.Buffer[K], values acc.Buffer[uint32]) pairsBuffers[W] {
	return pairsBuffers[W]{Keys: acc.Cast[W](keys), Values: values}
}

// mergeSort enqueues the passes that one segment of all the keys would need. Only the device knows
// the longest segment, and the passes beyond its needs end at once.
func mergeSort[W call.Word](c *call.Call, dst, src pairsBuffers[W], p planBuffers, masks order.Masks) {
	const blocksPerProcessor = 12 // whole waves of a GPU, whether 2, 3, 4 or 6 blocks fit
	n := src.Keys.Len()
	if n == 0 {
		return
	}
	job := sortingBuffers[W]{Dst: dst, Masks: masks, ValueWords: uint32(dst.Values.Len() / n)}
	passes := bits.Len(uint(p.maxParts() - 1))
	if passes > 0 || !onStage(c) {
		job.Spare = pairsBuffers[W]{Keys: call.Take[W](c, n), Values: call.Take[uint32](c, dst.Values.Len())}
	}
	g := acc.Blocks(p.maxParts()).Threads(chunks)
	launchSortTiles(c.Stream, g, job, src, p)
	for pass := range passes {
		launchMergePieces(c.Stream, g.MaxBlocks(blocksPerProcessor*acc.Of(c.Stream).Info().Processors), job, p, uint32(pass))
	}
}
