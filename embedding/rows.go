package embedding

import (
	"context"
	"errors"

	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/embedding/store"
)

// StateWidth returns how many numbers of optimizer state a row of the table has. In order, and
// where the method keeps them, they are the row's accumulator or second moment, a first moment for
// each column, a second moment for each column, and the row's number of updates.
// It panics if there is no such table.
func (t *Tables) StateWidth(table int) int {
	_, width := t.format.state(table)
	return width
}

// ReadRows waits for the steps enqueued so far, and fills weights with the rows of a table from
// the id first on. It also fills state, unless that is empty. Tables with tiers are flushed first.
func (t *Tables) ReadRows(ctx context.Context, table int, first int64, weights, state []float32) error {
	v, err := t.newRange(table, first, weights, state)
	if err != nil {
		return err
	}
	if t.ranks != nil {
		return t.readByKey(ctx, v.call("ReadRows"), v)
	}
	return t.inTurn(ctx, v.call("ReadRows"), func(j *job) error {
		read := func(ids []int64, rows []float32) error {
			return j.do(func() error { return t.readResident(j, table, ids, rows) })
		}
		if t.cached() {
			if err := j.do(func() error { return t.settle(j) }); err != nil {
				return err
			}
			read = func(ids []int64, rows []float32) error { return t.archive(j).readRun(table, ids, rows) }
		}
		return v.eachChunk(func(part values, rows []float32) error {
			if err := read(part.ids, rows); err != nil {
				return err
			}
			t.format.unpack(table, part.weights, part.state, rows)
			return nil
		})
	})
}

// readRun fills the rows of consecutive ids with those of the store, and the rest with initial values.
func (a archive) readRun(table int, ids []int64, rows []float32) error {
	found, stride := make([]bool, len(ids)), a.format.strides[table]
	err := a.eachBetween(table, ids[0], ids[len(ids)-1], func(stored []int64, words []float32) error {
		for i, id := range stored {
			copy(rows[int(id-ids[0])*stride:], words[i*stride:][:stride])
			found[id-ids[0]] = true
		}
		return nil
	})
	if err == nil {
		a.format.initialize(table, ids, rows, found)
	}
	return err
}

// WriteRows replaces the rows of a table from the id first on. An empty state stands for zeros.
// No batch may be in flight. After an error other than [ErrArgument] or [ErrOrder], some of the
// rows may have been replaced.
func (t *Tables) WriteRows(ctx context.Context, table int, first int64, weights, state []float32) error {
	v, err := t.newRange(table, first, weights, state)
	if err != nil {
		return err
	}
	return t.change(ctx, v.call("WriteRows"), func(j *job) error { return t.write(j, v) })
}

// values are a caller's slices for n rows of a table. Any may be empty.
type values struct {
	format         *format
	table, n       int
	first          int64 // with no ids, they count up from this
	ids            []int64
	weights, state []float32
	found          []bool
}

func (v values) call(name string) call { return call{name, v.table, v.first, int64(v.n), v.ids} }

func (t *Tables) newRange(table int, first int64, weights, state []float32) (values, error) {
	if err := t.format.checkTable(table); err != nil {
		return values{}, err
	}
	width := t.format.tables[table].Width
	v := values{format: t.format, table: table, n: len(weights) / width, first: first, weights: weights, state: state}
	if len(weights)%width != 0 {
		return v, invalid("%d weights do not make whole rows of %d", len(weights), width)
	}
	if err := v.checkState(); err != nil {
		return v, err
	}
	return v, t.format.checkRange(table, first, int64(v.n))
}

func (v values) checkState() error {
	if _, width := v.format.state(v.table); len(v.state) > 0 && len(v.state) != v.n*width {
		return invalid("%d numbers of state, but %d rows have %d each", len(v.state), v.n, width)
	}
	return nil
}

// checkRange says whether there is a table with the rows from first to first+count-1.
func (f *format) checkRange(table int, first, count int64) error {
	if err := f.checkTable(table); err != nil {
		return err
	}
	switch spec := f.tables[table]; {
	case spec.Hashed:
		return invalid("table %d is Hashed, so its rows are read and written by key, not by range", table)
	case first < 0 || count < 0 || first > spec.Rows-count:
		return invalid("%d rows from id %d are not all in table %d, which has %d", count, first, table, spec.Rows)
	}
	return nil
}

