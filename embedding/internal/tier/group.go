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
	Keys, Slots             acc.Buffer[int64]
	Offsets, Order, Inverse acc.Buffer[int32]

	words acc.Buffer[int32]
	keys  acc.Buffer[int64]
}

func (g *Groups) free() {
	g.words.Free()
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

// group fills in all of g but its slots. Positions from an optional count on are skipped.
func (w *grouper) group(s stream.Stream, g *Groups, keys acc.Buffer[int64], count acc.Buffer[int32]) {
	n := keys.Len()
	span := (n + 4) &^ 3 // n+1, kept to 16 bytes
	words := scratch.Grow(s, &g.words, 3*span+1)
	if words.Len() == 0 {
		return // out of memory, and s has failed
	}
	g.Order, g.Inverse, g.Offsets = words.Slice(0, n), words.Slice(span, span+n), words.Slice(2*span, 2*span+n+1)
	g.Count = words.Slice(3*span, 3*span+1)
	g.Keys = scratch.Grow(s, &g.keys, int(min(int64(n)-1, w.order.limit)+1))
	if w.order.bits <= 32 {
		groupAs[uint32](s, w, g, keys, count)
	} else {
		groupAs[uint64](s, w, g, keys, count)
	}
}

type rank interface{ uint32 | uint64 }

func groupAs[R rank](s stream.Stream, w *grouper, g *Groups, keys acc.Buffer[int64], count acc.Buffer[int32]) {
	n := keys.Len()
	span := (n + 3) &^ 3
	both := acc.Cast[R](scratch.Grow(s, &w.ranks, 2*span))
	if both.Len() < 2*span {
		return // out of memory, and s has failed
	}
	ranks, distinct := both.Slice(0, n), both.Slice(span, span+n)
	launchRankKeys(s, acc.Over(n), ranks, keys, count, w.order)
	out := kernels.Groups[R]{Count: g.Count, Keys: distinct, Inverse: g.Inverse, Offsets: g.Offsets, Order: g.Order}
	kernels.Unique(s, &w.sort, out, ranks, kernels.KeyBits(w.order.bits))
	launchUnrankKeys(s, acc.Over(g.Keys.Len()), g.Keys, distinct, g.Count, w.order)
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
