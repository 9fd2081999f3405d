package records

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
)

// maxWindowBits is the most bits for each record that a window may take.
const maxWindowBits = 16

// Marks say which records of some sealed segments are still needed.
type Marks struct {
	layout *Layout

	mu      sync.Mutex // costs less than atomic bits, whose cache misses cannot overlap
	bits    [][]uint64 // by the layout's segment and by position; nil for one that is not sealed
	windows []window   // by log
}

// A window has a bit for each of a log's newest addresses, held or not, so that marking one needs no
// search. It reaches back for as long as the log is dense enough, which is usually all the way.
type window struct {
	first, end Address
	bits       []uint64
}

// NewMarks returns marks that are all clear. They take a bit for each record, and up to memory bytes
// more to be faster. The layout must outlast their counting.
func NewMarks(layout *Layout, sealed Sealed, memory int64) (*Marks, error) {
	total := int64(1)
	for _, s := range sealed {
		total += s.written.Load()
	}
	windowBits := min(8*min(memory, 2*total)/total, maxWindowBits)
	m := &Marks{layout: layout, bits: make([][]uint64, len(layout.segments)), windows: make([]window, len(layout.kinds))}
	counts := make([]int64, len(m.windows))
	for _, s := range slices.Backward(sealed) {
		e := s.extent()
		i, _ := slices.BinarySearch(layout.firsts, e.First)
		m.bits[i] = make([]uint64, (e.Count+63)/64)

		w, count := &m.windows[e.First.log()], &counts[e.First.log()]
		w.end, *count = max(w.end, e.End), *count+e.Count
		if int64(w.end-e.First) <= windowBits**count {
			w.first = e.First
		}
	}
	for i := range m.windows {
		w := &m.windows[i]
		w.first = cmp.Or(w.first, w.end)
		w.bits = make([]uint64, (w.end-w.first+63)/64)
	}
	// A damaged table would have the wrong records kept.
	return m, layout.checkTables()
}

// Mark marks records. It is safe for concurrent use.
func (m *Marks) Mark(addresses []Address) error {
	return m.each(addresses, func(_ int, word *uint64, bit uint64) { *word |= bit })
}

// MarkNew is Mark, and also clears the addresses that were marked before.
func (m *Marks) MarkNew(addresses []Address) error {
	return m.each(addresses, func(i int, word *uint64, bit uint64) {
		if *word&bit != 0 {
			addresses[i] = 0
		}
		*word |= bit
	})
}

func (m *Marks) each(addresses []Address, do func(i int, word *uint64, bit uint64)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.layout.guard(func() error {
		for i, a := range addresses {
			if a.log() >= len(m.windows) {
				return missing(a)
			}
			w := &m.windows[a.log()]
			words, n := w.bits, uint64(a-w.first)
			if n >= uint64(w.end-w.first) {
				segment, position, found := m.layout.locate(a)
				if !found || m.bits[segment] == nil {
					return missing(a)
				}
				words, n = m.bits[segment], uint64(position)
			}
			do(i, &words[n/64], 1<<(n%64))
		}
		return nil
	})
}

// Count ends the marking.
func (m *Marks) Count() (all Census, err error) {
	err = m.layout.guard(func() error {
		for i, words := range m.bits {
			if words == nil {
				continue
			}
			c := &census{segment: m.layout.segments[i], bits: words}
			if w := &m.windows[c.shape.First.log()]; c.shape.First >= w.first {
				for position, a := range c.addresses {
					n := uint64(a - w.first)
					words[position/64] |= w.bits[n/64] >> (n % 64) & 1 << (position % 64)
				}
			}
			for _, word := range words {
				c.marked += int64(bits.OnesCount64(word))
			}
			all = append(all, c)
		}
		return nil
	})
	return all, err
}
