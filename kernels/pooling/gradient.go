package pooling

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
)

// A Table is a run of keys whose rows have one width, and are updated alike.
type Table struct {
	FirstKey     int64
	Width        int
	LearningRate float32 // if not zero, it replaces that of the [Step]
	Frozen       bool    // its rows are skipped
}

// Groups are the positions of a batch, grouped by row.
type Groups struct {
	Count   acc.Buffer[int32] // one element: the number of groups
	Slots   acc.Buffer[int64] // each group's row, all distinct; a negative slot is skipped
	Offsets acc.Buffer[int32] // group g is Order[Offsets[g]:Offsets[g+1]]
	Order   acc.Buffer[int32] // positions
	Inverse acc.Buffer[int32] // the group of each position

	// The key of group g is Keys[g]*KeyStep + FirstKey, which suits a shard that holds every
	// KeyStep-th row. It picks the row's table, and its random bits.
	Keys              acc.Buffer[int64]
	KeyStep, FirstKey int64             // KeyStep is at least 1
	Tables            acc.Buffer[Table] // in order of FirstKey, from 0

	// Owners, if not empty, has each group's index in Tables, whose FirstKey is then ignored.
	Owners acc.Buffer[int32]

	// NonFinite, if not empty, is one element that the update adds to.
	NonFinite acc.Buffer[NonFiniteCount]
}

// chunk is the most terms that one thread sums from the output's gradient. A group's full chunks,
// counted from its start, are summed ahead and in parallel, so that a popular row holds up nobody.
// Each full chunk covers exactly one multiple of chunk in Order, which names its partial sum.
const chunk = 64

// gradients are the sums, for each group, of the output's gradient.
type gradients struct {
	count, offsets, order, inverse []int32
	slots, keys                    []int64
	keyStep, firstKey              int64
	tables                         []Table
	owners                         []int32

	grad, factors []float32
	sources       []int64   // where in grad each position's term starts; if empty, position*maxWidth
	partials      []float32 // a row of align(maxWidth) for each chunk
	maxWidth      int
}

// A group is what a kernel needs to know of one row of the batch.
type group struct {
	index     int
	key, slot int64
	lo, hi    int
	width     int
	rate      float32 // or zero for that of the step
}

func (g gradients) group(index int) group {
	key, slot := g.keys[index]*g.keyStep+g.firstKey, g.slots[index]
	var owner int
	if len(g.owners) > 0 {
		owner = int(g.owners[index])
	} else {
		owner = lastAtMost(len(g.tables), func(i int) bool { return g.tables[i].FirstKey <= key })
	}
	table := g.tables[owner]
	if table.Frozen {
		slot = -1
	}
	return group{index, key, slot, int(g.offsets[index]), int(g.offsets[index+1]), table.Width, table.LearningRate}
}

func (g gradients) source(position int) int {
	if len(g.sources) == 0 {
		return position * g.maxWidth
	}
	return int(g.sources[position])
}

// term returns the factor and n columns of the gradient for the position at Order[i].
func (g gradients) term(t *device.Thread, i, column, n int) (float32, []float32) {
	if ahead := t.Tune(8, 0); ahead > 0 && i+2*ahead < len(g.order) {
		device.Prefetch(g.sources, int(g.order[i+2*ahead]))
		prefetch(g.grad, g.source(int(g.order[i+ahead]))+column, n)
	}
	position := int(g.order[i])
	first := g.source(position) + column
	return factorAt(g.factors, position), g.grad[first : first+n]
}

func (g gradients) partial(index, column, n int) []float32 {
	first := index*align(g.maxWidth) + column
	return g.partials[first : first+n]
}

// sum sets v to n columns of a row's gradient: its chunks' partial sums, and then the other terms.
// Most rows have a term or two, and a deeper loop would cost a GPU registers, and so threads.
func (g gradients) sum(t *device.Thread, v *tile, row group, column, n int) {
	const depth = 1
	chunks := (row.hi - row.lo) / chunk
	rest := row.lo + chunks*chunk
	zero(t, v, n)
	addTerms(t, v, rest-chunks, row.hi, depth, func(i int) (float32, []float32) {
		if i < rest {
			return 1, g.partial((row.lo+chunk-1)/chunk+chunks-(rest-i), column, n)
		}
		return g.term(t, i, column, n)
	})
}

// sumChunks writes the partial sum of every full chunk.
//
//suri:kernel
func sumChunks(t *device.Thread, g gradients) {
	var sum tile
	for index, c := range t.Grid2((len(g.order)+chunk-1)/chunk, tileCount(t, g.maxWidth)) {
		row := g.group(int(g.inverse[g.order[index*chunk]]))
		lo := row.lo + (index*chunk-row.lo)/chunk*chunk
		column, n := tileAt(t, c, row.width)
		if row.slot < 0 || lo+chunk > row.hi || n <= 0 {
			continue
		}
		zero(t, &sum, n)
		addTerms(t, &sum, lo, lo+chunk, maxDepth, func(i int) (float32, []float32) { return g.term(t, i, column, n) })
		store(t, g.partial(index, column, n), &sum)
	}
}

// findSources sets sources[j], for each position j in a bag, to where that bag's output starts.
// A few threads share a bag, since most bags are much shorter than a warp.
//
//suri:kernel
func findSources(t *device.Thread, sources []int64, b bags) {
	team := t.Tune(1, sourceTeam)
	for bag, member := range t.Grid2(b.count, team) {
		lo, hi := b.positions(bag)
		first, _ := b.output(bag)
		for j := lo + member; j < hi; j += team {
			sources[j] = int64(first)
		}
	}
}

const sourceTeam = 8

// clamp sets dst to src, with each element brought within ±limit.
//
//suri:kernel
func clamp(t *device.Thread, dst, src []float32, limit float32) {
	for i := range t.Grid(len(src)) {
		dst[i] = min(max(src[i], -limit), limit)
	}
}
