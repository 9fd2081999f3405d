package embedding

import (
	"context"
	"errors"

	"github.com/suri/suri/embedding/store"
)

// chunkWords bounds the host memory that a call on many rows takes.
const chunkWords = 1 << 22

// chunkRows returns how many rows of a table are handled at once.
func (f *format) chunkRows(table int) int { return max(chunkWords/(f.strides[table]+quad), 1) }

// An archive is the rows that a store holds, while no step writes to it.
type archive struct {
	ctx    context.Context
	format *format
	store  store.Store
	job    *job // if not nil, it runs the calls of the store
}

func (t *Tables) archive(j *job) archive { return archive{j.ctx, t.format, t.cfg.Store, j} }

// withArchive runs work as a job, once the store has every row.
func (t *Tables) withArchive(ctx context.Context, c call, work func(archive) error) error {
	if t.queue == nil {
		return needsStore(c.name)
	}
	return t.inTurn(ctx, c, func(j *job) error {
		if err := j.do(func() error { return t.settle(j) }); err != nil {
			return err
		}
		return work(t.archive(j))
	})
}

func needsStore(call string) error {
	return invalid("%s needs a Store in the configuration, as that knows which rows exist; store.NewMemory is the simplest", call)
}

func (a archive) do(piece func() error) error {
	if a.job != nil {
		return a.job.do(piece)
	}
	if err := a.ctx.Err(); err != nil {
		return err
	}
	return piece()
}

// each calls visit with the stored rows of a table, a chunk at a time and in the order of their
// ids. The slices are reused. Visit may call the store.
func (a archive) each(table int, visit func(ids []int64, rows []float32) error) error {
	first, last := a.format.ids(table)
	return a.eachBetween(table, first, last, visit)
}

var errChunkFull = errors.New("the chunk is full")

// eachBetween is each for the ids from first to last.
func (a archive) eachBetween(table int, first, last int64, visit func(ids []int64, rows []float32) error) error {
	var ids []int64
	var rows []float32
	f := a.format
	collect := func(name store.Key, row []float32) error {
		id := name.ID - f.name(table, 0).ID
		if len(ids) == f.chunkRows(table) {
			first = id
			return errChunkFull
		}
		ids, rows = append(ids, id), append(rows, row...)
		return nil
	}
	for more := true; more; ids, rows = ids[:0], rows[:0] {
		err := a.do(func() error {
			return f.over(a.store).Scan(a.ctx, f.name(table, first), f.name(table, last), f.strides[table], collect)
		})
		if more = errors.Is(err, errChunkFull); err != nil && !more {
			return err
		}
		if len(ids) == 0 {
			break
		}
		if err := visit(ids, rows); err != nil {
			return err
		}
	}
	return nil
}
