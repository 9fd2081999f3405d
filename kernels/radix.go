package kernels

import (
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
)

const (
	digitBits = 8
	radix     = 1 << digitBits

	sortTileCPU     = 8 << 10
	sortThreadPairs = 16 // on a GPU, the pairs in a tile for each thread of the block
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
	tally(t, tile, call.LiveItems(t, count, len(keys)), totals, len(totals), func(counts []uint32, first, size int) {
		loadTile(t, tile, loaded, keys[first:][:size])
		for pass := range len(totals) / radix {
			d, row := order.digit(pass), counts[pass*radix:][:radix]
			for slot := range t.StripsAll(tile, size) {
				digits[slot] = digitOf(loaded[slot], d)
			}
			device.StripsAhead(t, tile, size, func(slot int) uint32 { return digits[slot] }, func(_, i int, digit uint32) {
				if isItem(t, i, size) {
					device.AtomicAdd(&row[digit], 1)
				}
			})
		}
	})
}

// sortByDigit moves src to dst, sorted stably by one digit, of which totals holds the counts. Without
// src.Values the positions move, and without dst.Values only the keys.
//
// A block first sorts its tile onto a stage in shared memory, so that a GPU writes runs and not single
// pairs. A CPU's cache groups stores by itself, so its stage is empty.
//
//suri:kernel
func sortByDigit[K, V word](t *device.Thread, dst, src pairs[K, V], count []int32, d digit, totals, statuses []uint32) {
	tile, stageSize := t.Tune(sortTileCPU, sortThreadPairs*t.BlockSize()), t.Tune(0, sortThreadPairs*t.BlockSize())
	own, tags := pairs[K, V]{device.Private[K](t, tile), device.Private[V](t, tile)}, device.Private[uint32](t, tile)
	stage := pairs[K, V]{device.Shared[K](t, stageSize), device.Shared[V](t, stageSize)}
	sizes, starts := device.Private[uint32](t, radix), device.Shared[uint32](t, radix)
	r := ranking{counters: device.Shared[uint32](t, rankStride(t.BlockSize()/t.WarpSize())*radix), keys: radix}
	dst = pairs[K, V]{dst.Keys[:narrow(len(dst.Keys))], dst.Values[:narrow(len(dst.Values))]}

	n := call.LiveItems(t, count, len(src.Keys))
	for k := range t.BlocksInOrder(tilesOf(n, tile)) {
		first, size := tileAt(k, tile, n)
		loadTile(t, tile, own.Keys, src.Keys[first:][:size])
		r.clear(t)
		for slot, i := range t.StripsAll(tile, size) {
			tags[slot] = radix - 1 // sorts a slot without an item after all the items
			if i < size {
				tags[slot] = digitOf(own.Keys[slot], d)
			}
		}
		r.rank(t, tile, size, tags, func(i int) {
			if len(src.Values) > 0 {
				prefetchRun(t, src.Values, first, i)
			}
			prefetchRun(t, src.Keys, first+size, i)
		})
		loadValues(t, tile, own.Values, src.Values, first, size)
		for slot, key := range t.Slots(radix) {
			sizes[slot], starts[key] = r.count(t, key), 0
			if k > 0 {
				device.AtomicStore(&statuses[k*radix+key], sizes[slot]+1)
			}
		}
		if k == 0 { // the first tile's runs start after all the lower digits
			scanDigits(t, func(_, key int) uint32 { return totals[key] }, func(key int, before uint32) { starts[key] = before })
		}
		if stageSize > 0 {
			scanDigits(t, func(slot, _ int) uint32 { return sizes[slot] }, func(key int, before uint32) { r.start(t, key, before) })
			t.Sync()
			own.move(t, tile, size, stage, r, tags)
		}

		for slot, key := range t.Slots(radix) {
			starts[key] += lookBackDigit(t, statuses, k, key)
			device.AtomicStore(&statuses[k*radix+key], runningDigit|(starts[key]+sizes[slot]))
			if stageSize > 0 {
				starts[key] -= r.counters[key*rankStride(r.teams(t))]
			} else {
				r.start(t, key, starts[key])
			}
		}
		t.Sync()
		if stageSize == 0 {
			own.move(t, tile, size, dst, r, tags)
			continue
		}
		for _, i := range t.Slots(min(tile, size)) {
			dst.set(uint32(i)+starts[digitOf(stage.Keys[i], d)], stage.Keys[i], stage.Values[i])
		}
	}
}

func (p pairs[K, V]) set(i uint32, key K, value V) {
	p.Keys[i] = key
	if len(p.Values) > 0 {
		p.Values[i] = value
	}
}

// move stores the ranked slots of a tile of n pairs in dst, at the places that r gives.
func (p pairs[K, V]) move(t *device.Thread, tile, n int, dst pairs[K, V], r ranking, tags []uint32) {
	if warpHasItems(t, tile, n) {
		device.StripsAhead(t, tile, n, func(slot int) uint32 { return r.place(t, tags[slot]) }, func(slot, _ int, at uint32) {
			dst.set(at, p.Keys[slot], p.Values[slot])
			prefetch(t, dst.Keys, int(at)+lineBytes/sizeOf[K]())
			if len(dst.Values) > 0 {
				prefetch(t, dst.Values, int(at)+lineBytes/sizeOf[V]())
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

// A sort looks back as a scan does, for each digit apart. A tile's status is first its own count plus
// one, and then runningDigit plus the place in the output at which its run of that digit ends. The first
// tile publishes only the latter, since no look-back may pass it.
const runningDigit = 1 << 31

// lookBackDigit returns where the runs of a digit in the tiles before tile k end.
func lookBackDigit(t *device.Thread, statuses []uint32, k, key int) (end uint32) {
	for k--; k >= 0; k-- {
		status := device.Await(t, &statuses[k*radix+key], 0)
		if status >= runningDigit {
			return end + status - runningDigit
		}
		end += status - 1
	}
	return end
}
