package embedding

import (
	"cmp"
	"context"
	"slices"

	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/embedding/store"
)

// ReadKeys waits for the steps enqueued so far, and fills weights and state with the rows of some
// ids of a table. It sets found to whether each row exists, which is when it has been trained or
// written, and not deleted since. Any other has its initial values. Each of the three may be empty,
// so found alone tests for rows. That needs a Store.
func (t *Tables) ReadKeys(ctx context.Context, table int, ids []int64, weights, state []float32, found []bool) error {
	v := values{format: t.format, table: table, n: len(ids), ids: ids, weights: weights, state: state, found: found}
	if err := v.check(); err != nil {
		return err
	}
	if len(found) > 0 && t.queue == nil {
		return needsStore("ReadKeys with found")
	}
	return t.readByKey(ctx, v.call("ReadKeys"), v)
}

func (t *Tables) readByKey(ctx context.Context, c call, v values) error {
	read := t.readKeys
	if t.ranks != nil {
		read = t.readEverywhere
	}
	return t.inTurn(ctx, c, func(j *job) error {
		return v.eachChunk(func(part values, rows []float32) error {
			found := make([]bool, part.n)
			if err := j.do(func() error { return read(j, v.table, part.ids, rows, found) }); err != nil {
				return err
			}
			t.format.unpack(v.table, part.weights, part.state, rows)
			copy(part.found, found)
			return nil
		})
	})
}

// readKeys is a piece that reads rows from the store, once it has those that were modified.
func (t *Tables) readKeys(j *job, table int, ids []int64, rows []float32, found []bool) error {
	if t.queue == nil {
		return t.readResident(j, table, ids, rows)
	}
	deals := t.deal(table, slices.Compact(slices.Sorted(slices.Values(ids))))
	if err := j.eachShard(func(shard int, k *tier.Keeper) error { return k.Save(deals[shard].Selection) }); err != nil {
		return err
	}
	if err := t.queue.Read(j.ctx, t.format.names(table, ids), rows, found); err != nil {
		return err
	}
	t.format.initialize(table, ids, rows, found)
	return nil
}

// WriteKeys is [Tables.WriteRows] for any ids of a table. If an id repeats, its last row wins. The
// caches keep their other rows.
func (t *Tables) WriteKeys(ctx context.Context, table int, ids []int64, weights, state []float32) error {
	v := values{format: t.format, table: table, n: len(ids), ids: ids, weights: weights, state: state}
	if err := v.check(); err != nil {
		return err
	}
	if len(ids) > 0 && len(weights) == 0 {
		return invalid("there are %d ids, but no weights", len(ids))
	}
	return t.change(ctx, v.call("WriteKeys"), func(j *job) error { return t.write(j, v) })
}

// check says what is wrong with values that have ids.
func (v values) check() error {
	if err := v.format.checkIDs(v.table, v.ids); err != nil {
		return err
	}
	switch width := v.format.tables[v.table].Width; {
	case len(v.weights) > 0 && len(v.weights) != v.n*width:
		return invalid("%d weights, but %d ids need %d each", len(v.weights), v.n, width)
	case len(v.found) > 0 && len(v.found) != v.n:
		return invalid("found has length %d, but there are %d ids", len(v.found), v.n)
	}
	return v.checkState()
}

// checkIDs says whether there is a table with a row for each id.
func (f *format) checkIDs(table int, ids []int64) error {
	if err := f.checkTable(table); err != nil {
		return err
	}
	switch i := slices.IndexFunc(ids, func(id int64) bool { return !f.has(table, id) }); {
	case i < 0:
		return nil
	case ids[i] == -1:
		return invalid("the id -1 has no row")
	default:
		return invalid("the id %d is not in table %d, which has %d rows", ids[i], table, f.tables[table].Rows)
	}
}

// DeleteKeys makes the rows of some ids of a table as if they had never been trained. Their space in
// the store, which must be a [store.Database], comes back after the next commit. No batch may be in
// flight. After an error other than [ErrArgument] or [ErrOrder], some of the rows may have been deleted.
func (t *Tables) DeleteKeys(ctx context.Context, table int, ids []int64) error {
	if err := cmp.Or(t.format.checkIDs(table, ids), t.checkDeletion()); err != nil {
		return err
	}
	return t.change(ctx, call{name: "DeleteKeys", table: table, ids: ids}, func(j *job) error { return t.remove(j, table, ids) })
}

