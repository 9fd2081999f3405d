package cache

import (
	"errors"
	"fmt"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// maxWays is the most lines in a set.
const maxWays = 32

// Config describes a cache.
type Config struct {
	_ [0]func() // leaves room for fields that cannot be compared

	Lines  int  // the most rows to hold; rounded down to sets of equal size
	Stride int  // four-byte words in a row, a multiple of 4
	Hash   Hash // from NewHash
	Pinned bool // keep the rows in pinned host memory
	Tagged bool // requests have tags, and rows are the same only if their keys and tags are

	// Memory, if not empty, has room for the rows, and is used in place of a buffer of the cache's
	// own. The caller frees it.
	Memory acc.Buffer[float32]
}

// Counters are a cache's totals since it was made.
type Counters struct {
	Hits, Misses int64 // keys looked up for reading
	Conflicts    int64 // keys that found no line to claim
	Spared       int64 // those conflicts that an earlier round's hold on a line caused
	Evictions    int64 // rows that lost their line
	WriteBacks   int64 // those evictions whose row was modified
	Occupied     int64 // lines that hold a row now
}

// A Cache holds rows by key, and replaces the least recently used of a set.
type Cache struct {
	dir  directoryBuffers
	rows Rows
	own  acc.Buffer[float32] // the rows, unless they are the caller's
}

// directory says what each line holds. Set s is the lines from s*ways on.
type directory struct {
	keys     []int64  // -1 in an empty line
	tags     []int32  // empty unless the cache is tagged
	stamps   []uint32 // the round of the last use; only differences count, so it may wrap
	modified []bool
	counters []Counters // one
	hash     Hash
	sets     int
	ways     int
	round    uint32
	hold     uint32 // lines used in this many rounds, the current one included, are kept
}

// New returns an empty cache for use on s.
func New(s stream.Stream, cfg Config) (*Cache, error) {
	if cfg.Lines < 1 || cfg.Lines > math.MaxInt32 {
		return nil, badArgument("%d lines, but there must be 1 to %d", cfg.Lines, math.MaxInt32)
	}
	if cfg.Stride < quad || cfg.Stride%quad != 0 || cfg.Stride > math.MaxInt32 {
		return nil, badArgument("stride %d is not a positive multiple of %d below 2^31", cfg.Stride, quad)
	}
	if cfg.Hash == (Hash{}) {
		return nil, badArgument("the configuration needs a Hash from NewHash")
	}
	if n := cfg.Memory.Len(); n > 0 && n < cfg.Lines*cfg.Stride {
		return nil, badArgument("memory of %d words, but %d lines need %d each", n, cfg.Lines, cfg.Stride)
	}
	sets := (cfg.Lines + maxWays - 1) / maxWays
	c := &Cache{
		dir:  directoryBuffers{hash: cfg.Hash, sets: sets, ways: cfg.Lines / sets, hold: 1},
		rows: Rows{Stride: cfg.Stride},
	}
	allocRows := acc.Alloc[float32]
	if cfg.Pinned {
		allocRows = acc.AllocPinned[float32]
	}
	a, n := acc.Of(s), c.Lines()
	var errs [6]error
	if cfg.Memory.Len() > 0 {
		c.rows.Lines = cfg.Memory.Slice(0, n*cfg.Stride)
	} else {
		c.own, errs[0] = allocRows(a, n*cfg.Stride)
		c.rows.Lines = c.own
	}
	if errs[0] == nil && cfg.Tagged {
		c.dir.tags, errs[5] = acc.Alloc[int32](a, n)
	}
	if errs[0] == nil {
		c.dir.keys, errs[1] = acc.Alloc[int64](a, n)
		c.dir.stamps, errs[2] = acc.Alloc[uint32](a, n)
		c.dir.modified, errs[3] = acc.Alloc[bool](a, n)
		c.dir.counters, errs[4] = acc.Alloc[Counters](a, 1)
	}
	if err := errors.Join(errs[:]...); err != nil {
		c.Free()
		return nil, fmt.Errorf("cache: %d lines of %d bytes: %w", n, 4*cfg.Stride, err)
	}
	c.Clear(s)
	return c, nil
}

func badArgument(format string, args ...any) error {
	return fmt.Errorf("cache: %w: %s", acc.ErrArgument, fmt.Sprintf(format, args...))
}

// Lines returns the number of rows that the cache can hold.
func (c *Cache) Lines() int { return c.dir.sets * c.dir.ways }

// Rows returns the cache's rows, by line.
func (c *Cache) Rows() Rows { return c.rows }

// Counters returns a buffer of one element that the cache's kernels keep up to date.
func (c *Cache) Counters() acc.Buffer[Counters] { return c.dir.counters }

// Advance begins a round, in which the lines that the last held rounds used are kept too.
func (c *Cache) Advance(held int) {
	c.dir.round++
	c.dir.hold = uint32(max(held, 0)) + 1
}

// Clear empties the cache, modified rows included.
func (c *Cache) Clear(s stream.Stream) { launchClearLines(s, acc.Over(c.Lines()), c.dir) }

// Free releases the cache's memory once the work queued on it is done.
func (c *Cache) Free() {
	c.own.Free()
	c.dir.tags.Free()
	c.dir.keys.Free()
	c.dir.stamps.Free()
	c.dir.modified.Free()
	c.dir.counters.Free()
}
