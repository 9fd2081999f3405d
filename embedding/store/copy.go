package store

import (
	"context"
	"fmt"
	"math"
)

// copyBytes is about how much Copy passes to one Set.
const copyBytes = 4 << 20

// Copy gives dst, which must be new, the rows and metadata of src in one commit.
// It moves a model between kinds of store, and makes a checkpoint of a store
// that has no cheaper way. Call it when src has just been opened or committed,
// since rows that were set after that would be copied too.
func Copy(ctx context.Context, dst, src Store) error {
	metadata := src.Metadata()
	if metadata == nil {
		return fmt.Errorf("%w: the store to copy has no commit", ErrArgument)
	}
	if dst.Metadata() != nil {
		return fmt.Errorf("%w: the store to copy into has a commit already", ErrArgument)
	}
	var keys []int64
	var rows []byte
	err := src.Scan(ctx, 0, math.MaxInt64, func(key int64, row []byte) error {
		if len(rows) >= copyBytes || len(rows) != len(keys)*len(row) {
			if err := dst.Set(ctx, keys, rows); err != nil {
				return err
			}
			keys, rows = keys[:0], rows[:0]
		}
		keys, rows = append(keys, key), append(rows, row...)
		return nil
	})
	if err != nil {
		return err
	}
	if err := dst.Set(ctx, keys, rows); err != nil {
		return err
	}
	return dst.Commit(ctx, metadata)
}