func (t *Tables) checkDeletion() error {
	if _, ok := t.cfg.Store.(store.Database); !ok && t.queue != nil {
		return invalid("the Store, a %T, must be a store.Database for rows to be deleted", t.cfg.Store)
	}
	return nil
}

// remove deletes rows.
func (t *Tables) remove(j *job, table int, ids []int64) error {
	f := t.format
	if t.queue != nil { // a deletion must not overtake a write, nor join a commit that is under way
		if err := t.queue.Drain(j.ctx); err != nil {
			return err
		}
	}
	return values{format: f, table: table, n: len(ids), ids: ids}.eachChunk(func(part values, rows []float32) error {
		slices.Sort(part.ids)
		all := slices.Compact(part.ids)
		ids, _ := t.own(table, all, nil)
		if rows = rows[:len(ids)*f.strides[table]]; !t.cached() {
			f.initialize(table, ids, rows, nil)
		}
		return t.rewrite(j, table, ids, rows, func(ctx context.Context) error {
			if err := t.bury(ctx, j, table, all); err != nil {
				return err
			}
			return f.over(t.cfg.Store).Delete(ctx, f.names(table, ids))
		})
	})
}

// bury records the deletion of rows, if their table is tracked. Rank 0 does so for all ranks.
func (t *Tables) bury(ctx context.Context, j *job, table int, ids []int64) error {
	if !t.format.tables[table].Tracked || t.calls().Rank() > 0 {
		return nil
	}
	return tombstonesOf(t.cfg.Store, table).add(ctx, int64(j.stamp.Commit), &t.tombstones, ids)
}

// Expire deletes the rows of a Tracked table that none of the last so many steps has trained, and
// that have not been written since the first of those began. It returns their number. It is like
// [Tables.DeleteKeys] in all else, but reads every row of the table.
func (t *Tables) Expire(ctx context.Context, table int, steps int64) (expired int64, err error) {
	if err := t.format.checkTracked(table, "Expire"); err != nil {
		return 0, err
	}
	switch {
	case steps < 1:
		return 0, invalid("rows cannot expire after %d steps; it must be at least 1", steps)
	case t.queue == nil:
		return 0, needsStore("Expire")
	}
	err = t.change(ctx, call{name: "Expire", table: table, n: steps}, func(j *job) error {
		if err := j.do(func() error { return t.settle(j) }); err != nil {
			return err
		}
		err := t.withBurials(j, table, func(report func(ids []int64) error) error {
			return t.archive(j).each(table, func(ids []int64, rows []float32) error {
				old := t.format.stamped(table, ids, rows, func(s tier.Stamp) bool { return j.stamp.Step-s.Step >= steps })
				if err := t.remove(j, table, old); err != nil {
					return err
				}
				expired += int64(len(old))
				return report(old)
			})
		})
		if err == nil {
			expired, err = t.calls().Sum(ctx, expired)
		}
		return err
	})
	return expired, err
}

func (f *format) checkTracked(table int, call string) error {
	if err := f.checkTable(table); err != nil || f.tables[table].Tracked {
		return err
	}
	return invalid("%s needs table %d to be Tracked; it can be reopened so", call, table)
}

// stamped returns the ids whose rows have a stamp that is wanted.
func (f *format) stamped(table int, ids []int64, rows []float32, wanted func(tier.Stamp) bool) (chosen []int64) {
	stride := f.strides[table]
	for i, id := range ids {
		if wanted(tier.StampOf(rows[i*stride:][:stride])) {
			chosen = append(chosen, id)
		}
	}
	return chosen
}

// Count waits for the steps enqueued so far, and returns how many rows of a table exist. It needs a
// Store, and reads every row of the table there.
func (t *Tables) Count(ctx context.Context, table int) (rows int64, err error) {
	if err := t.format.checkTable(table); err != nil {
		return 0, err
	}
	err = t.withArchive(ctx, call{name: "Count", table: table}, func(a archive) error {
		err := a.each(table, func(ids []int64, _ []float32) error {
			rows += int64(len(ids))
			return nil
		})
		if err == nil {
			rows, err = t.calls().Sum(ctx, rows)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return rows, nil
}
