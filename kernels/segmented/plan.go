package segmented

import (
	"fmt"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// A plan cuts the work into parts of equal size, wherever the segments lie. Every call with offsets begins by making one.
//
// The items stand in a row of places. Where an empty segment makes work, each segment's end takes a
// place too, after its items: that is the merge path (Merrill and Garland, 2016).
type plan struct {
	Offsets   []int32
	Step      int      // the places in a part
	EndPlaces int      // those that the end of a segment takes: 0 or 1
	Census    []census // one
	Starts    []int32  // for each part and one more, the segment that has its first place
	Heads     []uint32 // if not empty, a bit for each item that says whether it is the first of a segment
}

// A census counts what the call is to process. It is all zero if the offsets are bad, so later kernels do nothing.
type census struct{ Segments, Items, Longest int32 }

func (p plan) parts() int {
	return ceilDiv(int(p.Census[0].Items)+p.EndPlaces*int(p.Census[0].Segments), p.Step)
}

// newPlan returns a plan for up to n items, which is still to be drawn up.
func newPlan(c *call.Call, offsets acc.Buffer[int32], n, step, endPlaces int) planBuffers {
	parts := ceilDiv(n+endPlaces*(offsets.Len()-1), step)
	return planBuffers{
		Offsets: offsets, Step: step, EndPlaces: endPlaces,
		Census: call.Take[census](c, 1), Starts: call.Take[int32](c, parts+1),
	}
}

// addHeads asks for Heads, which go on for a part after the last.
func (p *planBuffers) addHeads(c *call.Call) {
	p.Heads = call.TakeZeroed[uint32](c, (p.Starts.Len()+1)*p.Step/32)
}

func (p *planBuffers) drawUp(c *call.Call, n int, count acc.Buffer[int32]) {
	const maxBlocks = 1024 // a count may leave most of them nothing to do
	launchSurvey(c.Stream, acc.Over(max(p.Offsets.Len(), p.Starts.Len())).Cost(16).MaxBlocks(maxBlocks), *p, count, n)
}

// maxParts returns the parts that there are if the call processes all its input.
func (p *planBuffers) maxParts() int { return p.Starts.Len() - 1 }

// warpForEachPart sizes a launch.
func (p *planBuffers) warpForEachPart() acc.Grid { return acc.Warps(p.maxParts()).Cost(2 * p.Step) }

// warpStep returns the size of the parts for a warp each: small enough to keep a GPU busy, and with at
// most maxParts for so many places.
func warpStep(c *call.Call, places, maxParts int) int {
	const unit = 512 // whole batches, for warps of up to 64 lanes
	return max(c.Tune(32*unit, unit), ceilDiv(ceilDiv(places, maxParts), unit)*unit)
}

// findings are what the offsets of some segments show.
type findings struct{ firstBad, longest int32 }

// survey checks the offsets of n items, and fills in p.
//
//suri:kernel
func survey(t *device.Thread, p plan, count []int32, n int) {
	asked := len(p.Offsets) - 1
	if len(count) > 0 {
		asked = int(count[0])
	}
	segments := max(min(asked, len(p.Offsets)-1), 0)
	for part := range t.Grid(len(p.Starts)) {
		p.Starts[part] = int32(p.segmentAt(part*p.Step, segments))
	}

	both := func(a, b findings) findings { return findings{min(a.firstBad, b.firstBad), max(a.longest, b.longest)} }
	found, ok := device.GridReduce(t, segments, findings{firstBad: math.MaxInt32}, both, func(s int) findings {
		lo, hi := p.Offsets[s], p.Offsets[s+1]
		if lo < 0 || hi < lo || int(hi) > n {
			return findings{firstBad: int32(s + 1)}
		}
		if len(p.Heads) > 0 && lo < hi {
			device.AtomicOr(&p.Heads[lo>>5], 1<<(lo&31))
		}
		return findings{math.MaxInt32, hi - lo}
	})
	if !ok {
		return
	}
	p.Census[0] = census{}
	switch bad, items := int(found.firstBad), int(p.Offsets[segments]); {
	case asked != segments:
		device.Fail(t, kernels.ErrCount, asked, len(p.Offsets)-1)
	case p.Offsets[0] != 0:
		device.Fail(t, errFirstOffset, 0, int(p.Offsets[0]))
	case bad <= segments && p.Offsets[bad] < p.Offsets[bad-1]:
		device.Fail(t, errDecreasing, bad, int(p.Offsets[bad]))
	case bad < segments:
		device.Fail(t, errPastTheEnd, bad, int(p.Offsets[bad]))
	case items > n || items < n && len(count) == 0:
		device.Fail(t, errLastOffset, items, n)
	default:
		p.Census[0] = census{int32(segments), int32(items), found.longest}
	}
}

// segmentAt returns how many of the segments lie wholly before a place.
func (p plan) segmentAt(place, segments int) int {
	lo, hi := 0, segments
	for lo < hi {
		if mid := (lo + hi + 1) >> 1; int(p.Offsets[mid])+mid*p.EndPlaces <= place {
			lo = mid
		} else {
			hi = mid - 1
		}
	}
	return lo
}

func begin(s stream.Stream, w *kernels.Scratch) *call.Call { return call.Begin(s, (*call.Scratch)(w)) }

func checkScratch(w *kernels.Scratch) error { return (*call.Scratch)(w).Check() }

func checkOffsets(offsets acc.Buffer[int32]) error {
	if offsets.Len() == 0 {
		return fmt.Errorf("%w: offsets is empty, want one element more than there are segments", kernels.ErrSize)
	}
	return call.CheckItems("offsets", offsets.Len())
}

// unlessInPlace returns src, or a copy of it if dst overlaps it without being it.
func unlessInPlace[T any](c *call.Call, src, dst acc.Buffer[T]) acc.Buffer[T] {
	if src == dst {
		return src
	}
	return call.Apart(c, src, dst)
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}
