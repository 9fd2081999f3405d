package segmented

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/kernels/internal/order"
)

// A sort cuts the items into tiles, one for each part of its plan, and a block sorts all the segments in a
// tile. A tile's edge moves back by up to slack items to meet the start of a segment, so short
// segments are then done. Any other edge cuts a segment into pieces, and each later pass merges its sorted
// runs in pairs. Those passes go back and forth between two buffers, so a piece starts in whichever makes
// the last end in the output.
const (
	slack    = 256
	sortStep = tileItems - slack // between a GPU's tiles, and at least that between a CPU's
)

// pairs are keys, and the words of their values.
type pairs[W call.Word] struct {
	Keys   []W
	Values []uint32
}

// A sorting is what all the passes of a sort share.
type sorting[W call.Word] struct {
	Dst, Spare pairs[W]
	Masks      order.Masks
	ValueWords uint32 // for each key: 0, 1 or 2
}

// A span is the items from start up to end, such as those of a segment.
type span struct{ start, end uint32 }

func (s span) len() uint32 { return s.end - s.start }

// edge returns where tile k begins, and the segment that is cut there. That is empty if none is.
func (p plan) edge(k int) (at uint32, cut span) {
	if at = uint32(k * p.Step); at >= uint32(p.Census[0].Items) {
		return uint32(p.Census[0].Items), span{}
	}
	s := p.Starts[k]
	cut = span{uint32(p.Offsets[s]), uint32(p.Offsets[s+1])}
	if at-cut.start <= slack {
		return cut.start, span{}
	}
	return at, cut
}

// firstTile returns the tile that has the first piece of a segment.
func (p plan) firstTile(s span) uint32 { return (s.start + slack) / uint32(p.Step) }

// passes returns the merges that a segment needs.
func (p plan) passes(s span) uint32 {
	if s.len() <= slack {
		return 0
	}
	return uint32(bits.Len32((s.end-1)/uint32(p.Step) - p.firstTile(s)))
}

// piece returns where piece j of a segment begins, or its end if it has no such piece.
func (p plan) piece(s span, j uint32) uint32 {
	if j == 0 {
		return s.start
	}
	return min((p.firstTile(s)+j)*uint32(p.Step), s.end)
}

// sortTiles sorts what each tile has of each segment.
//
//suri:kernel registers=64
func sortTiles[W call.Word](t *device.Thread, job sorting[W], src pairs[W], p plan) {
	s, heads := newStage[W](t), newRunHeads(t)
	p.Step = t.Tune(p.Step, sortStep) // a constant is cheaper to divide by
	for k := range t.Blocks(p.parts()) {
		lo, head := p.edge(k)
		hi, tail := p.edge(k + 1)
		if t.WarpSize() == 1 {
			for i, at := p.Starts[k], lo; at < hi; i++ {
				segment := span{uint32(p.Offsets[i]), uint32(p.Offsets[i+1])}
				if piece := (span{at, min(segment.end, hi)}); piece.len() > 0 {
					job.sortAlone(t, src, piece, p.passes(segment)%2 == 1)
					at = piece.end
				}
			}
			continue
		}
		x := transfer[W]{job: job, src: src, a: span{lo, hi}, to: span{lo, hi}, toDst: span{lo, hi}}
		if p.passes(head)%2 == 1 {
			x.toDst.start = min(head.end, hi)
		}
		if p.passes(tail)%2 == 1 {
			x.toDst.end = max(tail.start, x.toDst.start)
		}
		x.load(t, s)
		s.sort(t, heads, hi-lo, func(i uint32) uint32 {
			at := lo + i
			return uint32((uint64(p.Heads[at>>5+1])<<32 | uint64(p.Heads[at>>5])) >> (at & 31))
		})
		x.store(t, s)
	}
}

// mergePieces merges the runs of 1<<pass pieces in pairs. A block makes the result for each piece in its
// tile, of which there are at most two.
//
//suri:kernel registers=64
func mergePieces[W call.Word](t *device.Thread, job sorting[W], p plan, pass uint32) {
	s, splits := newStage[W](t), device.Shared[uint32](t, 2)
	p.Step = t.Tune(p.Step, sortStep)
	tiles, worst := p.parts(), uint32(p.Step)-slack-1 // a segment that starts there is cut soonest
	if pass >= p.passes(span{worst, worst + uint32(p.Census[0].Longest)}) {
		tiles = 0
	}
	for k := range t.Blocks(tiles) {
		_, head := p.edge(k)
		_, tail := p.edge(k + 1)
		for side := range 2 {
			cut := head
			if side == 1 {
				cut = tail
			}
			if pass < p.passes(cut) && (side == 0 || tail != head) {
				mergePiece(t, job, p, s, splits, cut, uint32(k)-p.firstTile(cut), pass)
			}
		}
	}
}

// mergePiece makes piece j of a segment in one pass.
func mergePiece[W call.Word](t *device.Thread, job sorting[W], p plan, s stage[W], splits []uint32, cut span, j, pass uint32) {
	lo, hi := p.piece(cut, j), p.piece(cut, j+1)
	src, dst, toDst := job.Dst, job.Spare, span{lo, lo}
	if (p.passes(cut)-pass)%2 == 1 {
		src, dst, toDst = dst, src, span{lo, hi}
	}
	run := uint32(1) << (pass % 32)
	first := j &^ (2*run - 1)
	left, right, end := p.piece(cut, first), p.piece(cut, first+run), p.piece(cut, first+2*run)
	for side := range t.BlockWarps(2) {
		if n := splitRuns(t, job.Masks, src.Keys[left:right], src.Keys[right:end], lo+uint32(side)*(hi-lo)-left); t.FirstInWarp() {
			splits[side] = n
		}
	}
	t.Sync()

	a, b := span{left + splits[0], left + splits[1]}, span{right + lo - left - splits[0], right + hi - left - splits[1]}
	if t.WarpSize() == 1 {
		job.mergeAlone(dst, lo, src, a, b)
		return
	}
	x := transfer[W]{job, src, a, b, span{lo, hi}, toDst}
	x.load(t, s)
	s.merge(t, chunks, func(uint32) (from, middle, to uint32) { return 0, a.len(), hi - lo }, func(uint32) {})
	t.Sync()
	x.store(t, s)
}

// splitRuns returns to a warp how many of the first n keys in the merge of a and b come from a. Each
// lane tries another answer, so a GPU waits for its memory only a few times.
func splitRuns[W call.Word](t *device.Thread, masks order.Masks, a, b []W, n uint32) uint32 {
	lanes := uint32(t.WarpSize())
	lo, hi := n-min(n, uint32(len(b))), min(n, uint32(len(a)))
	for lo < hi {
		stride := (hi-lo)/(lanes+1) + 1
		i := lo + uint32(t.Lane()+1)*stride - 1
		taken := uint32(bits.OnesCount64(device.Ballot(t, i < hi && order.Encode(masks, a[i]) <= order.Encode(masks, b[n-1-i]))))
		lo, hi = lo+taken*stride, min(hi, lo+(taken+1)*stride-1)
	}
	return lo
}
