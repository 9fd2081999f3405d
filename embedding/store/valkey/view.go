package valkey

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/suri/suri/embedding/store"
)

// A view is where a store's rows are. It shows either a commit, which may not
// have settled yet or may have been overtaken, or what the writer has made of
// its last commit so far.
type view struct {
	*record
	commit   string     // the record's id
	segments []*segment // by partition, and then by key
	starts   []int      // of each partition in segments, and then the end
	dirty    *filter    // nil in the view of a commit
}

// A segment is a range of one partition's keys, with hashes of its own.
type segment struct {
	extent
	rows, pending string

	// In the view of a commit: whether later commits have reached the segment.
	overtaken atomic.Bool

	// In the writer's view.
	count          int64        // rows in the hash of committed rows
	shed           int64        // those of them that have moved to other segments
	writes, fields atomic.Int64 // as in the extent, and acknowledged
	sets           atomic.Int64 // writes that may have added rows
}

// viewOf returns the view of a commit.
func (l layout) viewOf(r *record) *view {
	v := &view{record: r, commit: r.id(), starts: []int{0}}
	for _, extents := range r.Partitions {
		for _, e := range extents {
			v.segments = append(v.segments, &segment{extent: e, rows: l.rows(e.Tag), pending: l.pending(e.Tag, r.Writer, r.Commit)})
		}
		v.starts = append(v.starts, len(v.segments))
	}
	return v
}

// extents describes a writer's segments for its next record.
func (v *view) extents() [][]extent {
	partitions := make([][]extent, v.partitions())
	for p := range partitions {
		for _, seg := range v.segments[v.starts[p]:v.starts[p+1]] {
			e := seg.extent
			e.Writes, e.Fields = seg.writes.Load(), seg.fields.Load()
			partitions[p] = append(partitions[p], e)
		}
	}
	return partitions
}

func (v *view) partitions() int { return len(v.starts) - 1 }

// find returns the index of the segment of partition p whose range has key. It
// runs for every key of a batch, so it bisects with no branch to mispredict.
func (v *view) find(p int, key store.Key) int {
	i := v.starts[p]
	for n := v.starts[p+1] - i; n > 1; n -= n / 2 {
		first := v.segments[i+n/2].First
		_, below := bits.Sub64(uint64(key.ID^math.MinInt64), uint64(first.ID^math.MinInt64), 0)
		_, below = bits.Sub64(uint64(key.Table), uint64(first.Table), below)
		i += n / 2 * int(1-below)
	}
	return i
}

// route returns the index of each key's segment, or -1 for a key to skip.
func (v *view) route(b batch) []int {
	route := make([]int, len(b.keys))
	for i, key := range b.keys {
		if route[i] = -1; key.ID >= 0 || !b.skipNegative {
			route[i] = v.find(partitionOf(key, v.partitions()), key)
		}
	}
	return route
}

// last returns the last key in the range of segment i.
func (v *view) last(i int) store.Key {
	if _, endsPartition := slices.BinarySearch(v.starts, i+1); endsPartition {
		_, last := store.AllKeys()
		return last
	}
	return before(v.segments[i+1].First)
}

// insertAfter puts next after seg, in the same partition.
func (v *view) insertAfter(seg, next *segment) {
	i := slices.Index(v.segments, seg)
	v.segments = slices.Insert(v.segments, i+1, next)
	for p, start := range v.starts {
		if start > i {
			v.starts[p]++
		}
	}
}

func before(key store.Key) store.Key {
	if key.ID == math.MinInt64 {
		key.Table--
	}
	key.ID--
	return key
}

func after(key store.Key) store.Key {
	if key.ID == math.MaxInt64 {
		key.Table++
	}
	key.ID++
	return key
}

func least(a, b store.Key) store.Key {
	if a.Compare(b) < 0 {
		return a
	}
	return b
}
