package segmented

import (
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// maxScanParts is small, since each part adds up the tails of the earlier parts of its first segment.
const maxScanParts = 16 << 10

// InclusiveScan sets dst[i] to the sum of the items of its segment, up to and including src[i]. dst may be src.
//
// Integers wrap. Floats are added in an order that is fixed for each executor.
func InclusiveScan[T kernels.Number](s stream.Stream, w *kernels.Scratch, dst, src acc.Buffer[T], offsets acc.Buffer[int32], opts ...kernels.Option) {
	scan(s, "segmented inclusive scan", w, dst, src, offsets, true, call.Merge(opts))
}

// ExclusiveScan is [InclusiveScan] without src[i] itself, so each segment starts with 0.
func ExclusiveScan[T kernels.Number](s stream.Stream, w *kernels.Scratch, dst, src acc.Buffer[T], offsets acc.Buffer[int32], opts ...kernels.Option) {
	scan(s, "segmented exclusive scan", w, dst, src, offsets, false, call.Merge(opts))
}

func scan[K kernels.Number](s stream.Stream, name string, w *kernels.Scratch, dst, src acc.Buffer[K], offsets acc.Buffer[int32],
	inclusive bool, o call.Options,
) {
	n := src.Len()
	if call.Refused(s, name, checkScratch(w), o.Check(n), checkOffsets(offsets), call.CheckLen("dst", dst.Len(), n)) {
		return
	}
	c := begin(s, w)
	src = unlessInPlace(c, src, dst)
	p := newPlan(c, call.Apart(c, offsets, dst), n, warpStep(c, n, maxScanParts), 0)
	p.addHeads(c)
	p.drawUp(c, n, o.Count)
	switch float, wide := isFloat[K](), call.SizeOf[K]() == 8; {
	case float && wide:
		scanAs[float64](c, dst, src, p, inclusive)
	case float:
		scanAs[float32](c, dst, src, p, inclusive)
	case wide:
		scanAs[uint64](c, dst, src, p, inclusive)
	default:
		scanAs[uint32](c, dst, src, p, inclusive)
	}
}

func scanAs[T number, K kernels.Number](c *call.Call, dst, src acc.Buffer[K], p planBuffers, inclusive bool) {
	tails := call.Take[T](c, p.maxParts())
	if p.maxParts() > 1 {
		launchSumTails(c.Stream, p.warpForEachPart(), tails, acc.Cast[T](src), p)
	}
	launchScanParts(c.Stream, p.warpForEachPart(), acc.Cast[T](dst), acc.Cast[T](src), tails, p, inclusive)
}

// sumTails adds up what each part but the last has of the segment that goes on into the next.
//
//suri:kernel
func sumTails[T number](t *device.Thread, tails, src []T, p plan) {
	for part := range t.Warps(p.parts() - 1) {
		from := max(int(p.Offsets[p.Starts[part+1]]), part*p.Step)
		if sum := (operator[T]{}).fold(t, src[from:(part+1)*p.Step]); t.FirstInWarp() {
			tails[part] = sum
		}
	}
}

//suri:kernel
func scanParts[T number](t *device.Thread, dst, src, tails []T, p plan, inclusive bool) {
	n, rounds := int(p.Census[0].Items), t.Tune(1, batchRounds)
	for part := range t.Warps(p.parts()) {
		carry := operator[T]{}.fold(t, tails[int(p.Offsets[p.Starts[part]])/p.Step:part])
		lo, hi := part*p.Step, min((part+1)*p.Step, n)
		in, out := src[lo:hi], dst[lo:hi]
		for batch := range ceilDiv(len(in), rounds*t.WarpSize()) {
			first := uint32(batch*rounds*t.WarpSize() + t.Lane())
			var values [batchRounds]T
			var heads [batchRounds]uint32
			for round := range rounds {
				if i := first + uint32(round*t.WarpSize()); i < uint32(len(in)) {
					values[round], heads[round] = in[i], p.Heads[(uint32(lo)+i)>>5]
				}
			}
			for round := range rounds {
				i := first + uint32(round*t.WarpSize())
				result, through := scanLanes(t, carry, values[round], heads[round]>>(i&31)&1 != 0)
				if inclusive {
					result = through
				}
				if i < uint32(len(in)) {
					out[i] = result
				}
				carry = device.Shuffle(t, through, t.WarpSize()-1)
			}
		}
	}
}

// scanLanes returns the sum of the values of a lane's segment, without and with its own. A segment starts
// at each head. The lanes before the first continue one whose sum so far is carry.
func scanLanes[T number](t *device.Thread, carry, v T, head bool) (before, through T) {
	const maxSteps = 6
	lastHead := int32(bits.Len64(device.Ballot(t, head)&(2<<t.Lane()-1))) - 1
	reach := int32(t.Lane()) - max(lastHead, 0)
	for step := range t.Tune(0, maxSteps) {
		if d := 1 << step; d < t.WarpSize() {
			if lower := device.Shuffle(t, v, t.Lane()-d); int32(d) <= reach {
				v += lower
			}
		}
	}
	if lastHead < 0 {
		v += carry
	}
	if before = device.Shuffle(t, v, t.Lane()-1); t.FirstInWarp() {
		before = carry
	}
	if head {
		before = 0
	}
	return before, v
}
