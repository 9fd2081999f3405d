package joint

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/suri/suri/embedding/store"
)

// The undo log of table t is two more tables. Table replaced+t has the rows that have been changed or
// deleted, as they were, and table added+t a byte for each row that there was not.
const (
	added    = 1 << 29
	replaced = 1 << 30
)

const (
	chunkBytes = 4 << 20 // about the most that is read or written at once
	keyBytes   = 16

	journalKeys = 1 << 20
)

// A journal lists the keys that have changed since the last commit. It writes their undo log only
// when asked to, or when the list grows long, so that a row which changes often costs no more.
type journal struct {
	db   store.Database
	most int // keys

	mu    sync.Mutex
	width func(store.Key) int // the bytes of a committed row, or 0 if there can be none; nil for no journal
	keys  []store.Key
}

func (j *journal) note(ctx context.Context, n int, key func(i int) (store.Key, bool)) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.width == nil {
		return nil
	}
	for i := range n {
		if k, ok := key(i); ok {
			j.keys = append(j.keys, k)
		}
	}
	if len(j.keys) < j.most {
		return nil
	}
	if j.compact(); len(j.keys) < j.most/2 {
		return nil
	}
	return j.write(ctx)
}

func (j *journal) compact() {
	slices.SortFunc(j.keys, store.Key.Compare)
	j.keys = slices.Compact(j.keys)
}

// save completes the undo log, and goes on with the widths of the next commit.
func (j *journal) save(ctx context.Context, next func(store.Key) int) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.compact()
	err := j.write(ctx)
	j.width = next
	return err
}

// write logs the listed rows as the last commit has them. To log one again does no harm.
func (j *journal) write(ctx context.Context) error {
	if len(j.keys) == 0 {
		return nil
	}
	committed, err := j.db.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer committed.Close()
	for keys := j.keys; len(keys) > 0; {
		width, n := j.width(keys[0]), 1
		for n < len(keys) && n*(width+keyBytes) < chunkBytes && j.width(keys[n]) == width {
			n++
		}
		if err := logRows(ctx, j.db, committed, keys[:n], width); err != nil {
			return err
		}
		keys = keys[n:]
	}
	j.keys = j.keys[:0]
	return nil
}

func logRows(ctx context.Context, db, committed store.Database, keys []store.Key, width int) error {
	rows, found := make([]byte, len(keys)*width), make([]bool, len(keys))
	if width > 0 {
		if err := committed.GetRows(ctx, keys, rows, found); err != nil {
			return err
		}
	}
	var present, absent []store.Key
	for i, key := range keys {
		if found[i] {
			copy(rows[len(present)*width:], rows[i*width:][:width])
			present = append(present, shifted(key, replaced))
		} else {
			absent = append(absent, shifted(key, added))
		}
	}
	if err := db.SetRows(ctx, present, rows[:len(present)*width]); err != nil {
		return err
	}
	return db.SetRows(ctx, absent, make([]byte, len(absent)))
}

func shifted(key store.Key, by uint32) store.Key { return store.Key{Table: key.Table ^ by, ID: key.ID} }

func shiftedAll(keys []store.Key, by uint32) []store.Key {
	out := make([]store.Key, len(keys))
	for i, key := range keys {
		out[i] = shifted(key, by)
	}
	return out
}

// logOf returns the range of one half of the undo log.
func logOf(half uint32) (first, last store.Key) {
	return store.Key{Table: half, ID: math.MinInt64}, store.Key{Table: half + added - 1, ID: math.MaxInt64}
}

// forget deletes the undo log.
func forget(ctx context.Context, db store.Database) error {
	first, _ := logOf(added)
	_, last := logOf(replaced)
	return drain(ctx, db, first, last, nil)
}

// undo applies the undo log, and deletes it.
func undo(ctx context.Context, db store.Database) error {
	first, last := logOf(added)
	err := drain(ctx, db, first, last, func(keys []store.Key, _ []byte) error { return db.DeleteRows(ctx, shiftedAll(keys, added)) })
	if err != nil {
		return err
	}
	first, last = logOf(replaced)
	return drain(ctx, db, first, last, func(keys []store.Key, rows []byte) error { return db.SetRows(ctx, shiftedAll(keys, replaced), rows) })
}

var errChunkFull = errors.New("the chunk is full")

// drain deletes the rows from first to last. It first passes them to use, unless that is nil, in
// chunks of one width.
func drain(ctx context.Context, db store.Database, first, last store.Key, use func(keys []store.Key, rows []byte) error) error {
	var keys []store.Key
	var rows []byte
	collect := func(key store.Key, row []byte) error {
		if use == nil {
			row = nil
		}
		if len(rows)+len(keys)*keyBytes >= chunkBytes || len(rows) != len(keys)*len(row) {
			first = key
			return errChunkFull
		}
		keys, rows = append(keys, key), append(rows, row...)
		return nil
	}
	for more := true; more; keys, rows = keys[:0], rows[:0] {
		err := db.ScanRows(ctx, first, last, collect)
		if more = errors.Is(err, errChunkFull); err != nil && !more {
			return err
		}
		if len(keys) == 0 {
			break
		}
		if use != nil {
			if err := use(keys, rows); err != nil {
				return err
			}
		}
		if err := db.DeleteRows(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}
