package exchange

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// An Inbox is the batch that all ranks' requests to one owner make. Its zero value is ready, and it
// may be reused.
type Inbox struct {
	wishes acc.Buffer[wish]

	memory     input.Bags
	wishMemory acc.Buffer[wish]
	segments   scratch.Mirror[segment]
}

// A wish is a row that a rank has asked for.
type wish struct {
	answer          int // its first quad among the answers
	position, quads int32
}

// Free releases the inbox's memory.
func (in *Inbox) Free() {
	in.memory.Free()
	in.wishMemory.Free()
	in.segments.Free()
	*in = Inbox{}
}

// Unpack returns the owner's batch, of local keys, for the requests that it has received.
func (in *Inbox) Unpack(s stream.Stream, m Model, p *Plan, requests acc.Buffer[Request]) input.Bags {
	n := requests.Len()
	b := input.Bags{
		Keys: scratch.Grow(s, &in.memory.Keys, n), Factors: scratch.Grow(s, &in.memory.Factors, n),
		Offsets: scratch.Grow(s, &in.memory.Offsets, p.bags+1),
	}
	if m.Tagged {
		b.Tags = scratch.Grow(s, &in.memory.Tags, n)
	}
	in.wishes = scratch.Grow(s, &in.wishMemory, p.rows)
	out := ownedBuffers{keys: b.Keys, tags: b.Tags, offsets: b.Offsets, factors: b.Factors, wishes: in.wishes}
	launchUnpack(s, acc.Over(max(n, 1)).Cost(8), out, requests, in.segments.Set(s, p.segments))
	return b
}

// Answer sets answers to the weights that were asked for. Slots has the row of each position of the
// owner's batch, and a negative one gives zeros.
func (in *Inbox) Answer(s stream.Stream, answers acc.Buffer[float32], rows cache.Rows, slots acc.Buffer[int64]) {
	n := in.wishes.Len()
	from := heldBuffers{lines: acc.Cast[uint32](rows.Lines), pad: acc.Cast[uint32](rows.Pad), unit: rows.Unit, slots: slots}
	launchAnswer(s, acc.Warps(n).Cost(8+answers.Len()/max(n, 1)), acc.Cast[uint32](answers), from, in.wishes)
}

// owned is an owner's batch.
type owned struct {
	keys          []int64
	tags, offsets []int32
	factors       []float32
	wishes        []wish
}

// unpack seldom searches, as neighbouring positions are mostly of one segment.
//
//suri:kernel
func unpack(t *device.Thread, out owned, requests []Request, segments []segment) {
	if t.FirstInGrid() {
		out.offsets[len(out.offsets)-1] = int32(len(requests))
	}
	var seg segment
	var end int
	for position := range t.Grid(len(requests)) {
		if position < seg.position || position >= end {
			index := 0
			for n := len(segments); n > 1; n -= n / 2 {
				if segments[index+n/2].position <= position {
					index += n / 2
				}
			}
			if seg, end = segments[index], len(requests); index+1 < len(segments) {
				end = segments[index+1].position
			}
		}
		r := requests[seg.request+position-seg.position]
		if out.keys[position], out.factors[position] = r.key, r.factor; len(out.tags) > 0 {
			out.tags[position] = r.tag
		}
		if r.term >= 0 {
			out.offsets[seg.bag+int((r.term-seg.start.TermQuads)/seg.termQuads)] = int32(position)
		}
		if r.row >= 0 {
			quad := r.row - seg.start.RowQuads
			out.wishes[seg.row+int(quad/seg.rowQuads)] = wish{seg.answer + int(quad), int32(position), seg.rowQuads}
		}
	}
}

// held is the rows of an owner's batch.
type held struct {
	lines, pad []uint32
	unit       int
	slots      []int64
}

//suri:kernel
func answer(t *device.Thread, answers []uint32, rows held, wishes []wish) {
	const cacheLine = 16 // words
	for i := range t.Warps(len(wishes)) {
		w := wishes[i]
		to, slot := answers[Quad*w.answer:][:Quad*w.quads], rows.slots[w.position]
		if ahead := t.Tune(8, 0); ahead > 0 && i+ahead < len(wishes) {
			first := int(rows.slots[wishes[i+ahead].position]) * rows.unit
			for k := 0; k < len(to); k += cacheLine {
				device.Prefetch(rows.lines, first+k)
			}
		}
		if slot < 0 {
			for k := range t.Lanes(len(to)) {
				to[k] = 0
			}
			continue
		}
		words, first := rows.lines, int(slot)*rows.unit
		if first >= len(words) {
			words, first = rows.pad, first-len(words)
		}
		from := words[first:][:len(to)]
		for q := range t.Lanes(int(w.quads)) {
			device.Store(to, Quad*q, device.Load[[Quad]uint32](from, Quad*q))
		}
	}
}
