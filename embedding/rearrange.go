package embedding

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/embedding/internal/joint"
	"github.com/suri/suri/embedding/store"
)

// newHead returns what this job's commits say of its ranks, given what the last commit said.
func (t *Tables) newHead(ctx context.Context, last joint.Head) (joint.Head, error) {
	if t.ranks == nil {
		return joint.Head{Family: last.Family}, nil
	}
	job, err := t.calls().Broadcast(ctx, []byte(rand.Text()), 0)
	return joint.Head{Family: cmp.Or(last.Family, string(job)), Ranks: t.calls().Size(), Job: string(job)}, err
}

// A holding is the store of some rank, in the care of this one.
type holding struct {
	rank  int
	db    store.Database
	state joint.State
}

// rearrange brings the stores to the last commit, which may be nil, and then puts their rows where the
// format has them. If any had to move, one commit of all the stores makes that so.
func (t *Tables) rearrange(ctx context.Context, last *Commit, old *format) (err error) {
	if t.cfg.Store == nil {
		return nil
	}
	departed, err := t.mendStores(ctx, last, old)
	defer func() {
		for _, h := range departed {
			err = cmp.Or(err, h.db.Close())
		}
	}()
	if err != nil {
		return err
	}
	if t.ranks != nil {
		t.cfg.Store = t.ranks.join(t.cfg.Store.(store.Database), old)
	}
	moved := false
	for table := range old.tables {
		var err error
		if t.format.redeals(old, table) {
			err, moved = t.redeal(ctx, old, table, departed), true
		}
		if err == nil && t.format.rewrites(old, table) {
			err, moved = t.migrate(ctx, old, table), true
		}
		if err != nil {
			return fmt.Errorf("embedding: moving the rows of table %d: %w", table, err)
		}
	}
	if !moved {
		return nil
	}
	t.commits++
	metadata, err := (&Commit{Number: t.commits, Step: t.step, Value: t.committed, Config: t.cfg}).encode(t.format)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := t.cfg.Store.Commit(ctx, metadata); err != nil {
		return fmt.Errorf("embedding: committing the moved rows: %w", err)
	}
	for _, h := range departed {
		err = cmp.Or(err, old.head.Mend(ctx, h.rank, h.db, joint.Obsolete))
	}
	return t.calls().Agree(ctx, err)
}

// mendStores checks the stores of all ranks, present and departed, and only then changes any. It returns
// those of the departed that fall to this rank, also with an error.
func (t *Tables) mendStores(ctx context.Context, last *Commit, old *format) (departed []holding, err error) {
	calls := t.calls()
	for rank := calls.Rank() + calls.Size(); rank < old.ranks() && err == nil; rank += calls.Size() {
		var db store.Database
		if db, err = t.openDeparted(ctx, rank, old); err == nil {
			departed = append(departed, holding{rank: rank, db: db})
		}
	}
	held := slices.Clone(departed)
	if calls.Rank() > 0 {
		held = append(held, holding{rank: calls.Rank(), db: t.cfg.Store.(store.Database)})
	}
	for i := 0; i < len(held) && err == nil; i++ {
		held[i].state, err = old.head.Inspect(held[i].rank, held[i].db.Metadata())
	}
	if err := calls.Agree(ctx, err); err != nil {
		return departed, err
	}
	if old.head.Family != t.format.head.Family {
		if old.head.Family = t.format.head.Family; calls.Rank() == 0 {
			err = t.found(ctx, last, old)
		}
	}
	for i := 0; i < len(held) && err == nil; i++ {
		err = old.head.Mend(ctx, held[i].rank, held[i].db, held[i].state)
	}
	return departed, calls.Agree(ctx, err)
}

func (t *Tables) openDeparted(ctx context.Context, rank int, old *format) (store.Database, error) {
	if t.cfg.OpenStore == nil {
		return nil, invalid("%d ranks made the last commit, so OpenStore must open the stores of those that have gone", old.ranks())
	}
	return openDatabase(ctx, t.cfg.OpenStore, rank)
}

