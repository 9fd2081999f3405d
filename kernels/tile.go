package kernels

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
)

// A block works on one tile of consecutive items at a time, and keeps them in Private slices. Each
// warp owns a strip of the tile and visits it in rounds, a lane to an item. Loads are therefore
// coalesced, and visiting by warp, round and lane is visiting in order. On the CPU the one strip is
// the tile and a round is an item, which leaves plain loops.

// blockThreads is the size of a block on a GPU, where every tile is a multiple of it.
const blockThreads = 256

// eachItem calls visit for those of a tile's first n items that are t's, with the slot that holds
// item i in a Private slice of the tile's size.
func eachItem(t *device.Thread, tile, n int, visit func(slot, i int)) {
	rounds, lanes := tile/t.BlockSize(), t.WarpSize()
	first := t.Warp()*rounds*lanes + t.Lane()
	for slot := range t.Tune(n, rounds) {
		if i := first + slot*lanes; lanes == 1 || i < n {
			visit(slot, i)
		}
	}
}

// eachRound is eachItem for a visit that holds warp collectives: every lane joins the round in
// which the items end, with live false if it has none.
func eachRound(t *device.Thread, tile, n int, visit func(slot, i int, live bool)) {
	lanes := t.WarpSize()
	eachItem(t, tile, (n+lanes-1)&-lanes, func(slot, i int) { visit(slot, i, lanes == 1 || i < n) })
}

// sumStrips returns the sum of the values in the strips before t's, and the sum of all.
// It is a barrier.
func sumStrips[T Number](t *device.Thread, tile, n int, values []T) (before, total T) {
	var sum T
	eachItem(t, tile, n, func(slot, _ int) { sum += values[slot] })
	before, total = device.BlockScan(t, sum)
	return device.Shuffle(t, before, 0), total
}

// scanStrip calls visit for each of t's items, with start plus the values before it in its strip.
func scanStrip[T Number](t *device.Thread, tile, n int, values []T, start T, visit func(slot, i int, before T)) {
	eachRound(t, tile, n, func(slot, i int, live bool) {
		var value T
		if live {
			value = values[slot]
		}
		before, sum := device.WarpScan(t, value)
		if live {
			visit(slot, i, start+before)
		}
		start += sum
	})
}

// A ranking orders the items of a tile by a small key, stably. It is the heart of a counting sort:
//
//  1. rank numbers each item among those of its team that have its key;
//  2. for each key, count says how many there are, and start where the first is to go;
//  3. after a barrier, place says where an item goes.
//
// A team is a run of warps that share a row of counters and take turns at it. Each warp is a team
// of its own unless there are too many keys for that.
type ranking struct {
	counters    []int32 // shared: a row of keys for each team
	keys, teams int
}

// An item's tag holds its key in the low half and, once it is ranked, its rank in the high half.
const (
	tagShift = 16
	tagMask  = 1<<tagShift - 1
)

// turns returns the number of warps in a team.
func (r ranking) turns(t *device.Thread) uint32 {
	return uint32(t.BlockSize()/t.WarpSize()) / uint32(r.teams)
}

// row returns the counters of t's team.
func (r ranking) row(t *device.Thread) []int32 {
	return r.counters[int(uint32(t.Warp())/r.turns(t))*r.keys:][:r.keys]
}

// rank completes the tags of a tile's n items, and calls also for each. It ends with a barrier.
func (r ranking) rank(t *device.Thread, tile, n int, tags []uint32, also func(i int)) {
	for k := range t.Threads(len(r.counters)) {
		r.counters[k] = 0
	}
	t.Sync()
	seen, turns := r.row(t), r.turns(t)
	for turn := range turns {
		if uint32(t.Warp())%turns == turn {
			eachRound(t, tile, n, func(slot, i int, live bool) {
				key := tags[slot] & tagMask
				lanes := uint32(device.Match(t, key)) & uint32(device.Ballot(t, live))
				rank := seen[key] + int32(bits.OnesCount32(lanes&(1<<t.Lane()-1)))
				t.SyncWarp()
				if lanes>>t.Lane() == 1 { // the last lane with this key
					seen[key] = rank + 1
				}
				t.SyncWarp()
				tags[slot] = key | uint32(rank)<<tagShift
				also(i)
			})
		}
		t.Sync()
	}
}

func (r ranking) count(key int) (items int32) {
	for team := range r.teams {
		items += r.counters[team*r.keys+key]
	}
	return items
}

func (r ranking) start(key int, place int32) {
	for team := range r.teams {
		counter := &r.counters[team*r.keys+key]
		*counter, place = place, place+*counter
	}
}

// place returns where the item with a tag goes, given its team's row.
func place(row []int32, tag uint32) int {
	return int(uint32(row[tag&tagMask]) + tag>>tagShift)
}
