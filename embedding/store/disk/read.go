package disk

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/index"
	"github.com/suri/suri/embedding/store/disk/internal/records"
	"github.com/suri/suri/internal/runtime/parallel"
)

const (
	// A goroutine reads this many keys at a time: enough to be worth waking it for, and to fill
	// the disk's queue.
	minReadRun, maxReadRun = 128, 1024
	// Scan reads about this much at a time: little at first, in case it is stopped.
	minScanBytes, maxScanBytes = 4 << 10, 2 << 20
)

// A batch is the keys of a call, in either form.
type batch struct {
	ids  []int64 // of table 0; the negative ones are to be skipped
	keys []store.Key
}

func (b batch) len() int { return len(b.ids) + len(b.keys) }

func (b batch) at(i int) (key store.Key, ok bool) {
	if b.keys != nil {
		return b.keys[i], true
	}
	return store.Key{ID: b.ids[i]}, b.ids[i] >= 0
}

func (b batch) slice(first, end int) batch {
	if b.keys != nil {
		return batch{keys: b.keys[first:end]}
	}
	return batch{ids: b.ids[first:end]}
}

// Get implements [store.Store]. It reads a large batch in parallel.
func (s *Store) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	width, err := store.CheckGet(keys, rows, found)
	if err != nil {
		return err
	}
	return s.get(ctx, batch{ids: keys}, rows, width, found)
}

// GetRows implements [store.Database].
func (s *Store) GetRows(ctx context.Context, keys []store.Key, rows []byte, found []bool) error {
	width, err := store.CheckGetRows(keys, rows, found)
	if err != nil {
		return err
	}
	return s.get(ctx, batch{keys: keys}, rows, width, found)
}

func (s *Store) get(ctx context.Context, b batch, rows []byte, width int, found []bool) error {
	return s.call(ctx, func() error {
		clear(found)
		workers := runtime.GOMAXPROCS(0)
		run := min(max((b.len()+workers-1)/workers, minReadRun), maxReadRun)
		return parallel.Runs(b.len(), run, workers, func(first, end int) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return s.fail(s.getRun(b.slice(first, end), rows[first*width:], width, found[first:]))
		})
	})
}

// A lookup is the state of a run of keys. Each has its row's address, or the leaf that may give
// that, or neither.
type lookup struct {
	keys         [maxReadRun]store.Key
	leaves, rows [maxReadRun]records.Address
	inTree       [maxReadRun]bool
}

var lookups = sync.Pool{New: func() any { return new(lookup) }}

// getRun takes all its keys through each stage together, so that their waits overlap, be they for
// memory or for the disk.
func (s *Store) getRun(b batch, rows []byte, width int, found []bool) error {
	l, n := lookups.Get().(*lookup), b.len()
	defer lookups.Put(l)
	clear(l.leaves[:n])
	clear(l.rows[:n])
	for i := range n {
		l.keys[i], l.inTree[i] = b.at(i)
	}
	var tree index.Tree
	var layout *records.Layout
	if s.writer != nil {
		tree, layout = s.writer.findChanges(l.keys[:n], l.inTree[:n], l.rows[:n])
		defer layout.Release()
	} else {
		tree, layout = s.fixed.tree, s.fixed.layout
	}
	tree.Leaves(l.keys[:n], l.inTree[:n], l.leaves[:n])
	if err := index.Find(layout, l.keys[:n], l.leaves[:n], l.rows[:n]); err != nil {
		return err
	}
	return layout.Read(l.rows[:n], func(i int, row []byte) error {
		if len(row) != width {
			return fmt.Errorf("%w: row %v has %d bytes, but %d were asked for", store.ErrMismatch, l.keys[i], len(row), width)
		}
		copy(rows[i*width:], row)
		found[i] = true
		return nil
	})
}

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) error {
	return s.ScanRows(ctx, store.Key{ID: max(first, 0)}, store.Key{ID: last}, func(key store.Key, row []byte) error {
		return visit(key.ID, row)
	})
}

// ScanRows implements [store.Database]. It sees the rows as they were when it began, and holds up
// no other call but Close.
func (s *Store) ScanRows(ctx context.Context, first, last store.Key, visit func(key store.Key, row []byte) error) error {
	return s.call(ctx, func() (err error) {
		sc := scanner{visit: visit}
		var tree index.Tree
		if s.writer == nil {
			tree, sc.layout = s.fixed.tree, s.fixed.layout.Hold()
		} else if tree, sc.layout, err = s.writer.present(ctx); err != nil {
			return s.fail(err)
		}
		defer sc.layout.Release()
		err = tree.Scan(sc.layout, first, last, func(entries []index.Entry) error { return sc.scan(ctx, entries) })
		if sc.stopped != nil {
			return sc.stopped
		}
		return s.fail(err)
	})
}

// A scanner reads the rows of entries, and gives its visitor copies.
type scanner struct {
	layout    *records.Layout
	visit     func(store.Key, []byte) error
	stopped   error // by visit
	limit     int
	addresses []records.Address
	rows      []byte
}

func (sc *scanner) scan(ctx context.Context, entries []index.Entry) error {
	for len(entries) > 0 {
		if err := sc.read(entries); err != nil {
			return err
		}
		rows := sc.rows
		for i, a := range sc.addresses {
			if err := ctx.Err(); err != nil {
				return err
			}
			width := sc.layout.Kind(a).Width
			if sc.stopped = sc.visit(entries[i].Key(), rows[:width:width]); sc.stopped != nil {
				return sc.stopped
			}
			rows = rows[width:]
		}
		entries = entries[len(sc.addresses):]
	}
	return nil
}

// read reads the rows of as many entries as is now worth while.
func (sc *scanner) read(entries []index.Entry) error {
	sc.limit = min(max(2*sc.limit, minScanBytes), maxScanBytes)
	sc.addresses, sc.rows = sc.addresses[:0], sc.rows[:0]
	for size := 0; size < sc.limit && len(sc.addresses) < len(entries); {
		a := entries[len(sc.addresses)].Address
		if a == 0 {
			return records.Damaged("row %v has no address", entries[len(sc.addresses)].Key())
		}
		sc.addresses, size = append(sc.addresses, a), size+sc.layout.Kind(a).Width
	}
	return sc.layout.Read(sc.addresses, func(_ int, row []byte) error {
		sc.rows = append(sc.rows, row...)
		return nil
	})
}
