package tier

import (
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// Groups are the positions of a list of keys, grouped by key. Skipped positions form one group,
// whose key is -1.
type Groups struct {
	Count                   acc.Buffer[int32]
	Keys                    Keys
	Slots                   acc.Buffer[int64]
	Offsets, Order, Inverse acc.Buffer[int32]

	cells acc.Buffer[int32] // of the hash table, if the keys have tags

	words, tags, cellMemory acc.Buffer[int32]
	keys                    acc.Buffer[int64]
}

func (g *Groups) free() {
	scratch.Free(&g.words, &g.tags, &g.cellMemory)
	g.keys.Free()
	*g = Groups{}
}

// An order is the order in which keys are grouped.
type order struct {
	hash    cache.Hash
	hashed  bool   // by the caches' sets, not by value
	limit   int64  // keys are below this, unless it is AnyKey
	skipped uint64 // the rank of a skipped position, which no key has
	bits    int    // of a rank
}

// AnyKey is the number of rows of a shard that allows every key that is not negative.
const AnyKey = math.MaxInt64

func newOrder(limit int64, hashed bool) order {
	o := order{hash: cache.NewHash(limit), hashed: hashed, limit: limit, skipped: 1 << 63, bits: 64}
	if limit != AnyKey {
		o.skipped, o.bits = o.rank(limit), o.hash.Bits()
	}
	return o
}

func (o order) rank(key int64) uint64 {
	switch {
	case key < 0:
		return o.skipped
	case o.hashed:
		return o.hash.Rank(key)
	default:
		return uint64(key)
	}
}

func (o order) key(rank uint64) int64 {
	switch {
	case rank == o.skipped:
		return -1
	case o.hashed:
		return o.hash.Key(rank)
	default:
		return int64(rank)
	}
}

// A grouper holds the scratch memory of grouping, for one stream.
type grouper struct {
	order order
	sort  kernels.Scratch
	ranks acc.Buffer[uint64]
}

func (w *grouper) free() {
	w.sort.Free()
	w.ranks.Free()
	*w = grouper{order: w.order}
}

// group fills in all of g but its slots. Positions from an optional count on are skipped; keys with
// tags have none.
func (w *grouper) group(s stream.Stream, g *Groups, keys Keys, count acc.Buffer[int32]) {
	n := keys.Keys.Len()
	span := (n + 4) &^ 3 // n+1, kept to 16 bytes
	words := scratch.Grow(s, &g.words, 3*span+1)
	if words.Len() == 0 {
		return // out of memory, and s has failed
	}
	g.Order, g.Inverse, g.Offsets = words.Slice(0, n), words.Slice(span, span+n), words.Slice(2*span, 2*span+n+1)
	g.Count = words.Slice(3*span, 3*span+1)
	g.Keys, g.cells = Keys{Keys: scratch.Grow(s, &g.keys, int(min(int64(n)-1, w.order.limit)+1))}, acc.Buffer[int32]{}
	switch {
	case keys.Tags.Len() > 0:
		w.groupTagged(s, g, keys)
	case w.order.bits <= 32:
		groupAs[uint32](s, w, g, keys.Keys, count)
	default:
		groupAs[uint64](s, w, g, keys.Keys, count)
	}
}

type rank interface{ uint32 | uint64 }

// rankMemory returns room for the ranks of n positions, and for the distinct ones.
func rankMemory[R rank](s stream.Stream, w *grouper, n int) (ranks, distinct acc.Buffer[R], ok bool) {
	span := (n + 3) &^ 3
	both := acc.Cast[R](scratch.Grow(s, &w.ranks, 2*span))
	if both.Len() < 2*span {
		return ranks, distinct, false // out of memory, and s has failed
	}
	return both.Slice(0, n), both.Slice(span, span+n), true
}

func groupAs[R rank](s stream.Stream, w *grouper, g *Groups, keys acc.Buffer[int64], count acc.Buffer[int32]) {
	n := keys.Len()
	ranks, distinct, ok := rankMemory[R](s, w, n)
	if !ok {
		return
	}
	launchRankKeys(s, acc.Over(n), ranks, keys, count, w.order)
	out := kernels.Groups[R]{Count: g.Count, Keys: distinct, Inverse: g.Inverse, Offsets: g.Offsets, Order: g.Order}
	kernels.Unique(s, &w.sort, out, ranks, kernels.KeyBits(w.order.bits))
	launchUnrankKeys(s, acc.Over(g.Keys.Keys.Len()), g.Keys.Keys, distinct, g.Count, w.order)
}

//suri:kernel
func rankKeys[R rank](t *device.Thread, ranks []R, keys []int64, count []int32, o order) {
	for i := range t.Grid(len(keys)) {
		key := keys[i]
		if len(count) > 0 && i >= int(count[0]) {
			key = -1
		}
		ranks[i] = R(o.rank(key))
	}
}

// unrankKeys also sets the keys past the count to -1.
//
//suri:kernel
func unrankKeys[R rank](t *device.Thread, keys []int64, ranks []R, count []int32, o order) {
	for g := range t.Grid(len(keys)) {
		keys[g] = -1
		if g < int(count[0]) {
			keys[g] = o.key(uint64(ranks[g]))
		}
	}
}

// A finder looks keys up in a staged batch: among its groups, or in its hash table if it has one.
type finder struct {
	order            order
	keys, groupSlots []int64
	count            []int32

	table hashTable
	slots []int64 // by position
}

// finder returns that of a batch, which may be nil.
func (w *grouper) finder(b *Batch) finderBuffers {
	if b == nil {
		return finderBuffers{}
	}
	g := &b.Groups
	if g.cells.Len() > 0 {
		return finderBuffers{table: hashTableBuffers{cells: g.cells, keys: b.keys.Keys, tags: b.keys.Tags}, slots: b.Slots}
	}
	return finderBuffers{order: w.order, keys: g.Keys.Keys, groupSlots: g.Slots, count: g.Count}
}

// slotOf returns the slot that the batch has for key i of c, or -1.
func (f finder) slotOf(c catalog, i int) int64 {
	key := c.keys[i]
	if len(f.table.cells) > 0 {
		if position := f.table.find(key, c.tags[i]); position >= 0 {
			return f.slots[position]
		}
	}
	if len(f.count) == 0 {
		return -1
	}
	lo, hi := 0, int(f.count[0])
	for lo < hi {
		switch mid := (lo + hi) / 2; {
		case f.keys[mid] == key:
			return f.groupSlots[mid]
		case f.order.rank(f.keys[mid]) < f.order.rank(key):
			lo = mid + 1
		default:
			hi = mid
		}
	}
	return -1
}
