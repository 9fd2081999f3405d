package valkey

import (
	"slices"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/internal/runtime/parallel"
)

// A batch goes out in rounds, which bound memory and the work under one
// time-out. A round goes in lanes, so that the client works on one while the
// servers work on another, and a lane in requests, each short enough not to hold
// up a server's other clients.
const (
	roundKeys   = 16384
	laneKeys    = 1024
	maxLanes    = 3
	requestKeys = 500
)

// keysPerRound keeps a round to half a segment.
func (o *options) keysPerRound(width int) int {
	return int(min(max(o.segmentBytes/2/weight(1, width), 1), roundKeys))
}

// A batch is the keys of a call.
type batch struct {
	keys         []store.Key
	skipNegative bool
}

// batchOf returns the batch of a call of Get or Set.
func batchOf(ids []int64) batch {
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i].ID = id
	}
	return batch{keys, true}
}

// slice returns up to n keys, from position first.
func (b batch) slice(first, n int) batch {
	b.keys = b.keys[first:min(first+n, len(b.keys))]
	return b
}

// inLanes splits items 0 to n, which have this many keys in all, into ranges,
// and calls work on all the ranges at once.
func inLanes(n, keys int, work func(first, end int) error) error {
	lanes := max(min(n, keys/laneKeys, maxLanes), 1)
	return parallel.Runs(lanes, 1, lanes, func(lane, _ int) error { return work(lane*n/lanes, (lane+1)*n/lanes) })
}

// grouped is positions in a batch, in order within each group.
type grouped struct {
	positions []int
	starts    []int // of each group, and then the end
}

// groupPositions sorts the positions of groupOf by its values, which are less
// than groups. It leaves out those with a negative value.
func groupPositions(groupOf []int, groups int) grouped {
	starts := make([]int, groups+1)
	for _, group := range groupOf {
		if group >= 0 {
			starts[group+1]++
		}
	}
	for group := range groups {
		starts[group+1] += starts[group]
	}
	positions, next := make([]int, starts[groups]), slices.Clone(starts)
	for i, group := range groupOf {
		if group >= 0 {
			positions[next[group]] = i
			next[group]++
		}
	}
	return grouped{positions, starts}
}

func (g grouped) group(i int) []int { return g.positions[g.starts[i]:g.starts[i+1]] }
