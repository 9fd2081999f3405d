package embedding

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/hot"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/stream"
)

// ReaderConfig describes a [Reader]. The model's settings come from the store.
type ReaderConfig struct {
	_ [0]func() // leaves room for fields that cannot be compared

	// Store has the commits to serve. A [store.Database] may be one that a trainer is writing, in
	// this process or another. Nothing may write any other. The caller closes it, after the reader.
	Store store.Store

	// CacheRows is the size of the cache in ordinary host memory, over all tables. A row there takes
	// four bytes for each weight, and 64 more. With 0, every lookup goes to the store.
	CacheRows int
}

// A Reader serves lookups from one commit of some tables, and can move to a newer one. Any number of
// goroutines and streams use it at once. A lookup runs on its caller's goroutine, takes no lock unless
// it goes to the store, and fails alone.
//
// Its answers are those of [Tables.Lookup] with one shard, bit for bit, and each is of one commit.
type Reader struct {
	current  atomic.Pointer[edition] // nil once closed
	moving   chan struct{}           // has a token while the reader changes editions
	editions sync.WaitGroup          // that still hold their store

	lookups  sync.Pool
	counters [64]readerCounters // lookups take turns at them, so that the cores seldom share one
	turn     atomic.Uint32
}

type readerCounters struct {
	lookups, hits, misses atomic.Int64
	_                     [104]byte // two lines of the CPU's cache, which it fetches in pairs
}

// ReaderStats are totals since [OpenReader].
type ReaderStats struct {
	_ [0]func() // leaves room for fields that cannot be compared

	Requests     int64 // that succeeded
	Hits, Misses int64 // of their ids, in the cache
}

// OpenReader returns a reader of the newest commit in the store.
func OpenReader(ctx context.Context, cfg ReaderConfig) (*Reader, error) {
	if cfg.CacheRows < 0 || cfg.CacheRows > math.MaxInt32 {
		return nil, invalid("a cache of %d rows, but it must have 0 to %d", cfg.CacheRows, math.MaxInt32)
	}
	r := &Reader{moving: make(chan struct{}, 1)}
	r.lookups.New = func() any { return &lookup{counters: &r.counters[r.turn.Add(1)%uint32(len(r.counters))]} }
	e, err := r.newEdition(ctx, cfg.Store)
	if err != nil {
		return nil, err
	}
	e.cache = hot.New(cfg.CacheRows)
	r.current.Store(e)
	return r, nil
}

// Current returns the commit that is being served, or nil after Close. Like all that a Reader returns,
// it is shared, and must not be changed.
func (r *Reader) Current() *Commit {
	if e := r.current.Load(); e != nil {
		return e.commit
	}
	return nil
}

// Lookup writes the output of a request to out, and returns the commit that it is of. [Batch] gives
// its shape. A bad id or offset is an [ErrBounds], whatever the Bounds of the commit. After an error,
// out is as it was.
func (r *Reader) Lookup(ctx context.Context, out []float32, req Request) (*Commit, error) {
	l := r.lookups.Get().(*lookup)
	defer r.lookups.Put(l)
	return r.onCurrent(ctx, func(e *edition) error { return l.run(ctx, e, out, req) })
}

// LookupOn is Lookup for buffers, in the order of s, which may be of any accelerator. The ids go to
// the host, and the output comes back. It sets *used, unless that is nil. Errors fail s alone.
func (r *Reader) LookupOn(s stream.Stream, out acc.Buffer[float32], b Batch, used **Commit) {
	req := Request{IDs: download(s, b.IDs), Offsets: download(s, b.Offsets), Weights: download(s, b.Weights)}
	req.Sizes = slices.Clone(b.Sizes)
	result := make([]float32, out.Len())
	s.HostFunc(func(ctx context.Context) error {
		commit, err := r.Lookup(ctx, result, req)
		if used != nil {
			*used = commit
		}
		return err
	})
	acc.Upload(s, out, result)
}

// download returns a slice that holds b after the work on s so far.
func download[T any](s stream.Stream, b acc.Buffer[T]) []T {
	host := make([]T, b.Len())
	acc.Download(s, host, b)
	return host
}

