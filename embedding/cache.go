package embedding

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// CacheConfig describes a [Cache].
type CacheConfig struct {
	_ [0]func() // leaves room for fields that cannot be compared

	Rows  int         // the size of the cache; with 0, every call goes to the store
	Width int         // elements in a row, a multiple of 4
	Store store.Store // the caller commits it after a Flush, and closes it after the cache
}

// A Cache is L2 without tables: rows in pinned host memory, in front of a store. Rows are moved
// bit for bit, and one that was never set reads as zeros. A get sees every set that was called
// before it. It is safe for concurrent use.
//
// A bad argument fails only the caller's stream. A failure of the store, or of earlier work on a
// stream that the cache is used on, fails the cache.
type Cache struct {
	mu      sync.Mutex // never held across a wait
	closing sync.Once
	cfg     CacheConfig
	a       acc.Accelerator
	tiers   *tier.Standalone // nil once closed
	queue   *backing.Queue
}

// OpenCache returns an empty cache whose kernels run on a.
func OpenCache(a acc.Accelerator, cfg CacheConfig) (*Cache, error) {
	switch {
	case a == nil || cfg.Store == nil:
		return nil, invalid("a cache needs an accelerator and a Store")
	case cfg.Width < 4 || cfg.Width%4 != 0 || cfg.Width > maxWidth:
		return nil, invalid("width %d, but it must be a multiple of 4 from 4 to %d", cfg.Width, maxWidth)
	case cfg.Rows < 0:
		return nil, invalid("a cache of %d rows, but that may not be negative", cfg.Rows)
	}
	c := &Cache{cfg: cfg, a: a, queue: backing.NewQueue(backing.Flat(cfg.Store, cfg.Width), 0)}
	var err error
	c.tiers, err = tier.NewStandalone(tier.Config{
		Accelerator: a, Name: "cache ", Rows: tier.AnyKey, Classes: []tier.Class{{Stride: cfg.Width, L2: cfg.Rows}},
		Backing: tier.Backing{
			Queue: c.queue, KeyStep: 1,
			Name: func(key int64, _ int32) store.Key { return store.Key{ID: key} },
			Init: func(_ store.Key, row []float32) { clear(row) },
		},
	})
	if err != nil {
		return nil, fmt.Errorf("embedding: opening a cache: %w", err)
	}
	return c, nil
}

// GetOn copies the row of keys[i] to row i of rows, in the order of s. Negative keys are skipped,
// and so are positions from count[0] on, unless count is empty. Errors fail s.
func (c *Cache) GetOn(s stream.Stream, keys acc.Buffer[int64], rows acc.Buffer[float32], count acc.Buffer[int32]) {
	s.Fail(c.use(s, keys, rows, count, func() { c.tiers.Get(s, keys, rows, count) }))
}

// SetOn is the reverse of GetOn. If a key repeats, its last row wins. Later work on s waits only
// until the rows have been copied, not for the store.
func (c *Cache) SetOn(s stream.Stream, keys acc.Buffer[int64], rows acc.Buffer[float32], count acc.Buffer[int32]) {
	s.Fail(c.use(s, keys, rows, count, func() { c.tiers.Set(s, keys, rows, count) }))
}

// use calls enqueue under the lock, if the arguments are sound.
func (c *Cache) use(s stream.Stream, keys acc.Buffer[int64], rows acc.Buffer[float32], count acc.Buffer[int32], enqueue func()) error {
	if err := cmp.Or(usable(c.a, "keys", keys), usable(c.a, "rows", rows), usable(c.a, "count", count)); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.tiers == nil:
		return ErrClosed
	case acc.Of(s) != c.a:
		return invalid("the stream is not of the accelerator that the cache was opened on")
	case rows.Len() != keys.Len()*c.cfg.Width:
		return invalid("rows has %d elements, but %d keys need %d each", rows.Len(), keys.Len(), c.cfg.Width)
	case s.Err() == nil && keys.Len() > 0:
		enqueue()
	}
	return nil
}

// Get is GetOn for slices, and waits.
func (c *Cache) Get(ctx context.Context, keys []int64, rows []float32) error {
	result, err := c.block(ctx, keys, rows, c.GetOn, true)
	copy(rows, result)
	return err
}

// Set is SetOn for slices. It waits until the rows have been copied; if ctx ends meanwhile, they may
// still be set. A failure of the store to write them comes from a later call, Flush and Close included.
func (c *Cache) Set(ctx context.Context, keys []int64, rows []float32) error {
	_, err := c.block(ctx, keys, rows, c.SetOn, false)
	return err
}

type streamCall func(s stream.Stream, keys acc.Buffer[int64], rows acc.Buffer[float32], count acc.Buffer[int32])

// block makes a call on a stream of its own, and returns the rows afterwards if they are wanted.
// It works on copies, since the call goes on if ctx ends.
func (c *Cache) block(ctx context.Context, keys []int64, rows []float32, call streamCall, wanted bool) ([]float32, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s, err := c.a.NewStream()
	if err != nil {
		return nil, err
	}
	keys, rows = slices.Clone(keys), slices.Clone(rows)
	deviceKeys, deviceRows := acc.AllocOn[int64](s, len(keys)), acc.AllocOn[float32](s, len(rows))
	acc.Upload(s, deviceKeys, keys)
	acc.Upload(s, deviceRows, rows)
	call(s, deviceKeys, deviceRows, acc.Buffer[int32]{})
	if wanted {
		acc.Download(s, rows, deviceRows)
	}
	deviceKeys.Free()
	deviceRows.Free()
	done := s.Record()
	if err := done.Wait(ctx); err != nil {
		event.AfterFunc(done, func(error) { _ = s.Close() })
		return nil, err
	}
	return rows, s.Close()
}

// Flush waits for the calls so far, and writes every modified row to the store. The rows stay cached.
func (c *Cache) Flush(ctx context.Context) error {
	c.mu.Lock()
	if c.tiers == nil {
		c.mu.Unlock()
		return ErrClosed
	}
	j := newJob(ctx)
	j.hold(c.tiers)
	c.mu.Unlock()
	return j.run(func() error { return j.do(j.flush) })
}

// Stats returns the counters of L2 and the store as they are after the calls so far.
func (c *Cache) Stats(ctx context.Context) (Stats, error) {
	c.mu.Lock()
	if c.tiers == nil {
		c.mu.Unlock()
		return Stats{}, ErrClosed
	}
	total := new(tier.Totals)
	counted := c.tiers.Stats(total)
	c.mu.Unlock()
	if err := counted.Wait(ctx); err != nil {
		return Stats{}, err
	}
	stats := Stats{Store: storeStats(c.cfg.Store, c.queue)}
	stats.add(total)
	return stats, nil
}

// Close waits for the calls so far and releases the cache. It does not flush. It returns the error
// that has failed the cache, if any. Closing again does nothing.
func (c *Cache) Close() (err error) {
	c.closing.Do(func() {
		c.mu.Lock()
		tiers := c.tiers
		c.tiers = nil
		c.mu.Unlock()
		err = event.All(context.Background(), tiers.Idle()...)
		tiers.Close()
	})
	return err
}
