package kernels

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
)

// A ranking orders the items of a tile by a small key, stably. It is the heart of a counting sort:
//
//  1. after clear, rank numbers each item among those of its team that have its key;
//  2. for each key, count says how many there are, and start where the first is to go;
//  3. after a barrier, place says where an item goes.
//
// A team is a run of warps that share counters and take turns at them. Each warp is a team
// of its own unless there are too many keys for that.
type ranking struct {
	counters []uint32 // shared: rankStride(teams) for each key
	keys     int
	turnBits uint32 // a team has 1<<turnBits warps
}

// rankStride is odd, which spreads the keys over the banks of shared memory.
func rankStride(teams int) int { return teams | 1 }

// An item's tag holds its key in the low half and, once it is ranked, its rank in the high half.
const (
	tagShift = 16
	tagMask  = 1<<tagShift - 1
)

func (r ranking) teams(t *device.Thread) int {
	return int(uint32(t.BlockSize()/t.WarpSize()) >> r.turnBits)
}

// counter returns t's team's counter of a key.
func (r ranking) counter(t *device.Thread, key uint32) *uint32 {
	return &r.counters[key*uint32(rankStride(r.teams(t)))+uint32(t.Warp())>>r.turnBits]
}

// eachTeam calls visit with every team's counter of a key, in order.
func (r ranking) eachTeam(t *device.Thread, key int, visit func(counter *uint32)) {
	counters := r.counters[uint32(key*rankStride(r.teams(t))):][:r.teams(t)]
	for team := range t.BlockSize() / t.WarpSize() { // a constant, so that a GPU unrolls it
		if team < len(counters) {
			visit(&counters[team])
		}
	}
}

// clear readies r for a tile. It ends with a barrier.
func (r ranking) clear(t *device.Thread) {
	for k := range t.Threads(len(r.counters)) {
		r.counters[k] = 0
	}
	t.Sync()
}

// rank completes the tags of a tile's n items, and calls also for each. A warp that has items
// ranks all its slots, but those without an item come last. It ends with a barrier.
func (r ranking) rank(t *device.Thread, tile, n int, tags []uint32, also func(i int)) {
	for turn := range uint32(1) << r.turnBits {
		// A GPU matches a few distinct words quickly, and bytes at a fixed cost.
		switch {
		case uint32(t.Warp())&(1<<r.turnBits-1) != turn || !warpHasItems(t, tile, n):
		case r.keys <= 16 || t.WarpSize() == 1:
			r.rankStrip(t, tile, n, tags, also, func(key uint32) uint64 { return device.Match(t, key) })
		default:
			r.rankStrip(t, tile, n, tags, also, func(key uint32) uint64 {
				lanes := device.Match(t, uint8(key))
				if r.keys > 1<<8 {
					lanes &= device.Match(t, key>>8)
				}
				return lanes
			})
		}
		t.Sync()
	}
}

// rankStrip ranks a warp's slots after those that its team has counted. match gives the lanes with a key.
func (r ranking) rankStrip(t *device.Thread, tile, n int, tags []uint32, also func(i int), match func(key uint32) uint64) {
	lower := uint64(1)<<t.Lane() - 1
	device.StripsAhead(t, tile, n, func(slot int) uint32 { return tags[slot] }, func(slot, i int, key uint32) {
		lanes, seen := match(key), r.counter(t, key)
		rank := *seen + uint32(bits.OnesCount64(lanes&lower))
		t.SyncWarp()
		if lanes>>t.Lane() == 1 { // the last lane with this key
			*seen = rank + 1
		}
		t.SyncWarp()
		tags[slot] = key | rank<<tagShift
		also(i)
	})
}

func (r ranking) count(t *device.Thread, key int) (items uint32) {
	r.eachTeam(t, key, func(counter *uint32) { items += *counter })
	return items
}

func (r ranking) start(t *device.Thread, key int, place uint32) {
	r.eachTeam(t, key, func(counter *uint32) { *counter, place = place, place+*counter })
}

func (r ranking) place(t *device.Thread, tag uint32) uint32 {
	return *r.counter(t, tag&tagMask) + tag>>tagShift
}
