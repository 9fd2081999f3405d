package segmented

import (
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// ReduceByKey is [Reduce] for the runs of equal keys that adjoin. It sets count[0] to their number, and
// writes each run's key and result to the front of dstKeys and dstValues, which are as long as keys.
// The rest of them is left alone, and dstKeys is optional.
//
// Keys are equal if their bits are. To have one run for each key, sort them first with [kernels.SortPairs].
// Here [kernels.First] counts items.
func ReduceByKey[K, T kernels.Number](s stream.Stream, w *kernels.Scratch, dstKeys acc.Buffer[K], dstValues acc.Buffer[T], count acc.Buffer[int32],
	keys acc.Buffer[K], values acc.Buffer[T], op kernels.Op, opts ...kernels.Option,
) {
	o, n := call.Merge(opts), keys.Len()
	if call.Refused(s, "reduce by key", checkScratch(w), o.Check(n), call.CheckOptionalLen("dstKeys", dstKeys.Len(), n),
		call.CheckLen("dstValues", dstValues.Len(), n), call.CheckLen("count", count.Len(), 1), call.CheckLen("values", values.Len(), n),
		call.CheckOp(int(op))) {
		return
	}
	c := begin(s, w)
	keys, values = call.Apart(c, keys, dstKeys), call.Apart(c, values, dstKeys)
	offsets, live := call.Take[int32](c, n+1), call.Apart(c, o.Count, count)
	if call.SizeOf[K]() == 4 {
		findRuns(c, offsets, count, acc.Cast[uint32](dstKeys), acc.Cast[uint32](keys), live)
	} else {
		findRuns(c, offsets, count, acc.Cast[uint64](dstKeys), acc.Cast[uint64](keys), live)
	}
	reduce(c, dstValues, values, offsets, op, count)
}

// A warp looks for runs in a strip of so many rounds, for each of which a lane keeps one bit.
const stripRounds = 32

// runStarts say where runs begin.
type runStarts struct {
	Marks  []uint32 // for each lane of each strip, the rounds in which it has the first key of a run
	Counts []int32  // the marks in each strip, and then those in all earlier strips
}

func findRuns[W call.Word](c *call.Call, offsets, count acc.Buffer[int32], distinct, keys acc.Buffer[W], live acc.Buffer[int32]) {
	const maxBlocks = 4096 // there may be few runs
	s, lanes := c.Stream, acc.Of(c.Stream).Info().WarpSize
	strips := ceilDiv(keys.Len(), stripRounds*lanes)
	r := runStartsBuffers{Marks: call.Take[uint32](c, strips*lanes), Counts: call.Take[int32](c, strips)}
	g := acc.Warps(strips).Cost(2 * stripRounds)
	launchMarkRuns(s, g, r, keys, live)
	launchCountRuns(s, acc.Over(strips), offsets, count, r.Counts, live, keys.Len())
	launchListRuns(s, g, offsets, r)
	launchCopyFirstKeys(s, acc.Over(distinct.Len()).MaxBlocks(maxBlocks), distinct, keys, offsets, count)
}

// liveItems returns how many of n items to process, given the count of [kernels.First] or none.
func liveItems(t *device.Thread, count []int32, n int) int {
	if len(count) == 0 {
		return n
	}
	if count[0] < 0 || int(count[0]) > n {
		device.Fail(t, kernels.ErrCount, int(count[0]), n)
	}
	return int(count[0])
}

//suri:kernel
func markRuns[W call.Word](t *device.Thread, r runStarts, keys []W, live []int32) {
	n, size := liveItems(t, live, len(keys)), stripRounds*t.WarpSize()
	for strip := range t.Warps(len(r.Counts)) {
		var marks uint32
		if first := strip * size; first > 0 && first+size <= n {
			window := keys[first-1:][:size+1]
			for round := range stripRounds {
				i := round*t.WarpSize() + t.Lane()
				marks |= bit(window[i] != window[i+1]) << round
			}
		} else {
			for i := first + t.Lane(); i < min(first+size, n); i += t.WarpSize() {
				marks |= bit(i == 0 || keys[i-1] != keys[i]) << (uint(i-first) / uint(t.WarpSize()))
			}
		}
		r.Marks[strip*t.WarpSize()+t.Lane()] = marks
		if total := device.WarpSum(t, int32(bits.OnesCount32(marks))); t.FirstInWarp() {
			r.Counts[strip] = total
		}
	}
}

// countRuns turns counts into their exclusive sums, and ends the offsets.
//
//suri:kernel
func countRuns(t *device.Thread, offsets, runs, counts, live []int32, n int) {
	n = liveItems(t, live, n)
	total, ok := device.GridScanFunc(t, len(counts), 0, func(a, b int32) int32 { return a + b },
		func(strip int) int32 { return counts[strip] }, func(strip int, before, _ int32) { counts[strip] = before })
	if ok {
		runs[0], offsets[total] = total, int32(n)
	}
}

//suri:kernel
func listRuns(t *device.Thread, offsets []int32, r runStarts) {
	for strip := range t.Warps(len(r.Counts)) {
		marks, next := r.Marks[strip*t.WarpSize()+t.Lane()], r.Counts[strip]
		for rounds := device.WarpReduce(t, marks, func(a, b uint32) uint32 { return a | b }); rounds != 0; rounds &= rounds - 1 {
			round := bits.TrailingZeros32(rounds) % stripRounds
			starts := marks>>round&1 != 0
			lanes := device.Ballot(t, starts)
			if starts {
				offsets[next+int32(bits.OnesCount64(lanes&(1<<t.Lane()-1)))] = int32((strip*stripRounds+round)*t.WarpSize() + t.Lane())
			}
			next += int32(bits.OnesCount64(lanes))
		}
	}
}

//suri:kernel
func copyFirstKeys[W call.Word](t *device.Thread, distinct, keys []W, offsets, runs []int32) {
	for run := range t.Grid(int(runs[0])) {
		distinct[run] = keys[offsets[run]]
	}
}
