package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
)

// A Key names a row of a [Database]. Every value is a valid key.
type Key struct {
	Table uint32
	ID    int64
}

// Compare orders keys by table, and then by id as a signed number.
func (k Key) Compare(other Key) int {
	if k.Table != other.Table {
		return cmp.Compare(k.Table, other.Table)
	}
	return cmp.Compare(k.ID, other.ID)
}

// String returns the id, and the table unless that is 0.
func (k Key) String() string {
	if k.Table == 0 {
		return fmt.Sprint(k.ID)
	}
	return fmt.Sprintf("%d of table %d", k.ID, k.Table)
}

// AllKeys returns the first and the last of all keys.
func AllKeys() (first, last Key) {
	return Key{0, math.MinInt64}, Key{math.MaxUint32, math.MaxInt64}
}

// A Database is a [Store] with any number of tables, whose rows can have any id
// and be deleted, and whose commits can be read while a writer goes on. Every
// store of this module is one.
//
// The rows that the methods of Store see are those of table 0 whose ids are not
// negative. A table needs no creating, and a batch may span several. All rows of
// a batch have one width, but the next batch may have another, and each row
// takes about its own size. Commit and Close treat a deletion as they do a Set.
type Database interface {
	Store

	// GetRows is Get for keys of any table. It skips none.
	GetRows(ctx context.Context, keys []Key, rows []byte, found []bool) error

	// SetRows is Set for keys of any table. It skips none.
	SetRows(ctx context.Context, keys []Key, rows []byte) error

	// DeleteRows removes those of the rows that exist. Their space comes back
	// some time after the next commit.
	DeleteRows(ctx context.Context, keys []Key) error

	// ScanRows is Scan for keys of any table, in the order of [Key.Compare].
	ScanRows(ctx context.Context, first, last Key, visit func(key Key, row []byte) error) error

	// Snapshot returns a read-only database of the newest commit, which no later
	// write or commit changes. On a snapshot, or a store opened for reading, the
	// newest commit may be later than its own: that is how a reader moves on.
	// Before the first commit, a snapshot is empty and has nil metadata.
	//
	// A snapshot keeps its commit's rows from being reclaimed, so close it. It
	// outlives the snapshot that it came from, but may fail with [ErrClosed] once
	// the store that was opened is closed. If the writer is another process, it
	// may lose its commit, and then fails with [ErrExpired]; Snapshot still works.
	Snapshot(ctx context.Context) (Database, error)
}
