package kernels

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
)

// A ranking orders the items of a tile by a small key, stably. It is the heart of a counting sort:
//
//  1. rank numbers each item among those of its team that have its key;
//  2. for each key, count says how many there are, and start where the first is to go;
//  3. after a barrier, place says where an item goes.
//
// A team is a run of warps that share a row of counters and take turns at it. Each warp is a team
// of its own unless there are too many keys for that.
type ranking struct {
	counters []uint32 // shared: a row of keys for each team
	keys     int
	turnBits uint32 // a team has 1<<turnBits warps
}

// An item's tag holds its key in the low half and, once it is ranked, its rank in the high half.
const (
	tagShift = 16
	tagMask  = 1<<tagShift - 1
)

// row returns the counters of t's team.
func (r ranking) row(t *device.Thread) []uint32 {
	return r.counters[t.Warp()>>r.turnBits*r.keys:][:r.keys]
}

func (r ranking) teams(t *device.Thread) int { return t.BlockSize() / t.WarpSize() >> r.turnBits }

// rank completes the tags of a tile's n items, and calls also for each. A warp that has items
// ranks all its slots, but those without an item come last. It ends with a barrier.
func (r ranking) rank(t *device.Thread, tile, n int, tags []uint32, also func(i int)) {
	for k := range t.Threads(len(r.counters)) {
		r.counters[k] = 0
	}
	t.Sync()
	for turn := range uint32(1) << r.turnBits {
		// A GPU matches a few distinct words quickly, and narrow numbers at a fixed cost for each bit.
		switch {
		case uint32(t.Warp())&(1<<r.turnBits-1) != turn || !warpHasItems(t, tile, n):
		case r.keys <= 16 || t.WarpSize() == 1:
			rankStrip[uint32](t, tile, n, r.row(t), tags, also)
		case r.keys <= 1<<8:
			rankStrip[uint8](t, tile, n, r.row(t), tags, also)
		default:
			rankStrip[uint16](t, tile, n, r.row(t), tags, also)
		}
		t.Sync()
	}
}

// rankStrip ranks a warp's slots, whose keys fit Key, after so many that its team has seen of each key.
func rankStrip[Key uint8 | uint16 | uint32](t *device.Thread, tile, n int, seen, tags []uint32, also func(i int)) {
	lower := uint32(1)<<t.Lane() - 1
	eachLookup(t, tile, n, func(slot int) uint32 { return tags[slot] }, func(slot, i int, key uint32) {
		lanes := uint32(device.Match(t, Key(key)))
		rank := seen[key] + uint32(bits.OnesCount32(lanes&lower))
		t.SyncWarp()
		if lanes>>t.Lane() == 1 { // the last lane with this key
			seen[key] = rank + 1
		}
		t.SyncWarp()
		tags[slot] = key | rank<<tagShift
		also(i)
	})
}

func (r ranking) count(t *device.Thread, key int) (items uint32) {
	for team := range r.teams(t) {
		items += r.counters[team*r.keys+key]
	}
	return items
}

func (r ranking) start(t *device.Thread, key int, place uint32) {
	for team := range r.teams(t) {
		counter := &r.counters[team*r.keys+key]
		*counter, place = place, place+*counter
	}
}

// place returns where the item with a tag goes, given its team's row.
func place(row []uint32, tag uint32) uint32 { return row[tag&tagMask] + tag>>tagShift }