func openDatabase(ctx context.Context, open func(context.Context, int) (store.Store, error), rank int) (store.Database, error) {
	st, err := open(ctx, rank)
	if err != nil {
		return nil, fmt.Errorf("embedding: opening the store of rank %d: %w", rank, err)
	}
	db, ok := st.(store.Database)
	if !ok && st != nil {
		_ = st.Close() // it has not been used
	}
	if !ok {
		return nil, invalid("the store of rank %d, a %T, must be a store.Database", rank, st)
	}
	return db, nil
}

// found has the store of rank 0 commit the name of its family, before any other store does. So a
// store that holds rows is never taken for a leftover because that of rank 0 has gone missing.
func (t *Tables) found(ctx context.Context, last *Commit, old *format) (err error) {
	metadata := joint.Founding(old.head.Family)
	if last != nil {
		metadata, err = last.encode(old)
	}
	if err == nil {
		err = t.cfg.Store.Commit(ctx, metadata)
	}
	if err != nil {
		return fmt.Errorf("embedding: readying the store for several ranks: %w", err)
	}
	return nil
}

// redeals reports whether rows of a table have other owners than in the old format.
func (f *format) redeals(old *format, table int) bool {
	return f.ranks() != old.ranks() || (f.firstKey(table)-old.firstKey(table))%int64(f.ranks()) != 0
}

// redeal sends the stored rows of a table to their owners, which keep them in the old format. Each
// travels as its id and its words.
func (t *Tables) redeal(ctx context.Context, old *format, table int, departed []holding) error {
	calls, own, stride := t.calls(), old.over(t.cfg.Store), old.strides[table]
	sendFrom := func(st store.Store, stays bool, send func([][]byte) error) error {
		return archive{ctx: ctx, format: old, store: st}.each(table, func(ids []int64, rows []float32) error {
			parts := make([][]byte, calls.Size())
			var gone []int64
			for i, id := range ids {
				if owner := t.format.owner(table, id); owner != calls.Rank() || !stays {
					parts[owner] = append(binary.LittleEndian.AppendUint64(parts[owner], uint64(id)), backing.Bytes(rows[i*stride:][:stride])...)
					gone = append(gone, id)
				}
			}
			if err := send(parts); err != nil || !stays {
				return err
			}
			return own.Delete(ctx, old.names(table, gone))
		})
	}
	return calls.Relay(ctx, func(send func([][]byte) error) error {
		err := sendFrom(t.cfg.Store, true, send)
		for i := 0; i < len(departed) && err == nil; i++ {
			err = sendFrom(departed[i].db, false, send)
		}
		return err
	}, func(part []byte) error {
		n := len(part) / (8 + 4*stride)
		ids, rows := make([]int64, n), make([]float32, n*stride)
		for i := range ids {
			ids[i] = int64(binary.LittleEndian.Uint64(part))
			part = part[8+copy(backing.Bytes(rows[i*stride:][:stride]), part[8:]):]
		}
		return own.Set(ctx, old.names(table, ids), rows)
	})
}

// rewrites reports whether the format gives the rows of a table other names than the old one did, or
// stamps them for the first time.
func (f *format) rewrites(old *format, table int) bool {
	return old.flat != f.flat || old.tables[table].Tracked != f.tables[table].Tracked
}

// migrate brings the stored rows of a table from the old format to the new.
func (t *Tables) migrate(ctx context.Context, old *format, table int) error {
	f, st := t.format, t.cfg.Store
	if f.tables[table].Tracked && t.calls().Rank() == 0 {
		if err := tombstonesOf(st, table).setHorizon(ctx, t.commits); err != nil {
			return err
		}
	}
	return archive{ctx: ctx, format: old, store: st}.each(table, func(ids []int64, stored []float32) error {
		stride, words := f.strides[table], f.layouts[table].Words
		rows := make([]float32, len(ids)*stride)
		for i := range ids {
			row := rows[i*stride:][:stride]
			if copy(row, stored[i*old.strides[table]:][:words]); f.tables[table].Tracked {
				t.stamp().Put(row)
			}
		}
		if err := f.over(st).Set(ctx, f.names(table, ids), rows); err != nil || !old.flat {
			return err
		}
		return old.over(st).Delete(ctx, old.names(table, ids))
	})
}
