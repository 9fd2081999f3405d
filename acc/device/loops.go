package device

import (
	"iter"

	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/thread"
)

// A span is the indices lo, lo+step, ... below hi.
type span struct{ lo, hi, step int }

func (s span) each(yield func(int) bool) {
	for i := s.lo; i < s.hi; i += s.step {
		if !yield(i) {
			return
		}
	}
}

// padded yields as many rounds as the span that starts at 0 has.
func (s span) padded(yield func(int, bool) bool) {
	for base := 0; base < s.hi; base += s.step {
		if !yield(base+s.lo, base+s.lo < s.hi) {
			return
		}
	}
}

// share returns the part of 0..n that falls to member index of t's block, if each block has count
// members. suri_share in the CPU prelude cuts the same runs.
func (t *Thread) share(n, index, count int) span {
	block, blocks := t.state().Block()
	if t.state().Simulated() {
		return span{block*count + index, n, blocks * count}
	}
	if n <= 0 {
		return span{}
	}
	run := (n-1)/blocks + 1
	if run > 256 {
		run = (run + 15) &^ 15 // whole vectors and cache lines
	}
	return span{min(block*run, n), min((block+1)*run, n), 1}
}

// Grid spreads 0..n over all threads of the launch. The loop may not be left by break or return,
// and may hold no barrier or collective.
func (t *Thread) Grid(n int) iter.Seq[int] { return t.share(n, t.Index(), t.BlockSize()).each }

// Grid2 is Grid for the cells of a matrix. Neighbouring threads take neighbouring columns.
func (t *Thread) Grid2(rows, cols int) iter.Seq2[int, int] {
	return func(yield func(row, col int) bool) {
		for i := range t.Grid(max(rows, 0) * max(cols, 0)) {
			if !yield(i/cols, i%cols) {
				return
			}
		}
	}
}

// A Cell is a place in a three-dimensional grid. Col varies fastest.
type Cell struct{ Plane, Row, Col int }

// Grid3 is Grid for the cells of a box.
func (t *Thread) Grid3(planes, rows, cols int) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		for row, col := range t.Grid2(max(planes, 0)*max(rows, 0), cols) {
			if !yield(Cell{row / rows, row % rows, col}) {
				return
			}
		}
	}
}

// Blocks spreads 0..n over the blocks: all threads of a block get the same indices. The loop may
// hold barriers and collectives, and may not be left by break or return. There is no barrier
// between its rounds, so one that reuses Shared memory needs a Sync at its end.
func (t *Thread) Blocks(n int) iter.Seq[int] { return t.share(n, 0, 1).each }

// BlocksInOrder is Blocks with the indices drawn as tickets: when a block gets i, every index
// below i has been given to a block that is running or has finished. A block may therefore
// [Await] the results of lower indices. Each round begins with a barrier. A kernel may have one
// such loop, outside all other loops and branches, and every block must reach it with the same n.
func (t *Thread) BlocksInOrder(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for range t.Blocks(n) {
			var ticket thread.Value
			if t.FirstInBlock() {
				ticket.A = uint64(t.state().Ticket())
			}
			ticket = t.meet(thread.BlockBarrier, ticket, func(all []thread.Value) { fill(all, all[0]) })
			if !yield(int(ticket.A)) {
				return
			}
		}
	}
}

// Warps spreads 0..n over all warps of the launch: all lanes of a warp get the same indices. The
// loop may hold warp collectives, and may not be left by break or return.
func (t *Thread) Warps(n int) iter.Seq[int] {
	return t.share(n, t.Warp(), t.BlockSize()/t.WarpSize()).each
}

// BlockWarps spreads 0..n over the warps of t's block. The loop may hold warp collectives, and
// may not be left by break or return.
func (t *Thread) BlockWarps(n int) iter.Seq[int] {
	return span{t.Warp(), n, t.BlockSize() / t.WarpSize()}.each
}

// Threads spreads 0..n over the threads of t's block. The loop may hold no barrier or collective.
// A break ends only this thread's share.
func (t *Thread) Threads(n int) iter.Seq[int] { return span{t.Index(), n, t.BlockSize()}.each }

// ThreadsAll is Threads with the same number of rounds in every thread, in ascending order, so
// the loop may hold barriers and collectives. The second value is false where the index is n or more.
func (t *Thread) ThreadsAll(n int) iter.Seq2[int, bool] {
	return span{t.Index(), n, t.BlockSize()}.padded
}

// Lanes spreads 0..n over the lanes of t's warp. The loop may hold no barrier or collective.
// A break ends only this lane's share.
func (t *Thread) Lanes(n int) iter.Seq[int] { return span{t.Lane(), n, t.WarpSize()}.each }

// LanesAll is to Lanes what ThreadsAll is to Threads. The loop may hold warp collectives.
func (t *Thread) LanesAll(n int) iter.Seq2[int, bool] {
	return span{t.Lane(), n, t.WarpSize()}.padded
}

// Slots is Threads with, before each index, that item's slot in a [Private] slice. A thread gets
// the same slot for the same index in every loop. On a GPU the loop is unrolled, and Private
// stays in registers, if n is a constant or min(constant, ...).
func (t *Thread) Slots(n int) iter.Seq2[int, int] {
	return func(yield func(slot, i int) bool) {
		for i := range t.Threads(n) {
			if !yield(i/t.BlockSize(), i) {
				return
			}
		}
	}
}

// SlotGroups is Slots, unrolled on the CPU in groups of 32 items, so that i%32 is a constant and
// i/32 changes once a group. It suits loops that work on bitmaps.
func (t *Thread) SlotGroups(n int) iter.Seq2[int, int] { return t.Slots(n) }

// Strips is Slots for the first n items of a tile whose order matters, as in a scan. Each warp has
// a strip of consecutive items, which it visits in ascending order, a lane to an item. So loads are
// coalesced, and going by warp, round and lane is going in order. The slots are those of a
// [Private] slice of the tile's size, but not those that Slots gives. It faults unless n is from 0 to tile.
func (t *Thread) Strips(tile, n int) iter.Seq2[int, int] {
	return func(yield func(slot, i int) bool) {
		for slot, i := range t.StripsAll(tile, n) {
			if i < n && !yield(slot, i) {
				return
			}
		}
	}
}

// StripsAll is Strips with the same number of rounds in every thread, so the loop may hold barriers
// and collectives. Where a block has several threads, it goes on past n through all their slots,
// without a branch.
func (t *Thread) StripsAll(tile, n int) iter.Seq2[int, int] {
	return func(yield func(slot, i int) bool) {
		if uint(n) > uint(tile) {
			panic(kernel.NewFault(kernel.SiteSlice, n, tile, nil))
		}
		rounds := t.Tune(n, (tile+t.BlockSize()-1)/t.BlockSize())
		first := t.Warp()*rounds*t.WarpSize() + t.Lane()
		for slot := range rounds {
			if !yield(slot, first+slot*t.WarpSize()) {
				return
			}
		}
	}
}
