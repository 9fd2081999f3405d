package records

import (
	"cmp"
	"math"
	"slices"
)

// A census is a segment and its marks.
type census struct {
	*segment
	bits   []uint64 // nil if all are marked
	marked int64    // records
	chosen bool     // for compaction
}

func (c *census) has(position int) bool {
	return c.bits == nil || c.bits[position/64]>>(position%64)&1 != 0
}

// needed returns the segment's bytes but for its records that are not marked.
func (c *census) needed() int64 {
	if c.marked == 0 {
		return 0
	}
	return c.marked*c.Stride() + int64(len(c.tableData))
}

func (c *census) share() float64 { return float64(c.needed()) / float64(max(c.bytes.Load(), 1)) }

// A Census is the outcome of marking: the sealed segments, by address.
type Census []*census

// Needed returns the bytes that compaction could not free.
func (all Census) Needed() (bytes int64) {
	for _, c := range all {
		bytes += c.needed()
	}
	return bytes
}

// A Merge is neighbouring segments of one log, which compaction replaces by one, or by none.
type Merge []*census

func (m Merge) totals() (needed, bytes, marked int64) {
	for _, c := range m {
		needed, bytes, marked = needed+c.needed(), bytes+c.bytes.Load(), marked+c.marked
	}
	return needed, bytes, marked
}

// Cost returns about how many bytes the merge writes.
func (m Merge) Cost() int64 {
	needed, _, _ := m.totals()
	return needed
}

func (m Merge) share() float64 {
	needed, bytes, _ := m.totals()
	return float64(needed) / float64(max(bytes, 1))
}

// Plan returns the merges, the most gainful first, that leave at most spare bytes of garbage and no
// two small segments side by side. None writes much more than segmentSize.
func (all Census) Plan(spare, segmentSize int64) (plan []Merge) {
	needed, bytes, _ := Merge(all).totals()
	garbage := bytes - needed
	for _, c := range slices.SortedFunc(slices.Values(all), func(a, b *census) int { return cmp.Compare(a.share(), b.share()) }) {
		if c.chosen = c.marked == 0 || garbage > spare; c.chosen {
			garbage -= c.bytes.Load() - c.needed()
		}
	}
	var run Merge
	endRun := func() {
		if len(run) > 1 || len(run) == 1 && run[0].chosen {
			plan = append(plan, run)
		}
		run = nil
	}
	for _, c := range all {
		if c.marked == 0 {
			plan = append(plan, Merge{c})
			continue
		}
		needed, _, marked := run.totals()
		joins := c.chosen || c.needed() < segmentSize/8
		if !joins || len(run) > 0 && run[0].shape.First.log() != c.shape.First.log() ||
			needed+c.needed() > segmentSize || marked+c.marked > maxRecords {
			endRun()
		}
		if joins {
			run = append(run, c)
		}
	}
	endRun()
	// The empty segments go first, so none is left within the range of a merge that passed over it.
	slices.SortStableFunc(plan, func(a, b Merge) int { return cmp.Compare(a.share(), b.share()) })
	return plan
}

// PlanTidying returns the merges of tiny segments, which each use of a store leaves some of, if there
// are many. It needs no marks, since it keeps every record. Nobody may be appending.
func (l *Logs) PlanTidying() []Merge {
	const many = 32
	var all Census
	for _, s := range l.layout.segments {
		all = append(all, &census{segment: s, marked: s.written.Load()})
	}
	plan, fewer := all.Plan(math.MaxInt64, 4*l.least), 0
	for _, m := range plan {
		fewer += len(m) - 1
	}
	if fewer < many {
		return nil
	}
	return plan
}