// eachChunk calls do for successive parts of v, with room for their rows. A part has ids, and they
// are a copy.
func (v values) eachChunk(do func(part values, rows []float32) error) error {
	chunk, stride := min(v.n, v.format.chunkRows(v.table)), v.format.strides[v.table]
	ids, rows := make([]int64, chunk), make([]float32, chunk*stride)
	for lo := 0; lo < v.n; lo += chunk {
		hi, part := min(lo+chunk, v.n), v
		part.n, part.ids = hi-lo, ids[:hi-lo]
		for i := range part.ids {
			part.ids[i] = v.first + int64(lo+i)
		}
		copy(part.ids, cut(v.ids, v.n, lo, hi))
		part.weights, part.state, part.found = cut(v.weights, v.n, lo, hi), cut(v.state, v.n, lo, hi), cut(v.found, v.n, lo, hi)
		if err := do(part, rows[:part.n*stride]); err != nil {
			return err
		}
	}
	return nil
}

// cut returns the elements of rows lo to hi, among those of n rows.
func cut[T any](x []T, n, lo, hi int) []T { return x[len(x)/n*lo : len(x)/n*hi] }

// write replaces rows by the caller's.
func (t *Tables) write(j *job, v values) error {
	return v.eachChunk(func(part values, rows []float32) error {
		t.format.pack(v.table, rows, part.weights, part.state, j.stamp)
		ids := part.ids
		if v.ids != nil {
			ids, rows = distinct(ids, rows)
		}
		ids, rows = t.own(v.table, ids, rows)
		return t.rewrite(j, v.table, ids, rows, func(ctx context.Context) error {
			return t.queue.Write(ctx, t.format.names(v.table, ids), rows, backing.ForCaller, 0)
		})
	})
}

// rewrite has update change the rows of distinct ids in the store, if there is one, and then gives
// the shards the new rows. The two must not come to differ, so it cannot be stopped, and a failure
// fails the tables.
func (t *Tables) rewrite(j *job, table int, ids []int64, rows []float32, update func(context.Context) error) error {
	return j.doWithin(writeGrace, func() error {
		if t.queue != nil {
			if err := update(context.WithoutCancel(j.ctx)); err != nil {
				if !errors.Is(err, store.ErrReadOnly) {
					j.lost = err
				}
				return err
			}
		}
		j.lost = t.replace(j, table, ids, rows)
		return j.lost
	})
}

// distinct drops, in place, each id that occurs again later, and its row.
func distinct(ids []int64, rows []float32) ([]int64, []float32) {
	last, stride, n := make(map[int64]int, len(ids)), len(rows)/len(ids), 0
	for i, id := range ids {
		last[id] = i
	}
	for i, id := range ids {
		if last[id] == i {
			copy(rows[n*stride:], rows[i*stride:][:stride])
			ids[n], n = id, n+1
		}
	}
	return ids[:n], rows[:n*stride]
}

// A deal is a shard's share of a list of ids.
type deal struct {
	tier.Selection
	positions []int // in the list
}

// deal shares out ids of this rank.
func (t *Tables) deal(table int, ids []int64) []deal {
	deals, shards := make([]deal, len(t.shards)), int64(t.allShards())
	for i, id := range ids {
		key, tag := t.format.key(table, id)
		d := &deals[key%int64(len(deals))]
		d.Table, d.Keys, d.positions = table, append(d.Keys, key/shards), append(d.positions, i)
		if t.format.tagged {
			d.Tags = append(d.Tags, tag)
		}
	}
	return deals
}

// replace is a piece that calls [tier.Keeper.Replace] for distinct ids.
func (t *Tables) replace(j *job, table int, ids []int64, rows []float32) error {
	if len(ids) == 0 {
		return nil
	}
	deals, stride := t.deal(table, ids), t.format.strides[table]
	return j.eachShard(func(shard int, k *tier.Keeper) error {
		d, own := deals[shard], rows
		if t.routed() && !t.cached() {
			own = make([]float32, 0, len(d.Keys)*stride)
			for _, i := range d.positions {
				own = append(own, rows[i*stride:][:stride]...)
			}
		}
		return k.Replace(d.Selection, own)
	})
}

// readResident is a piece that reads rows of tables in device memory.
func (t *Tables) readResident(j *job, table int, ids []int64, rows []float32) error {
	deals, stride := t.deal(table, ids), t.format.strides[table]
	return j.eachShard(func(shard int, k *tier.Keeper) error {
		d := deals[shard]
		if !t.routed() {
			return k.Read(d.Selection, rows)
		}
		own := make([]float32, len(d.Keys)*stride)
		err := k.Read(d.Selection, own)
		for n, i := range d.positions {
			copy(rows[i*stride:], own[n*stride:][:stride])
		}
		return err
	})
}
