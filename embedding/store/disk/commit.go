package disk

import (
	"context"

	"github.com/suri/suri/embedding/store/disk/internal/index"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

func (w *writer) commit(ctx context.Context, metadata []byte) error {
	if err := w.saving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.saving.Release(1)
	tree, err := w.beginCommit(ctx)
	if err != nil {
		return err
	}
	err = w.save(ctx, metadata, tree, w.logs.Describe())

	w.mu.Lock()
	if w.committing = (index.Tree{}); err == nil {
		w.setSpace(tree.DiskBytes(), tree.DiskBytes())
	}
	w.mu.Unlock()
	w.askForWork()
	return err
}

// beginCommit returns the tree to save, whose rows will be kept whatever is set meanwhile.
func (w *writer) beginCommit(ctx context.Context) (index.Tree, error) {
	if err := w.flushing.Acquire(ctx, 1); err != nil {
		return index.Tree{}, err
	}
	defer w.flushing.Release(1)
	tree, err := w.flush(nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.committing = tree
	return tree, err
}

// save makes a tree, whose records the logs had when they were described, the last commit. It names
// the segments that have those records now. It needs saving.
func (w *writer) save(ctx context.Context, metadata []byte, tree index.Tree, logs []records.Log) error {
	present := w.logs.Layout()
	layout, catalogue := present.Before(logs)
	present.Release()
	next := &commit{&manifest{metadata, tree.Root(), catalogue}, tree, layout}
	if err := w.makeDurable(ctx, next); err != nil {
		layout.Release()
		return w.fail(err) // before the next save can begin
	}
	w.mu.Lock()
	old := w.last
	w.last = next
	w.mu.Unlock()
	old.layout.Release()
	return nil
}

func (w *writer) makeDurable(ctx context.Context, c *commit) error {
	// A sync that has failed once may succeed the next time, with the data lost.
	if err := w.failure.Err(); err != nil {
		return err
	}
	if err := c.layout.Sync(ctx, c.Catalogue); err != nil {
		return err
	}
	err := saveManifest(w.folder, c.manifest)
	w.unsure = err != nil
	return err
}
