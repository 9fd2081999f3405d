package pebble

import (
	"github.com/cockroachdb/pebble/v2"

	"github.com/suri/suri/embedding/store/pebble/internal/malloc"
)

const (
	// blockSize is the least that the engine reads, and caches, to find a row.
	blockSize = 4 << 10
	// tableCost is about what the engine holds on the Go heap for each of its
	// tables, with the garbage that so much lets pile up.
	tableCost = 2 << 10
	// minTurnover keeps a small store from trimming the heaps at every call.
	minTurnover = 32 << 20
)

// A budget keeps an engine within the memory that it was given.
//
// Three fifths are the engine's cache, which also pays for the write buffers and
// for the descriptions of the tables. The rest is for what the engine does not
// count: the gaps between cached blocks, and the tables being written.
type budget struct {
	total int64
	cache *pebble.Cache
	heaps *malloc.Trimmer // nil if malloc is left alone

	refund func() // ends the charge for the tables
}

func newBudget(o options) *budget {
	b := &budget{total: o.Memory, cache: pebble.NewCache(o.Memory / 5 * 3), refund: func() {}}
	if !o.NoTuning {
		b.heaps = malloc.NewTrimmer(max(o.Memory, minTurnover))
	}
	return b
}

// share returns a budget for another engine, with the same cache.
func (b *budget) share() *budget {
	return &budget{total: b.total, cache: b.cache, heaps: b.heaps, refund: func() {}}
}

// buffer returns the size of a write buffer. Two are in use, and at times three.
func (b *budget) buffer() int64 { return min(b.total/8, 1<<30) }

// tableSize returns the size of the tables in a level, counted from the highest
// in use. Larger ones are fewer, but a table's index and filter are built in memory.
func (b *budget) tableSize(level int) int64 { return b.buffer() << min(level, 2) }

// chargeTables shrinks the cache as the store grows, but always leaves room for
// some blocks. It is for one goroutine at a time.
func (b *budget) chargeTables(m *pebble.Metrics) {
	b.refund()
	b.refund = b.cache.Reserve(int(min(tablesCost(m), b.total/5)))
}

func tablesCost(m *pebble.Metrics) int64 { return m.Total().TablesCount * tableCost }

// noteReads is told of rows that were looked up, each of which may have replaced a block.
func (b *budget) noteReads(rows, width int) {
	if b.heaps != nil {
		b.heaps.Note(rows * max(width, blockSize))
	}
}
