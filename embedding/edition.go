package embedding

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/suri/suri/embedding/internal/hot"
	"github.com/suri/suri/embedding/store"
)

// An edition is one commit as a [Reader] serves it. Its cache holds rows of no other, so an answer
// that comes from one edition mixes no commits.
type edition struct {
	commit   *Commit
	metadata []byte
	cfg      Config
	format   *format
	cache    *hot.Cache

	source store.Store  // what the caller gave
	store  store.Store  // a snapshot of that, if it can make one
	users  atomic.Int64 // of store: the reader while the edition is current, and each call that reads
	close  func()
}

// newEdition returns that of a store's newest commit, with one user and no cache yet.
func (r *Reader) newEdition(ctx context.Context, source store.Store) (e *edition, err error) {
	if source == nil {
		return nil, invalid("a reader needs a Store")
	}
	e = &edition{source: source, store: source, close: r.editions.Done}
	if db, ok := source.(store.Database); ok {
		snapshot, err := db.Snapshot(ctx)
		if err != nil {
			return nil, fmt.Errorf("embedding: finding the newest commit: %w", err)
		}
		e.store, e.close = snapshot, func() {
			_ = snapshot.Close() // it has written nothing
			r.editions.Done()
		}
	}
	r.editions.Add(1)
	e.users.Store(1)
	if e.commit, e.format, err = decodeCommit(e.store.Metadata()); err == nil && e.commit == nil {
		err = invalid("the store has no commit to serve")
	}
	if err == nil && e.format.ranks() > 1 {
		err = invalid("the store has the rows of one of %d ranks; JoinStores reads them all", e.format.ranks())
	}
	if err == nil {
		err = e.format.checkStore(e.store)
	}
	if err != nil {
		e.release()
		return nil, err
	}
	e.metadata, e.cfg = e.store.Metadata(), e.commit.Config.withDefaults(nil)
	return e, nil
}

// acquire adds a user of the store, unless the edition has let that go.
func (e *edition) acquire() bool {
	for users := e.users.Load(); users > 0; users = e.users.Load() {
		if e.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

func (e *edition) release() {
	if e.users.Add(-1) == 0 {
		e.close()
	}
}

// export releases a user that the caller has acquired.
func (e *edition) export(ctx context.Context, w io.Writer, table int, since int64) (*Commit, error) {
	defer e.release()
	if err := e.format.checkTable(table); err != nil {
		return nil, err
	}
	if err := (archive{ctx: ctx, format: e.format, store: e.store}).export(w, table, since, e.commit.Number); err != nil {
		return nil, err
	}
	return e.commit, nil
}

// warm gives e a cache, reads the rows of an older cache into it, and returns e. If that fails it
// releases e.
func (e *edition) warm(ctx context.Context, old *hot.Cache) (*edition, error) {
	const chunk = 4096
	e.cache = hot.New(old.Size())
	var rows []*hot.Row
	var err error
	for row := range old.All() {
		if table := int(row.Table); table < len(e.format.tables) && e.format.has(table, row.ID) {
			rows = append(rows, &hot.Row{Table: row.Table, ID: row.ID})
		}
		if len(rows) == chunk {
			if err, rows = e.fetch(ctx, rows), rows[:0]; err != nil {
				break
			}
		}
	}
	if err == nil {
		err = e.fetch(ctx, rows)
	}
	if err != nil {
		e.release()
		return nil, err
	}
	return e, nil
}

// fetch gives rows their weights, or none for zeros, and puts them in the cache. It reorders them, to
// make one call of the store for each length of row.
func (e *edition) fetch(ctx context.Context, rows []*hot.Row) error {
	if !e.acquire() {
		return ErrClosed
	}
	defer e.release()
	stride := func(row *hot.Row) int { return e.format.strides[row.Table] }
	slices.SortFunc(rows, func(a, b *hot.Row) int { return stride(a) - stride(b) })
	for len(rows) > 0 {
		n, most := 1, min(len(rows), e.format.chunkRows(int(rows[0].Table)))
		for n < most && stride(rows[n]) == stride(rows[0]) {
			n++
		}
		if err := e.fetchAlike(ctx, rows[:n], stride(rows[0])); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

func (e *edition) fetchAlike(ctx context.Context, rows []*hot.Row, stride int) error {
	f := e.format
	keys, words, found := make([]store.Key, len(rows)), make([]float32, len(rows)*stride), make([]bool, len(rows))
	for i, row := range rows {
		keys[i] = f.name(int(row.Table), row.ID)
	}
	if err := f.over(e.store).Get(ctx, keys, words, found); err != nil {
		return err
	}
	for i, row := range rows {
		table, stored := int(row.Table), words[i*stride:][:stride]
		if found[i] || !f.tables[table].ZeroUnseen {
			if !found[i] {
				f.origins[table].Row(row.ID, stored)
			}
			row.Weights = make([]float32, f.tables[table].Width)
			f.unpack(table, row.Weights, nil, stored)
		}
		e.cache.Put(row)
	}
	return nil
}
