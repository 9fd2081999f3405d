package index

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"unsafe"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

// An Entry is a key and the address of its row. Among changes, the zero address deletes the key.
type Entry struct {
	id      int64
	Address records.Address
	table   uint32
	used    bool // as a slot of a Memtable
}

// Key returns the entry's key.
func (e Entry) Key() store.Key { return store.Key{Table: e.table, ID: e.id} }

const partBits = 6

// A Memtable is a hash table of changes. It is in parts that grow one at a time, so that no Put
// takes long. The nil Memtable is empty.
type Memtable struct {
	seed         uint64
	count, slots int
	parts        [1 << partBits]part
}

// A part has open addressing, and a power of two of slots.
type part struct {
	slots []Entry
	count int
}

// NewMemtable returns an empty table.
func NewMemtable() *Memtable { return &Memtable{seed: rand.Uint64()} }

// Len returns the number of keys.
func (m *Memtable) Len() int {
	if m == nil {
		return 0
	}
	return m.count
}

// MemoryBytes returns the size of the slots.
func (m *Memtable) MemoryBytes() int64 {
	if m == nil {
		return 0
	}
	return int64(m.slots) * int64(unsafe.Sizeof(Entry{}))
}

func (m *Memtable) hash(key store.Key) uint64 {
	h := (uint64(key.ID) ^ m.seed) * 0x9E3779B97F4A7C15
	h = (h ^ h>>32 + uint64(key.Table)) * 0xD6E8FEB86659FD93
	return h ^ h>>32
}

// slot returns the key's slot, or the free one where it would go.
func (p *part) slot(key store.Key, hash uint64) *Entry {
	for mask := uint64(len(p.slots) - 1); ; hash++ {
		if e := &p.slots[hash&mask]; !e.used || e.id == key.ID && e.table == key.Table {
			return e
		}
	}
}

// touch hashes a group of keys, and loads the first slot of each, so that their cache misses overlap.
func (m *Memtable) touch(group []store.Key, hashes *[groupSize]uint64) {
	var touched uint32
	for i, key := range group {
		hashes[i] = m.hash(key)
		if slots := m.part(hashes[i]).slots; len(slots) > 0 {
			touched += slots[hashes[i]&uint64(len(slots)-1)].table
		}
	}
	runtime.KeepAlive(touched)
}

func (m *Memtable) part(hash uint64) *part { return &m.parts[hash>>(64-partBits)] }

// Get looks for each key that is wanted. For one that has changed, it sets the address and clears wanted.
func (m *Memtable) Get(keys []store.Key, wanted []bool, addresses []records.Address) {
	if m.Len() == 0 {
		return
	}
	var hashes [groupSize]uint64
	for i, key := range keys {
		if i%groupSize == 0 {
			m.touch(keys[i:min(i+groupSize, len(keys))], &hashes)
		}
		if hash := hashes[i%groupSize]; wanted[i] && m.part(hash).count > 0 {
			e := m.part(hash).slot(key, hash)
			addresses[i], wanted[i] = e.Address, !e.used
		}
	}
}

// Put records changes, each in place of any earlier one to its key.
func (m *Memtable) Put(keys []store.Key, addresses []records.Address) {
	var hashes [groupSize]uint64
	for i, key := range keys {
		if i%groupSize == 0 {
			m.touch(keys[i:min(i+groupSize, len(keys))], &hashes)
		}
		p := m.part(hashes[i%groupSize])
		if 4*p.count >= 3*len(p.slots) {
			m.grow(p)
		}
		e := p.slot(key, hashes[i%groupSize])
		if !e.used {
			p.count++
			m.count++
		}
		*e = Entry{key.ID, addresses[i], key.Table, true}
	}
}

func (m *Memtable) grow(p *part) {
	old := p.slots
	p.slots = make([]Entry, max(2*len(old), 8))
	m.slots += len(p.slots) - len(old)
	for _, e := range old {
		if e.used {
			*p.slot(e.Key(), m.hash(e.Key())) = e
		}
	}
}

// Sorted returns the changes in key order.
func (m *Memtable) Sorted() []Entry {
	entries := make([]Entry, 0, m.count)
	for _, p := range m.parts {
		for _, e := range p.slots {
			if e.used {
				entries = append(entries, e)
			}
		}
	}
	sortEntries(entries)
	return entries
}

// digit returns byte i of a key, from the most significant, such that bytes order as keys do.
func (e *Entry) digit(i int) byte {
	if i < 4 {
		return byte(e.table >> (24 - 8*uint(i)))
	}
	return byte(ordered(e.id) >> (88 - 8*uint(i)))
}

// ordered maps ids to unsigned numbers of the same order.
func ordered(id int64) uint64 { return uint64(id) ^ 1<<63 }

// sortEntries is a radix sort, in place, of distinct keys.
func sortEntries(entries []Entry) {
	if len(entries) <= 32 {
		slices.SortFunc(entries, func(a, b Entry) int { return a.Key().Compare(b.Key()) })
		return
	}
	var tables uint32 // the bits that differ
	var ids uint64
	for _, e := range entries {
		tables, ids = tables|(e.table^entries[0].table), ids|uint64(e.id^entries[0].id)
	}
	digit := bits.LeadingZeros32(tables) / 8
	if tables == 0 {
		digit += bits.LeadingZeros64(ids) / 8
	}
	var next, ends [256]int
	for i := range entries {
		ends[entries[i].digit(digit)]++
	}
	for d := 1; d < len(ends); d++ {
		next[d] = ends[d-1]
		ends[d] += ends[d-1]
	}
	first := 0
	for d, end := range ends {
		for next[d] < end {
			// Each swap puts one entry in its place, and does not wait for the swap before.
			for i := next[d]; i < end; i++ {
				home := &next[entries[i].digit(digit)]
				entries[i], entries[*home] = entries[*home], entries[i]
				*home++
			}
		}
		if end-first > 1 {
			sortEntries(entries[first:end])
		}
		first = end
	}
}
