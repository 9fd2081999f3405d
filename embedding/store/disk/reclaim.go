package disk

import (
	"context"

	"github.com/suri/suri/embedding/store/disk/internal/index"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

// minSpare is the units of garbage that a store may always hold, lest a small one reclaim all the time.
const minSpare = 8

// space is the sizes of the folder at which the writer acts. They follow from the bytes of the
// present rows and their index, live, and from those that the last commit needs as well, needed.
type space struct {
	live, needed int64
	spare        int64 // the garbage that the folder may hold; with less, more is copied to free as much
	trigger      int64 // reclaiming begins
	limit        int64 // changes wait for it
}

// spareFor keeps the folder under twice the live bytes where it can. Once nearly every row has
// changed since the commit it cannot, and then gives up more space rather than copy without end.
func spareFor(live, needed int64) int64 {
	return max(live*195/100-needed, live/4, min(3*(needed-live*175/100), live*3/4))
}

// setSpace needs mu. The limit falls only as fast as the folder shrinks, so that training does not
// stop while the space of many deleted rows is reclaimed.
func (w *writer) setSpace(live, needed int64) {
	s := space{live: live, needed: needed, spare: max(spareFor(live, needed), minSpare*w.unit)}
	s.trigger = needed + s.spare*75/100
	s.limit = max(needed+s.spare, min(w.space.limit, w.logs.Bytes()+s.spare/4))
	w.space = s
	w.noteProgress()
}

func (w *writer) reclaimIsDue() bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.logs.Bytes() > w.space.trigger
}

// reclaimIfDue finds the records that are still needed, and compacts the segments that have fewest.
func (w *writer) reclaimIfDue(ctx context.Context) error {
	if !w.reclaimIsDue() {
		return nil
	}
	census, live, err := w.mark(ctx)
	if err != nil {
		return err
	}
	w.mu.Lock()
	w.setSpace(live, census.Needed())
	spare := w.space.spare
	w.mu.Unlock()

	// A wave of merges shares one save. It is small, since its old and new segments exist side by side.
	size := w.logs.SegmentSize()
	for plan := census.Plan(spare*45/100, size); len(plan) > 0; {
		n, cost := 0, int64(0)
		for ; n < len(plan) && cost < 3*size; n++ {
			cost += plan[n].Cost()
		}
		if err := w.compact(ctx, plan[:n]); err != nil {
			return err
		}
		plan = plan[n:]
	}
	return nil
}

// mark seals the logs, and marks the records that a tree can still reach.
//
// Any later tree has only records of the present one, and newer ones, which are not sealed. The last
// commit's tree and the one being saved are all others that must survive a crash. Readers of older
// trees need no marks, since they hold their own layouts.
func (w *writer) mark(ctx context.Context) (census records.Census, live int64, err error) {
	sealed, trees, err := w.seal(ctx)
	if err != nil {
		return nil, 0, err
	}
	layout := w.logs.Layout()
	defer layout.Release()
	marks, err := records.NewMarks(layout, sealed, w.memory/4)
	if err != nil {
		return nil, 0, err
	}
	for _, tree := range trees {
		if err := tree.Mark(ctx, layout, marks, w.lanes); err != nil {
			return nil, 0, err
		}
	}
	census, err = marks.Count()
	return census, trees[0].DiskBytes(), err
}

func (w *writer) seal(ctx context.Context) (sealed records.Sealed, trees []index.Tree, err error) {
	if err := w.flushing.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer w.flushing.Release(1)
	tree, err := w.flush(func() { sealed = w.logs.Seal(false) })
	if err != nil {
		return nil, nil, err
	}
	w.mu.RLock()
	defer w.mu.RUnlock()
	return append(sealed, w.logs.Seal(true)...), []index.Tree{tree, w.committing, w.last.tree}, nil
}

// compact carries out merges. If the last commit names their segments, it saves that commit again
// with the new ones, before it deletes the old.
func (w *writer) compact(ctx context.Context, merges []records.Merge) error {
	c, err := w.logs.Compact(ctx, merges, w.lanes)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := w.install(ctx, c); err != nil {
		return err
	}
	if err := c.RemoveOld(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.setSpace(w.space.live, w.space.needed)
	return nil
}

func (w *writer) install(ctx context.Context, c *records.Compaction) error {
	if err := w.saving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.saving.Release(1)
	// After a failed commit, the manifest on disk may name more than the last one does.
	if err := w.failure.Err(); err != nil {
		return err
	}
	c.Install()
	if last := w.last; c.Touches(last.Catalogue) {
		return w.save(ctx, last.Metadata, last.tree, last.Logs)
	}
	return nil
}
