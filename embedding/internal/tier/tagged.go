package tier

import (
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// Keys with tags are too long to sort quickly. So a hash table first gives each distinct one a
// cell, and the positions are sorted by that, in about as many bits as the batch's length has.
// Timing decides the cells, and so the order of the groups, on which no result depends. Cells and
// the caches' sets come from the top of the same hash, so the order is nearly that of addresses.

// A hashTable has, in each cell, one more than a position that holds the cell's key, or 0.
type hashTable struct {
	cells []int32
	keys  []int64 // by position
	tags  []int32
}

func (h hashTable) home(key int64, tag int32) int {
	return int(cache.HashTagged(key, tag) >> 32 * uint64(len(h.cells)) >> 32)
}

func (h hashTable) next(cell int) int {
	if cell+1 == len(h.cells) {
		return 0
	}
	return cell + 1
}

// insert returns the cell of the key at a position.
func (h hashTable) insert(position int) int {
	key, tag := h.keys[position], h.tags[position]
	for cell := h.home(key, tag); ; cell = h.next(cell) {
		holder := device.AtomicLoad(&h.cells[cell])
		if holder == 0 {
			holder = device.AtomicCompareAndSwap(&h.cells[cell], 0, int32(position+1))
		}
		if holder == 0 || h.keys[holder-1] == key && h.tags[holder-1] == tag {
			return cell
		}
	}
}

// find returns a position that holds a key, or -1.
func (h hashTable) find(key int64, tag int32) int {
	for cell := h.home(key, tag); ; cell = h.next(cell) {
		position := int(h.cells[cell]) - 1
		if position < 0 || h.keys[position] == key && h.tags[position] == tag {
			return position
		}
	}
}

// groupTagged is the rest of [grouper.group] for keys with tags.
func (w *grouper) groupTagged(s stream.Stream, g *Groups, keys Keys) {
	n := keys.Keys.Len()
	ranks, distinct, ok := rankMemory[uint32](s, w, n)
	if !ok {
		return
	}
	rankBits := bits.Len(uint(n + n/2)) // the last rank is that of skipped positions
	table := hashTableBuffers{cells: scratch.Grow(s, &g.cellMemory, 1<<rankBits-1), keys: keys.Keys, tags: keys.Tags}
	g.cells, g.Keys.Tags = table.cells, scratch.Grow(s, &g.tags, n)
	acc.Fill(s, table.cells, 0)
	launchFindCells(s, acc.Over(n).Cost(8), ranks, table)
	out := kernels.Groups[uint32]{Count: g.Count, Keys: distinct, Inverse: g.Inverse, Offsets: g.Offsets, Order: g.Order}
	kernels.Unique(s, &w.sort, out, ranks, kernels.KeyBits(rankBits))
	launchNameGroups(s, acc.Over(n), keyListBuffers{keys: g.Keys.Keys, tags: g.Keys.Tags, count: g.Count}, distinct, table)
}

//suri:kernel
func findCells(t *device.Thread, ranks []uint32, h hashTable) {
	for i := range t.Grid(len(h.keys)) {
		cell := len(h.cells)
		if h.keys[i] >= 0 {
			cell = h.insert(i)
		}
		ranks[i] = uint32(cell)
	}
}

// nameGroups gives each group the key and the tag of its cell.
//
//suri:kernel
func nameGroups(t *device.Thread, groups keyList, cells []uint32, h hashTable) {
	for g := range t.Grid(int(groups.count[0])) {
		groups.keys[g], groups.tags[g] = -1, 0
		if cell := int(cells[g]); cell < len(h.cells) {
			groups.keys[g], groups.tags[g] = h.keys[h.cells[cell]-1], h.tags[h.cells[cell]-1]
		}
	}
}
