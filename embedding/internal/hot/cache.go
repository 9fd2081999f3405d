package hot

import (
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/suri/suri/kernels/cache"
)

// A Row never changes once it is in a cache, so a reader may keep it after it has been evicted.
type Row struct {
	Table   int32
	ID      int64
	Weights []float32
}

// A Cache is set-associative, and evicts a row that has not been used since its set was last swept.
// A hit writes nothing that an earlier hit has written, so the cores do not fight over popular rows.
// Writers may undo each other's work, which costs a later miss and nothing else.
type Cache struct{ sets []set }

const ways = 8

type set struct {
	hashes [ways]atomic.Uint32 // spare a reader the rows that cannot be its own
	used   [ways]atomic.Bool
	rows   [ways]atomic.Pointer[Row]
}

// New returns a cache of so many rows, rounded up to whole sets.
func New(rows int) *Cache { return &Cache{make([]set, (rows+ways-1)/ways)} }

// Size returns the number of rows that the cache can hold.
func (c *Cache) Size() int { return len(c.sets) * ways }

func (c *Cache) place(table int32, id int64) (*set, uint32) {
	hash := cache.HashTagged(id, table)
	i, _ := bits.Mul64(hash, uint64(len(c.sets)))
	return &c.sets[i], uint32(hash)
}

// Get returns a row, or nil.
func (c *Cache) Get(table int32, id int64) *Row {
	if len(c.sets) == 0 {
		return nil
	}
	s, hash := c.place(table, id)
	for way := range ways {
		if s.hashes[way].Load() != hash {
			continue
		}
		if row := s.rows[way].Load(); row != nil && row.ID == id && row.Table == table {
			if !s.used[way].Load() {
				s.used[way].Store(true)
			}
			return row
		}
	}
	return nil
}

// Put adds a row, unless it is there.
func (c *Cache) Put(row *Row) {
	if len(c.sets) == 0 || c.Get(row.Table, row.ID) != nil {
		return
	}
	s, hash := c.place(row.Table, row.ID)
	way := s.victim(int(hash % ways))
	s.rows[way].Store(row)
	s.hashes[way].Store(hash)
}

// victim returns an empty way, or else the first from start on that is unused. Those that it passes
// over must be used again to be spared again.
func (s *set) victim(start int) int {
	for way := range ways {
		if s.rows[way].Load() == nil {
			return way
		}
	}
	for i := range ways {
		if way := (start + i) % ways; !s.used[way].Swap(false) {
			return way
		}
	}
	return start
}

// All returns the rows in the cache.
func (c *Cache) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for i := range c.sets {
			for way := range ways {
				if row := c.sets[i].rows[way].Load(); row != nil && !yield(row) {
					return
				}
			}
		}
	}
}
