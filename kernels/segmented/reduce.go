package segmented

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

const maxReduceParts = 32 << 10

// Reduce sets dst[s] to the sum, the least or the greatest of segment s of src, as [kernels.Reduce] would.
// An empty segment gives 0, or the greatest or least value of the type.
func Reduce[T kernels.Number](s stream.Stream, w *kernels.Scratch, dst, src acc.Buffer[T], offsets acc.Buffer[int32],
	op kernels.Op, opts ...kernels.Option,
) {
	o := call.Merge(opts)
	if call.Refused(s, "segmented reduce", checkScratch(w), o.Check(src.Len()), checkOffsets(offsets),
		call.CheckLen("dst", dst.Len(), offsets.Len()-1), call.CheckOp(int(op))) {
		return
	}
	c := begin(s, w)
	src = call.Apart(c, src, dst)
	p := newPlan(c, call.Apart(c, offsets, dst), src.Len(), warpStep(c, src.Len()+dst.Len(), maxReduceParts), 1)
	p.drawUp(c, src.Len(), o.Count)
	switch float, wide := isFloat[T](), call.SizeOf[T]() == 8; {
	case float && wide:
		reduceAs[float64](c, dst, src, p, op)
	case float:
		reduceAs[float32](c, dst, src, p, op)
	case wide:
		reduceAs[uint64](c, dst, src, p, op)
	default:
		reduceAs[uint32](c, dst, src, p, op)
	}
}

func reduceAs[T number, K kernels.Number](c *call.Call, dst, src acc.Buffer[K], p planBuffers, op kernels.Op) {
	tails, o := call.Take[T](c, p.maxParts()), operatorFor[T, K](op)
	launchReduceParts(c.Stream, p.warpForEachPart(), acc.Cast[T](dst), tails, acc.Cast[T](src), p, o)
	if p.maxParts() > 1 {
		launchAddTails(c.Stream, acc.Over(p.maxParts()).Cost(32), acc.Cast[T](dst), tails, p, o)
	}
}

// reduceParts reduces what each part has of each segment. The results go to dst for the segments that end
// in the part, and to its tail for the one that goes on.
//
//suri:kernel
func reduceParts[T number](t *device.Thread, dst, tails, src []T, p plan, op operator[T]) {
	segments := int(p.Census[0].Segments)
	op.specialise(func(op operator[T]) {
		for part := range t.Warps(p.parts()) {
			first, last := int(p.Starts[part]), int(p.Starts[part+1])
			lo, hi := part*p.Step-first, (part+1)*p.Step-last
			for k, ok := range t.LanesAll(last - first + 1) {
				s := first + k
				var from, to int32
				if ok && s < segments {
					from, to = int32(max(int(p.Offsets[s]), lo)), int32(min(int(p.Offsets[s+1]), hi))
				}
				if result := op.foldEach(t, src, from, to); s < last {
					dst[s] = result
				} else if ok {
					tails[part] = result
				}
			}
		}
	})
}

// addTails completes each segment that began before the part in which it ends.
//
//suri:kernel
func addTails[T number](t *device.Thread, dst, tails []T, p plan, op operator[T]) {
	parts := p.parts()
	op.specialise(func(op operator[T]) {
		for group := range t.Warps(ceilDiv(parts, t.WarpSize())) {
			var s, from, to int32
			if part := group*t.WarpSize() + t.Lane(); part < parts && p.Starts[part] < p.Starts[part+1] {
				s = p.Starts[part]
				from, to = int32((int(p.Offsets[s])+int(s))/p.Step), int32(part)
			}
			if earlier := op.foldEach(t, tails, from, to); from < to {
				dst[s] = op.combine(earlier, dst[s])
			}
		}
	})
}
