package embedding

import (
	"context"
	"fmt"

	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/embedding/store"
)

// chunkWords bounds the host memory that reading or writing a range of rows takes.
const chunkWords = 1 << 22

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
	if err := t.enter(); err != nil {
		return err
	}
	defer t.mu.Unlock()
	r, err := t.newRange(table, first, weights, state)
	if err != nil {
		return err
	}
	settle, read := t.sync, t.readResident
	if t.cached() {
		settle, read = t.flush, t.readStored
	}
	if err := settle(ctx); err != nil {
		return err
	}
	return t.eachChunk(ctx, r.key, r.n, func(key int64, rows []float32) error {
		if err := read(ctx, key, rows); err != nil {
			return err
		}
		weights, state := r.from(key)
		t.format.unpack(table, weights, state, rows)
		return nil
	})
}

// WriteRows replaces the rows of a table from the id first on. An empty state stands for zeros.
// No batch may be in flight. It is for loading many rows, as it empties the caches. After an error
// other than [ErrArgument] or [ErrOrder], some of the rows may have been replaced.
func (t *Tables) WriteRows(ctx context.Context, table int, first int64, weights, state []float32) error {
	if err := t.enter(); err != nil {
		return err
	}
	defer t.mu.Unlock()
	r, err := t.newRange(table, first, weights, state)
	if err != nil {
		return err
	}
	if t.inFlight > 0 {
		return outOfOrder("WriteRows needs no batch to be in flight")
	}
	if err := t.flush(ctx); err != nil {
		return err
	}
	for _, sh := range t.shards {
		if cached, ok := sh.memory.(*tier.Cached); ok {
			cached.Clear()
		}
	}
	return t.eachChunk(ctx, r.key, r.n, func(key int64, rows []float32) error {
		weights, state := r.from(key)
		t.format.pack(table, rows, weights, state)
		if t.cached() {
			return t.writeStored(ctx, key, rows)
		}
		whole := context.WithoutCancel(ctx) // the store and the device must not come to differ
		if t.torn = t.writeStored(whole, key, rows); t.torn == nil {
			t.torn = t.writeResident(whole, key, rows)
		}
		return t.torn
	})
}

// A rowRange is a caller's slices for n rows from key on.
type rowRange struct {
	key, n         int64
	weights, state []float32
}

func (t *Tables) newRange(table int, first int64, weights, state []float32) (rowRange, error) {
	if table < 0 || table >= len(t.cfg.Tables) {
		return rowRange{}, invalid("there is no table %d among %d", table, len(t.cfg.Tables))
	}
	spec := t.cfg.Tables[table]
	n := len(weights) / spec.Width
	switch {
	case len(weights)%spec.Width != 0:
		return rowRange{}, invalid("%d weights do not make whole rows of %d", len(weights), spec.Width)
	case len(state) > 0 && len(state) != n*t.StateWidth(table):
		return rowRange{}, invalid("%d numbers of state, but %d rows have %d each", len(state), n, t.StateWidth(table))
	case first < 0 || first > spec.Rows-int64(n):
		return rowRange{}, invalid("%d rows from id %d are not all in table %d, which has %d", n, first, table, spec.Rows)
	}
	return rowRange{t.format.firstKeys[table] + first, int64(n), weights, state}, nil
}

// from returns the slices from key's row on.
func (r rowRange) from(key int64) (weights, state []float32) {
	skip := func(x []float32) []float32 { return x[(key-r.key)*(int64(len(x))/r.n):] }
	return skip(r.weights), skip(r.state)
}

// eachChunk calls do for successive parts of the n rows from first on, with room for their words.
func (t *Tables) eachChunk(ctx context.Context, first, n int64, do func(key int64, rows []float32) error) error {
	stride := int64(t.format.stride)
	chunk := min(n, max(chunkWords/stride, 1))
	rows := make([]float32, chunk*stride)
	for done := int64(0); done < n; done += chunk {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := do(first+done, rows[:min(chunk, n-done)*stride]); err != nil {
			return err
		}
	}
	return nil
}

// load gives tables in device memory their rows.
func (t *Tables) load(ctx context.Context) error {
	if t.committed == nil {
		for _, sh := range t.shards {
			sh.memory.(*tier.Resident).Initialize(t.format.initial)
		}
		return t.sync(ctx)
	}
	return t.eachChunk(ctx, 0, t.format.rows, func(key int64, rows []float32) error {
		if err := t.readStored(ctx, key, rows); err != nil {
			return err
		}
		return t.writeResident(ctx, key, rows)
	})
}

// readStored fills rows from key first on with those of the store, and the rest with initial values.
func (t *Tables) readStored(ctx context.Context, first int64, rows []float32) error {
	stride := t.format.stride
	tier.EachPart(len(rows)/stride, stride, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			t.format.initial.Row(first+int64(i), rows[i*stride:(i+1)*stride])
		}
	})
	if t.cfg.Store == nil {
		return nil
	}
	err := t.cfg.Store.Scan(ctx, first, first+int64(len(rows)/stride)-1, func(key int64, row []byte) error {
		return store.CopyRow(tier.Bytes(rows[int(key-first)*stride:][:stride]), key, row)
	})
	if err != nil {
		return fmt.Errorf("embedding: reading rows: %w", err)
	}
	return nil
}

func (t *Tables) writeStored(ctx context.Context, first int64, rows []float32) error {
	if t.cfg.Store == nil {
		return nil
	}
	keys := make([]int64, len(rows)/t.format.stride)
	for i := range keys {
		keys[i] = first + int64(i)
	}
	if err := t.cfg.Store.Set(ctx, keys, tier.Bytes(rows)); err != nil {
		return fmt.Errorf("embedding: writing rows: %w", err)
	}
	return nil
}

func (t *Tables) readResident(ctx context.Context, first int64, rows []float32) error {
	return t.eachShard(func(sh *shard) error {
		d := t.deal(sh, first, rows)
		if err := sh.memory.(*tier.Resident).Read(ctx, d.local, d.packed); err != nil {
			return err
		}
		d.each(func(all, own []float32) { copy(all, own) })
		return nil
	})
}

func (t *Tables) writeResident(ctx context.Context, first int64, rows []float32) error {
	return t.eachShard(func(sh *shard) error {
		d := t.deal(sh, first, rows)
		d.each(func(all, own []float32) { copy(own, all) })
		return sh.memory.(*tier.Resident).Write(ctx, d.local, d.packed)
	})
}

// A deal is a shard's rows among a run of all the shards'.
type deal struct {
	local          int64     // the shard's key for its first
	rows           []float32 // from its first on
	packed         []float32 // room for its own, side by side
	stride, shards int
}

func (t *Tables) deal(sh *shard, first int64, rows []float32) deal {
	stride, shards := t.format.stride, len(t.shards)
	skip := (sh.index + shards - int(first%int64(shards))) % shards
	switch n := len(rows)/stride - skip; {
	case shards == 1:
		return deal{local: first, packed: rows}
	case n <= 0:
		return deal{}
	default:
		return deal{(first + int64(skip)) / int64(shards), rows[skip*stride:], make([]float32, (n+shards-1)/shards*stride), stride, shards}
	}
}

// each visits the two places of each row that has two.
func (d deal) each(visit func(all, own []float32)) {
	for i := 0; i*d.shards < len(d.rows); i += d.stride {
		visit(d.rows[i*d.shards:][:d.stride], d.packed[i:][:d.stride])
	}
}
