package backing

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/suri/suri/embedding/store"
)

// A Store reads and writes rows of words. It is safe for concurrent use.
//
// A flat Store has only table 0, and reads and writes it by the methods of [store.Store]. Any other
// Store needs a [store.Database].
type Store struct {
	store store.Store
	flat  bool
	words int // that each row is padded to, or 0
}

// Flat returns a flat Store whose rows take so many words, or with 0 each its own length.
func Flat(st store.Store, words int) Store { return Store{st, true, words} }

// Packed returns a Store of any keys, in which each row takes its own length.
func Packed(db store.Database) Store { return Store{store: db} }

// Get fills the rows that the store has, and sets found. The others become unspecified.
func (s Store) Get(ctx context.Context, keys []store.Key, rows []float32, found []bool) (err error) {
	switch {
	case len(keys) == 0:
	case !s.flat:
		err = s.store.(store.Database).GetRows(ctx, keys, Bytes(rows), found)
	case len(rows) >= len(keys)*s.words:
		err = s.store.Get(ctx, ids(keys), Bytes(rows), found)
	default:
		padded := make([]float32, len(keys)*s.words)
		err = s.store.Get(ctx, ids(keys), Bytes(padded), found)
		restride(rows, padded, len(keys))
	}
	if err != nil {
		return fmt.Errorf("embedding: reading %d rows: %w", len(keys), err)
	}
	return nil
}

// Set stores rows.
func (s Store) Set(ctx context.Context, keys []store.Key, rows []float32) (err error) {
	switch {
	case len(keys) == 0:
	case !s.flat:
		err = s.store.(store.Database).SetRows(ctx, keys, Bytes(rows))
	case len(rows) >= len(keys)*s.words:
		err = s.store.Set(ctx, ids(keys), Bytes(rows))
	default:
		padded := make([]float32, len(keys)*s.words)
		restride(padded, rows, len(keys))
		err = s.store.Set(ctx, ids(keys), Bytes(padded))
	}
	if err != nil {
		return fmt.Errorf("embedding: writing %d rows: %w", len(keys), err)
	}
	return nil
}

// Delete removes rows. The store must be a [store.Database].
func (s Store) Delete(ctx context.Context, keys []store.Key) error {
	if len(keys) == 0 {
		return nil
	}
	if err := s.store.(store.Database).DeleteRows(ctx, keys); err != nil {
		return fmt.Errorf("embedding: deleting %d rows: %w", len(keys), err)
	}
	return nil
}

// Scan visits the rows from first to last, which have so many words, in order. It returns visit's
// first error as it is. The row is valid only during the call, and visit must not call the store.
func (s Store) Scan(ctx context.Context, first, last store.Key, words int, visit func(key store.Key, row []float32) error) error {
	row := make([]float32, max(words, s.words))
	var err, visited error
	each := func(key store.Key, stored []byte) error {
		if err := store.CopyRow(Bytes(row), key.ID, stored); err != nil {
			return err
		}
		visited = visit(key, row[:words])
		return visited
	}
	if !s.flat {
		err = s.store.(store.Database).ScanRows(ctx, first, last, each)
	} else {
		err = s.store.Scan(ctx, first.ID, last.ID, func(id int64, stored []byte) error { return each(store.Key{ID: id}, stored) })
	}
	if err != nil && visited == nil {
		return fmt.Errorf("embedding: reading rows: %w", err)
	}
	return visited
}

func ids(keys []store.Key) []int64 {
	out := make([]int64, len(keys))
	for i, key := range keys {
		out[i] = key.ID
	}
	return out
}

// restride copies as much as fits of each of n rows.
func restride(dst, src []float32, n int) {
	to, from := len(dst)/n, len(src)/n
	for i := range n {
		copy(dst[i*to:(i+1)*to], src[i*from:(i+1)*from])
	}
}

// Bytes returns the memory of words, which is how a store takes rows.
func Bytes(words []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}
