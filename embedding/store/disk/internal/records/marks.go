package records

import (
	"cmp"
	"math/bits"
	"slices"
	"sync/atomic"
)

// Marks say which records of some sealed segments are still needed. They take a bit for each.
type Marks struct {
	layout *Layout
	bits   [][]uint64 // by the layout's segment; nil for one that is not among the sealed
}

// NewMarks returns marks that are all clear. The layout must outlast their marking.
func NewMarks(layout *Layout, sealed Sealed) (*Marks, error) {
	m := &Marks{layout, make([][]uint64, len(layout.segments))}
	for _, s := range sealed {
		i, _ := slices.BinarySearch(layout.firsts, s.shape.First)
		m.bits[i] = make([]uint64, (s.written.Load()+63)/64)
	}
	// A damaged table would have the wrong records kept.
	return m, layout.checkTables()
}

// Mark marks records, and clears the addresses of those that were marked before. Many goroutines
// may mark at once.
func (m *Marks) Mark(addresses []Address) error {
	return m.layout.guard(func() error {
		for i, a := range addresses {
			segment, position, found := m.layout.locate(a)
			if !found || m.bits[segment] == nil {
				return missing(a)
			}
			word, bit := &m.bits[segment][position/64], uint64(1)<<(position%64)
			if atomic.LoadUint64(word)&bit != 0 {
				addresses[i] = 0
			} else {
				atomic.OrUint64(word, bit)
			}
		}
		return nil
	})
}

// A census is a segment and its marks.
type census struct {
	*segment
	bits   []uint64
	marked int64 // records
	chosen bool  // for compaction
}

func (c *census) has(position int) bool { return c.bits[position/64]>>(position%64)&1 != 0 }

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

// Count ends the marking.
func (m *Marks) Count() (all Census) {
	for i, words := range m.bits {
		if words == nil {
			continue
		}
		c := &census{segment: m.layout.segments[i], bits: words}
		for _, word := range words {
			c.marked += int64(bits.OnesCount64(word))
		}
		all = append(all, c)
	}
	return all
}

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

// Fragmented reports whether many segments are small, as after many short uses of a store.
func (l *Logs) Fragmented() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.layout.segments) > 32+4*len(l.logs)+int(l.Bytes()/l.SegmentSize())*4
}