// ExportNPZ is [Tables.ExportNPZ] for the commit that is being served, and returns that. Lookups and
// training go on meanwhile.
func (r *Reader) ExportNPZ(ctx context.Context, w io.Writer, table int, since int64) (*Commit, error) {
	for {
		e := r.current.Load()
		if e == nil {
			return nil, ErrClosed
		}
		if e.acquire() {
			return e.export(ctx, w, table, since)
		}
	}
}

// onCurrent calls use with the current edition, and again if that loses its store meanwhile. A
// snapshot may refuse every read after one has failed, so a new one gets a second try.
func (r *Reader) onCurrent(ctx context.Context, use func(*edition) error) (*Commit, error) {
	for renewed := false; ; {
		e := r.current.Load()
		if e == nil {
			return nil, ErrClosed
		}
		err := use(e)
		if err == nil {
			return e.commit, nil
		}
		_, snapshot := e.source.(store.Database)
		faulty := snapshot && (errors.Is(err, store.ErrIO) || errors.Is(err, store.ErrCorrupt))
		if faulty && renewed || !faulty && !errors.Is(err, store.ErrExpired) && r.current.Load() == e {
			return nil, err
		}
		if renewed = renewed || faulty; r.current.Load() == e {
			if err := r.renew(ctx, e); err != nil {
				return nil, err
			}
		}
	}
}

// renew replaces e, if it is still current, by an edition with a new snapshot.
func (r *Reader) renew(ctx context.Context, e *edition) error {
	_, err := r.move(ctx, func(old *edition) (*edition, error) {
		if old != e {
			return old, nil
		}
		newer, err := r.newEdition(ctx, e.source)
		if err != nil {
			return nil, err
		}
		if newer.cache = e.cache; !bytes.Equal(newer.metadata, e.metadata) {
			newer.cache = hot.New(e.cache.Size()) // cold, as a lookup is waiting
		}
		return newer, nil
	})
	return err
}

// Refresh moves to the store's newest commit, if that is another, and returns it. Lookups go on
// from the old one until the rows of the cache have been read from the new, so for that time there
// are two caches. After an error the reader stays where it was.
//
// A reader also moves by itself, if its commit has expired or a read of it has failed.
func (r *Reader) Refresh(ctx context.Context) (*Commit, error) {
	return r.move(ctx, func(old *edition) (*edition, error) {
		e, err := r.newEdition(ctx, old.source)
		if err != nil {
			return nil, err
		}
		if bytes.Equal(e.metadata, old.metadata) {
			e.release()
			return old, nil
		}
		return e.warm(ctx, old.cache)
	})
}

// Switch is Refresh for another store, such as a newer checkpoint. Once it has succeeded, the old
// store may be closed, which fails no lookup.
func (r *Reader) Switch(ctx context.Context, st store.Store) (*Commit, error) {
	return r.move(ctx, func(old *edition) (*edition, error) {
		e, err := r.newEdition(ctx, st)
		if err != nil {
			return nil, err
		}
		return e.warm(ctx, old.cache)
	})
}

// move replaces the current edition by the one that next returns, which may be the same.
func (r *Reader) move(ctx context.Context, next func(old *edition) (*edition, error)) (*Commit, error) {
	select {
	case r.moving <- struct{}{}:
		defer func() { <-r.moving }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	old := r.current.Load()
	if old == nil {
		return nil, ErrClosed
	}
	e, err := next(old)
	if err != nil {
		return nil, err
	}
	if e != old {
		r.current.Store(e)
		old.release()
	}
	return e.commit, nil
}

// Stats returns the counters as they are now.
func (r *Reader) Stats() (total ReaderStats) {
	for i := range r.counters {
		c := &r.counters[i]
		total.Requests, total.Hits, total.Misses = total.Requests+c.lookups.Load(), total.Hits+c.hits.Load(), total.Misses+c.misses.Load()
	}
	return total
}

// Close waits for the calls that are using the store, and releases the reader. Closing again does nothing.
func (r *Reader) Close() error {
	r.moving <- struct{}{}
	if e := r.current.Swap(nil); e != nil {
		e.release()
	}
	<-r.moving
	r.editions.Wait()
	return nil
}
