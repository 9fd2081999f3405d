package kernels

import "github.com/suri/suri/acc/device"

// A block works on one tile of consecutive items at a time, and keeps them in Private slices, at the
// slots of t.Strips. On the CPU the one strip is the tile, which leaves plain loops.
//
// A GPU is fastest on code without branches, so most loops are over t.StripsAll. Those that touch
// global memory do so through slices as long as the tile, where the test for an item is also the
// index check.

// blockThreads is the size of a block on a GPU, where every tile is a multiple of it.
const blockThreads = 256

// narrow returns an n from 0 to MaxItems, in a way that lets a GPU compare it in 32 bits.
func narrow(n int) int { return int(uint32(n)) }

// tilesOf returns the tiles that n items take. No items take one, which can report on them.
func tilesOf(n, tile int) int { return max(ceilDiv(n, tile), 1) }

// tileAt returns where tile k of n items starts, and how many it holds.
func tileAt(k, tile, n int) (first, size int) {
	first = narrow(k * tile)
	return first, int(min(uint32(tile), uint32(n-first)))
}

func stripSize(t *device.Thread, tile int) int { return tile / t.BlockSize() * t.WarpSize() }

// stripStart returns the first item of t's warp.
func stripStart(t *device.Thread, tile int) int { return t.Warp() * stripSize(t, tile) }

// warpHasItems reports whether any of a tile's first n items is in t's strip.
func warpHasItems(t *device.Thread, tile, n int) bool { return stripStart(t, tile) < n }

// isItem reports whether an i from device.StripsAhead is one of the n items, at no cost on the CPU.
func isItem(t *device.Thread, i, n int) bool { return t.WarpSize() == 1 || i < n }

// loadTile copies a tile's items to their slots, and zero to the other slots that t.StripsAll visits.
// A loop that only loads keeps all its loads in flight, and a warp whose strip is full tests no slot.
func loadTile[T Number | uint8](t *device.Thread, tile int, slots, items []T) {
	for slot := range t.StripsAll(tile, 0) {
		slots[slot] = 0
	}
	if first, size := stripStart(t, tile), stripSize(t, tile); t.WarpSize() > 1 && first+size <= len(items) {
		strip := items[first:][:size]
		for slot := range t.StripsAll(tile, tile) {
			slots[slot] = strip[slot*t.WarpSize()+t.Lane()]
		}
	} else {
		for slot, i := range t.Strips(tile, len(items)) {
			slots[slot] = items[i]
		}
	}
}

// storeTile copies slots to a tile's items.
func storeTile[T, S Number](t *device.Thread, tile int, items []T, slots []S) {
	if first, size := stripStart(t, tile), stripSize(t, tile); t.WarpSize() > 1 && first+size <= len(items) {
		strip := items[first:][:size]
		for slot := range t.StripsAll(tile, tile) {
			strip[slot*t.WarpSize()+t.Lane()] = T(slots[slot])
		}
	} else {
		for slot, i := range t.Strips(tile, len(items)) {
			items[i] = T(slots[slot])
		}
	}
}

// sumStrips returns the sum of the values in the strips before t's, and the sum of all. Slots without
// an item hold zero. It is a barrier.
func sumStrips[T Number](t *device.Thread, tile, n int, values []T) (before, total T) {
	var sum T
	for slot := range t.StripsAll(tile, n) {
		sum += values[slot]
	}
	before, total = device.BlockScan(t, sum)
	return device.Shuffle(t, before, 0), total
}

// scanStrip calls visit for each slot of a warp that has items, with start plus the values before it
// in its strip.
func scanStrip[T Number](t *device.Thread, tile, n int, values []T, start T, visit func(slot, i int, before T)) {
	if !warpHasItems(t, tile, n) {
		return
	}
	for slot, i := range t.StripsAll(tile, n) {
		before, sum := device.WarpScan(t, values[slot])
		visit(slot, i, start+before)
		start += sum
	}
}
