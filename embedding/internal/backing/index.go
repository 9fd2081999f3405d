package backing

import (
	"sync"

	"github.com/suri/suri/embedding/store"
)

// An index finds the newest row of a key among a queue's entries. It is in parts, so that several
// cores can fill it.
type index [1 << partBits]struct {
	mu   sync.Mutex
	rows map[store.Key]place
}

const partBits = 4

type place struct {
	entry *entry
	row   int
}

func newIndex() *index {
	x := new(index)
	for i := range x {
		x[i].rows = map[store.Key]place{}
	}
	return x
}

func partOf(key store.Key) int {
	return int((uint64(key.ID) + uint64(key.Table)) * 0x9e3779b97f4a7c15 >> (64 - partBits))
}

// each calls visit under the lock of each part, on as many cores as n keys are worth.
func (x *index) each(n int, visit func(part int, rows map[store.Key]place)) {
	const wordsPerKey = 64 // a copy that takes as long as a key does
	EachPart(len(x), n*wordsPerKey/len(x), func(lo, hi int) {
		for part := lo; part < hi; part++ {
			x[part].mu.Lock()
			visit(part, x[part].rows)
			x[part].mu.Unlock()
		}
	})
}

func (x *index) add(entries []*entry) {
	x.each(len(entries)*len(entries[0].keys), func(part int, rows map[store.Key]place) {
		for _, e := range entries {
			for i, key := range e.keys {
				if partOf(key) == part {
					rows[key] = place{e, i}
				}
			}
		}
	})
}

// remove forgets those of an entry's rows that no later one has replaced.
func (x *index) remove(e *entry) {
	x.each(0, func(part int, rows map[store.Key]place) {
		for _, key := range e.keys {
			if partOf(key) == part && rows[key].entry == e {
				delete(rows, key)
			}
		}
	})
}

// find returns the row of each key, or nil for it.
func (x *index) find(keys []store.Key) [][]float32 {
	found := make([][]float32, len(keys))
	x.each(len(keys), func(part int, rows map[store.Key]place) {
		for i, key := range keys {
			if partOf(key) != part {
				continue
			}
			if p, ok := rows[key]; ok {
				words := len(p.entry.rows) / len(p.entry.keys)
				found[i] = p.entry.rows[p.row*words:][:words]
			}
		}
	})
	return found
}
