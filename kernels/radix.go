package kernels

import "github.com/suri/suri/acc/device"

const (
	digitBits = 8
	radix     = 1 << digitBits

	sortTileCPU = 16 << 10
	sortTileGPU = 12 * blockThreads
)

// pairs are keys with a value each, or with no values at all.
type pairs[K, V word] struct {
	Keys   []K
	Values []V
}

// A keyOrder says how to read a key so that it sorts as an unsigned number.
type keyOrder struct {
	bits         int    // how many of the low bits count
	flip         uint64 // bits to invert in every key
	flipNegative uint64 // further bits to invert if the top one is set
}

// A digit is the part of a keyOrder that one pass needs.
type digit struct{ shift, mask, flip, flipNegative uint32 }

func (o keyOrder) digit(pass int) digit {
	shift := uint32(pass * digitBits)
	mask := uint32(1)<<uint32(min(max(o.bits-int(shift), 0), digitBits)) - 1
	return digit{shift, mask, uint32(o.flip >> shift), uint32(o.flipNegative >> shift)}
}

func digitOf[K word](key K, d digit) uint32 {
	top := uint32(8*sizeOf[K]() - 1)
	return (uint32(key>>(d.shift&top)) ^ d.flip ^ -uint32(key>>top)&d.flipNegative) & d.mask % radix
}

// countDigits adds to totals[pass*radix+d] the number of keys that have digit d in that pass.
//
//suri:kernel
func countDigits[K word](t *device.Thread, totals []uint32, keys []K, count []int32, order keyOrder) {
	tile := t.Tune(tallyTileCPU, tallyTileGPU)
	loaded, digits := device.Private[K](t, tile), device.Private[uint32](t, tile)
	tally(t, tile, liveItems(t, count, len(keys)), totals, len(totals), func(counts []uint32, first, size int) {
		loadTile(t, tile, loaded, keys[first:][:size])
		for pass := range len(totals) / radix {
			d, row := order.digit(pass), counts[pass*radix:][:radix]
			eachSlot(t, tile, size, func(slot, _ int) { digits[slot] = digitOf(loaded[slot], d) })
			eachLookup(t, tile, size, func(slot int) uint32 { return digits[slot] }, func(_, i int, digit uint32) {
				if isItem(t, i, size) {
					device.AtomicAdd(&row[digit], 1)
				}
			})
		}
	})
}

// sortByDigit moves src to dst, sorted stably by one digit, of which totals holds the counts. A
// block sorts its tile in shared memory first, so that it writes runs and not single pairs. Without
// src.Values the positions move, and without dst.Values only the keys.
//
//suri:kernel
func sortByDigit[K, V word](t *device.Thread, dst, src pairs[K, V], count []int32, d digit, totals, posts []uint32) {
	tile, warps := t.Tune(sortTileCPU, sortTileGPU), t.BlockSize()/t.WarpSize()
	keys, values, tags := device.Private[K](t, tile), device.Private[V](t, tile), device.Private[uint32](t, tile)
	sortedKeys, sortedValues := device.Shared[K](t, tile), device.Shared[V](t, tile)
	sizes, jumps := device.Private[uint32](t, radix), device.Shared[uint32](t, radix)
	r := ranking{counters: device.Shared[uint32](t, warps*radix), keys: radix, keyBits: digitBits}

	n := liveItems(t, count, len(src.Keys))
	for k := range t.BlocksInOrder(tilesOf(n, tile)) {
		first, size := tileAt(k, tile, n)
		loadTile(t, tile, keys, src.Keys[first:][:size])
		eachSlot(t, tile, size, func(slot, i int) {
			tags[slot] = radix - 1 // sorts a slot without an item after all the items
			if isItem(t, i, size) {
				tags[slot] = digitOf(keys[slot], d)
			}
		})
		r.rank(t, tile, size, tags, func(i int) { prefetch(t, src.Values, first+i) })
		loadValues(t, tile, values, src.Values, first, size)

		for slot, key := range t.Slots(radix) {
			sizes[slot] = r.count(t, key)
			if k > 0 {
				device.AtomicStore(&posts[k*radix+key], sizes[slot]+1)
			}
		}
		scanDigits(t, func(slot, _ int) uint32 { return sizes[slot] }, func(key int, before uint32) {
			r.start(t, key, before)
			jumps[key] = -before
		})
		if k == 0 { // the first tile's running totals start from all the lower digits
			scanDigits(t, func(_, key int) uint32 { return totals[key] }, func(key int, before uint32) { jumps[key] += before })
		}
		t.Sync()

		row := r.row(t)
		if warpHasItems(t, tile, size) {
			eachLookup(t, tile, size, func(slot int) uint32 { return place(row, tags[slot]) }, func(slot, i int, at uint32) {
				sortedKeys[at], sortedValues[at] = keys[slot], values[slot]
				prefetch(t, src.Keys, first+size+i)
			})
		}
		for slot, key := range t.Slots(radix) {
			jumps[key] += lookBackDigit(t, posts, k, key)
			end := jumps[key] + r.counters[key] + sizes[slot]
			device.AtomicStore(&posts[k*radix+key], runningDigit|end)
		}
		t.Sync()

		eachSlot(t, tile, size, func(slot, i int) { tags[slot] = digitOf(sortedKeys[i], d) })
		outKeys, outValues := dst.Keys[:narrow(n)], dst.Values[:narrow(len(dst.Values))]
		eachLookup(t, tile, size, func(slot int) uint32 { return jumps[tags[slot]] }, func(slot, i int, jump uint32) {
			if at := uint32(i) + jump; isItem(t, i, size) {
				outKeys[at] = sortedKeys[i]
				prefetch(t, outKeys, int(at)+tile/radix)
				if len(outValues) > 0 {
					outValues[at] = sortedValues[i]
					prefetch(t, outValues, int(at)+tile/radix)
				}
			}
		})
	}
}

// scanDigits calls visit for each digit, with the sum of the sizes of the lower ones. Its slots are
// those of t.Slots(radix).
func scanDigits(t *device.Thread, size func(slot, key int) uint32, visit func(key int, before uint32)) {
	var earlier uint32
	for slot := range radix / t.BlockSize() {
		key := slot*t.BlockSize() + t.Index()
		before, sum := device.BlockScan(t, size(slot, key))
		visit(key, earlier+before)
		earlier += sum
	}
}

// A sort looks back as a scan does, for each digit apart. A tile's post is first its own count plus
// one, and then runningDigit plus the place in the output at which its run of that digit ends. The first
// tile posts only the latter, since no look-back may pass it.
const runningDigit = 1 << 31

// lookBackDigit returns where the runs of a digit in the tiles before tile k end.
func lookBackDigit(t *device.Thread, posts []uint32, k, key int) (end uint32) {
	for k--; k >= 0; k-- {
		post := device.Await(t, &posts[k*radix+key], 0)
		if post >= runningDigit {
			return end + post - runningDigit
		}
		end += post - 1
	}
	return end
}
