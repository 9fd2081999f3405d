package pebble

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/embedding/store"
)

const (
	keySize = 8 // big-endian, so that the engine's order is numeric order
	// readRun is how many keys one goroutine reads at a time.
	readRun = 256
	// writeRun is about how many bytes go into one batch of the engine, which
	// keeps the memory of one for each processor.
	writeRun = 120 << 10
)

// entry is a key and its position in the caller's batch.
type entry struct {
	key      int64
	position int
}

// sorted returns the non-negative keys in order, equal keys by position. In key
// order, reads share blocks and writes share their search of the write buffer.
func sorted(keys []int64) []entry {
	entries := make([]entry, 0, len(keys))
	for i, key := range keys {
		if key >= 0 {
			entries = append(entries, entry{key, i})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return a.position - b.position
	})
	return entries
}

func appendKey(dst []byte, key int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(key))
}

// Get implements [store.Store]. It reads a large batch in parallel.
func (s *Store) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	width, err := store.CheckGet(keys, rows, found)
	if err != nil {
		return err
	}
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	clear(found)
	entries := sorted(keys)
	defer s.engine.budget.noteReads(len(entries), width)
	if len(entries) <= readRun {
		return s.read(entries, rows, width, found)
	}
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for run := range slices.Chunk(entries, readRun) {
		readers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return s.read(run, rows, width, found)
		})
	}
	return readers.Wait()
}

func (s *Store) read(entries []entry, rows []byte, width int, found []bool) error {
	key := make([]byte, 0, keySize)
	for _, e := range entries {
		row, held, err := s.engine.db.Get(appendKey(key, e.key))
		if errors.Is(err, pebble.ErrNotFound) {
			continue
		}
		if err != nil {
			return s.engine.fail(err)
		}
		mismatch := store.CopyRow(rows[e.position*width:][:width], e.key, row)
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
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.readyToWrite(ctx); err != nil {
		return err
	}
	for run := range slices.Chunk(sorted(keys), max(1, writeRun/(keySize+width))) {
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
	key := make([]byte, 0, keySize)
	for _, e := range entries {
		if err := batch.Set(appendKey(key, e.key), rows[e.position*width:][:width], nil); err != nil {
			return errors.Join(err, batch.Close())
		}
	}
	return errors.Join(batch.Commit(pebble.NoSync), batch.Close())
}

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) (err error) {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	if first = max(first, 0); first > last {
		return nil
	}
	rows, err := s.engine.db.NewIter(&pebble.IterOptions{
		LowerBound: appendKey(nil, first),
		UpperBound: append(appendKey(nil, last), 0), // the first key after last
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
		if err := visit(int64(binary.BigEndian.Uint64(rows.Key())), row); err != nil {
			return err
		}
	}
	return nil
}
