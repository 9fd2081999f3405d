package store

import (
	"context"
	"fmt"
	"math"
)

// copyBytes is about how much Copy holds before it writes.
const copyBytes = 4 << 20

// Copy gives dst, which must be new, the rows and metadata of src in one commit.
// It moves a model between kinds of store, and makes a checkpoint of a store
// that has no cheaper way. Give it a [Database.Snapshot], or a store that has just
// been opened or committed, since rows that were set after that would be copied too.
//
// If dst is no [Database], a row that it has no key for is an [ErrArgument].
func Copy(ctx context.Context, dst, src Store) error {
	metadata := src.Metadata()
	if metadata == nil {
		return fmt.Errorf("%w: the store to copy has no commit", ErrArgument)
	}
	if dst.Metadata() != nil {
		return fmt.Errorf("%w: the store to copy into has a commit already", ErrArgument)
	}
	var keys []Key
	var rows []byte
	err := scanAll(ctx, src, func(key Key, row []byte) error {
		if len(keys) > 0 && (len(rows) >= copyBytes || len(rows) != len(keys)*len(row) || isPlain(key) != isPlain(keys[0])) {
			if err := setRows(ctx, dst, keys, rows); err != nil {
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
	if err := setRows(ctx, dst, keys, rows); err != nil {
		return err
	}
	return dst.Commit(ctx, metadata)
}

// isPlain reports whether the methods of Store can name a row. Copy then uses those, since a type
// that embeds a Database may have a Set and a Scan of its own.
func isPlain(key Key) bool { return key.Table == 0 && key.ID >= 0 }

func scanAll(ctx context.Context, src Store, visit func(key Key, row []byte) error) error {
	db, ok := src.(Database)
	first, last := AllKeys()
	if ok {
		if err := db.ScanRows(ctx, first, Key{ID: -1}, visit); err != nil {
			return err
		}
	}
	err := src.Scan(ctx, 0, math.MaxInt64, func(id int64, row []byte) error { return visit(Key{ID: id}, row) })
	if err != nil || !ok {
		return err
	}
	return db.ScanRows(ctx, Key{Table: 1, ID: math.MinInt64}, last, visit)
}

// setRows takes keys that are all plain, or none.
func setRows(ctx context.Context, dst Store, keys []Key, rows []byte) error {
	if len(keys) > 0 && !isPlain(keys[0]) {
		if db, ok := dst.(Database); ok {
			return db.SetRows(ctx, keys, rows)
		}
		return fmt.Errorf("%w: a %T cannot hold row %v, since it is no store.Database", ErrArgument, dst, keys[0])
	}
	ids := make([]int64, len(keys))
	for i, key := range keys {
		ids[i] = key.ID
	}
	return dst.Set(ctx, ids, rows)
}
