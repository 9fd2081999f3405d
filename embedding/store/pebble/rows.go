package pebble

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/internal/runtime/parallel"
)

const (
	// readRun is how many keys one goroutine reads at a time.
	readRun = 256
	// writeRun is about how many bytes go into one batch of the engine, which
	// keeps the memory of one for each processor.
	writeRun = 120 << 10
)

// Get implements [store.Store]. It reads a large batch in parallel.
func (s *Store) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	width, err := store.CheckGet(keys, rows, found)
	if err != nil {
		return err
	}
	return s.get(ctx, entriesOfIDs(keys), rows, width, found)
}

// GetRows implements [store.Database].
func (s *Store) GetRows(ctx context.Context, keys []store.Key, rows []byte, found []bool) error {
	width, err := store.CheckGetRows(keys, rows, found)
	if err != nil {
		return err
	}
	return s.get(ctx, entriesOf(keys), rows, width, found)
}

func (s *Store) get(ctx context.Context, entries []entry, rows []byte, width int, found []bool) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	clear(found)
	defer s.engine.budget.noteReads(len(entries), width)
	return parallel.Runs(len(entries), readRun, runtime.GOMAXPROCS(0), func(first, end int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return s.read(entries[first:end], rows, width, found)
	})
}

func (s *Store) read(entries []entry, rows []byte, width int, found []bool) error {
	key := make([]byte, 0, longKey)
	for _, e := range entries {
		row, held, err := s.engine.db.Get(appendKey(key, e.key))
		if errors.Is(err, pebble.ErrNotFound) {
			continue
		}
		if err != nil {
			return s.engine.fail(err)
		}
		mismatch := store.CopyRow(rows[e.position*width:][:width], e.key.ID, row)
		if err := cmp.Or(s.engine.fail(held.Close()), mismatch); err != nil {
			return err
		}
		found[e.position] = true
	}
	return nil
}

// Set implements [store.Store].
func (s *Store) Set(ctx context.Context, keys []int64, rows []byte) error {
	width, err := store.CheckSet(keys, rows)
	if err != nil {
		return err
	}
	return s.set(ctx, entriesOfIDs(keys), rows, width)
}

// SetRows implements [store.Database].
func (s *Store) SetRows(ctx context.Context, keys []store.Key, rows []byte) error {
	width, err := store.CheckSetRows(keys, rows)
	if err != nil {
		return err
	}
	return s.set(ctx, entriesOf(keys), rows, width)
}

// DeleteRows implements [store.Database].
func (s *Store) DeleteRows(ctx context.Context, keys []store.Key) error {
	return s.set(ctx, entriesOf(keys), nil, 0)
}

// set writes rows, or deletes them if their width is 0.
func (s *Store) set(ctx context.Context, entries []entry, rows []byte, width int) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.readyToWrite(ctx); err != nil {
		return err
	}
	if width > 0 && slices.ContainsFunc(entries, func(e entry) bool { return !isShort(e.key) }) {
		s.longKeys.Store(true)
	}
	for run := range slices.Chunk(entries, max(1, writeRun/(longKey+width))) {
		if err := s.engine.admit(ctx); err != nil {
			return err
		}
		if err := s.write(run, rows, width); err != nil {
			return s.engine.fail(err)
		}
	}
	return nil
}

func (s *Store) write(entries []entry, rows []byte, width int) error {
	batch := s.engine.db.NewBatch()
	key := make([]byte, 0, longKey)
	for _, e := range entries {
		var err error
		if width == 0 {
			err = batch.Delete(appendKey(key, e.key), nil)
		} else {
			err = batch.Set(appendKey(key, e.key), rows[e.position*width:][:width], nil)
		}
		if err != nil {
			return errors.Join(err, batch.Close())
		}
	}
	return errors.Join(batch.Commit(pebble.NoSync), batch.Close())
}

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) error {
	return s.ScanRows(ctx, store.Key{ID: max(first, 0)}, store.Key{ID: last}, func(key store.Key, row []byte) error {
		return visit(key.ID, row)
	})
}

// ScanRows implements [store.Database].
func (s *Store) ScanRows(ctx context.Context, first, last store.Key, visit func(key store.Key, row []byte) error) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	for _, part := range spans(first, last) {
		if err := s.scan(ctx, part, visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) scan(ctx context.Context, keys span, visit func(key store.Key, row []byte) error) (err error) {
	rows, err := s.engine.db.NewIter(&pebble.IterOptions{
		LowerBound: appendKey(nil, keys.first),
		UpperBound: append(appendKey(nil, keys.last), 0), // the first key after last
	})
	if err != nil {
		return s.engine.fail(err)
	}
	defer func() { err = cmp.Or(s.engine.fail(rows.Close()), err) }()
	for rows.First(); rows.Valid(); rows.Next() {
		row, err := rows.ValueAndErr()
		if err != nil {
			return s.engine.fail(err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(parseKey(rows.Key()), row); err != nil {
			return err
		}
	}
	return nil
}
