package disk

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files"
	"github.com/suri/suri/embedding/store/disk/internal/index"
	"github.com/suri/suri/embedding/store/disk/internal/records"
	"github.com/suri/suri/embedding/store/internal/sticky"
)

const (
	// changeCost is the most memory that a key in the memtable comes to: its slot, one in the
	// memtable before, two sorted copies, and their share of the collector's slack.
	changeCost = 200
	// maxLanes is the most goroutines that write rows, or work in the background, at once.
	maxLanes = 8
)

// A writer is the state of a store that can be written.
//
// The present rows are those of the active memtable, then of the frozen one, then of the tree. A
// flush freezes the active memtable, and merges it into a new tree while calls go on. A commit is a
// flush whose tree is then saved. Locks are taken in the order in which they are declared.
type writer struct {
	options
	folder  files.Folder
	lock    io.Closer
	logs    *records.Logs
	lanes   int
	failure sticky.Error
	fail    func(error) error

	wantFlush, wantReclaim chan struct{} // each holds a token if there may be work

	saving *semaphore.Weighted // held to replace the manifest, or to rely on what it names
	unsure bool                // whether a save failed, so that either manifest may be on disk; guarded by saving

	flushing *semaphore.Weighted // held to make a tree

	// changing is shared from appending rows until their keys are in the memtable. So whoever has
	// it alone knows that every row that is not in a memtable or the tree never will be.
	changing sync.RWMutex

	mu             sync.RWMutex // guards the rest
	active, frozen *index.Memtable
	tree           index.Tree
	committing     index.Tree // the tree that is being saved, if any
	last           *commit
	space          space
	progress       chan struct{} // closed and replaced when a caller that was held back may go on
}

func openWriter(folder files.Folder, o options, failure sticky.Error, fail func(error) error) (*writer, error) {
	lock, err := folder.Lock(lockFile)
	if err != nil {
		return nil, err
	}
	last, err := recoverCommit(folder)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	w := &writer{
		folder: folder, lock: lock, options: o, lanes: min(runtime.GOMAXPROCS(0), maxLanes), failure: failure, fail: fail,
		wantFlush: make(chan struct{}, 1), wantReclaim: make(chan struct{}, 1), saving: semaphore.NewWeighted(1), flushing: semaphore.NewWeighted(1),
		active: index.NewMemtable(), tree: last.tree, last: last, progress: make(chan struct{}),
	}
	w.logs = records.NewLogs(folder, last.layout, last.Catalogue, w.lanes, o.unit)
	w.setSpace(last.tree.DiskBytes(), last.tree.DiskBytes())
	if plan := w.logs.PlanTidying(); plan != nil { // now, since a use may be too short for the background
		if err := w.compact(failure.Context(), plan); err != nil {
			return nil, errors.Join(err, w.close())
		}
	}
	w.askForWork()
	return w, nil
}

// recoverCommit opens the last commit of a locked folder, and deletes what came after it.
func recoverCommit(folder files.Folder) (*commit, error) {
	exists, err := holdsStore(folder) // again, since another writer may have come and gone
	if err == nil && !exists {
		err = saveManifest(folder, new(manifest))
	}
	if err != nil {
		return nil, err
	}
	last, err := loadCommit(folder, nil)
	if err != nil {
		return nil, err
	}
	if err := sweep(folder, last.manifest); err != nil {
		last.layout.Release()
		return nil, err
	}
	return last, nil
}

// close is for when nothing else runs.
func (w *writer) close() (err error) {
	w.logs.Close()
	w.last.layout.Release()
	if !w.unsure {
		err = sweep(w.folder, w.last.manifest)
	}
	return errors.Join(err, w.lock.Close())
}

// serve does work in the background whenever it is wanted, until the store fails or is closed.
func (w *writer) serve(ctx context.Context, wanted chan struct{}, work func(context.Context) error) {
	for {
		select {
		case <-wanted:
			if w.fail(work(ctx)) != nil {
				return
			}
			w.askForWork()
		case <-ctx.Done():
			return
		}
	}
}

// askForWork wakes the goroutines that have something to do.
func (w *writer) askForWork() {
	ask := func(wanted chan struct{}) {
		select {
		case wanted <- struct{}{}:
		default:
		}
	}
	if w.isFull() {
		ask(w.wantFlush)
	}
	if w.reclaimIsDue() {
		ask(w.wantReclaim)
	}
}

// noteProgress needs mu. It must follow whatever can raise room, or bring the folder within its limit.
func (w *writer) noteProgress() {
	close(w.progress)
	w.progress = make(chan struct{})
}

// room returns how many more keys the active memtable may take. It needs mu. The branches come out
// of the budget first, twice since a flush may replace them all, but never take more than half.
func (w *writer) room() int {
	return int(max(w.memory-2*w.tree.MemoryBytes(), w.memory/2)/changeCost) - w.active.Len()
}

func (w *writer) isFull() bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.room() <= 0
}

func (w *writer) memoryBytes() int64 {
	w.mu.RLock()
	defer w.mu.RUnlock()
	layout := w.logs.Layout()
	defer layout.Release()
	return w.active.MemoryBytes() + w.frozen.MemoryBytes() + w.tree.MemoryBytes() + layout.MemoryBytes()
}

func (w *writer) lastCommit() *commit {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.last.hold()
}

func (w *writer) metadata() []byte {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.last.Metadata
}

// findChanges looks in the memtables for each key that is wanted. For one that it finds, it sets the
// address and clears wanted. It returns the tree for the others, and a layout for both to release.
func (w *writer) findChanges(keys []store.Key, wanted []bool, addresses []records.Address) (index.Tree, *records.Layout) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	w.active.Get(keys, wanted, addresses)
	w.frozen.Get(keys, wanted, addresses)
	return w.tree, w.logs.Layout()
}

// present returns a tree of the present rows, and its layout to release.
func (w *writer) present(ctx context.Context) (index.Tree, *records.Layout, error) {
	if err := w.flushing.Acquire(ctx, 1); err != nil {
		return index.Tree{}, nil, err
	}
	defer w.flushing.Release(1)
	tree, err := w.flush(nil)
	if err != nil {
		return index.Tree{}, nil, err
	}
	return tree, w.logs.Layout(), nil
}

func (w *writer) flushIfFull(ctx context.Context) (err error) {
	if err := w.flushing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.flushing.Release(1)
	if w.isFull() {
		_, err = w.flush(nil)
	}
	return err
}

// flush returns a tree with every change so far. It needs flushing, and calls atCut, if that is not
// nil, while no change is under way. No caller's context can stop it, since it cannot be undone.
func (w *writer) flush(atCut func()) (index.Tree, error) {
	if err := w.freeze(atCut); err != nil {
		return index.Tree{}, err
	}
	tree, err := w.tree.Update(w.failure.Context(), w.logs, w.frozen.Sorted(), w.lanes)
	if err != nil {
		return index.Tree{}, cmp.Or(w.failure.Err(), w.fail(err))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tree, w.frozen = tree, nil
	w.noteProgress() // a smaller tree leaves the memtable more room
	return tree, nil
}

func (w *writer) freeze(atCut func()) error {
	w.changing.Lock()
	defer w.changing.Unlock()
	// A flush that failed has left its memtable frozen.
	if err := w.failure.Err(); err != nil {
		return err
	}
	if atCut != nil {
		atCut()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.active, w.frozen = index.NewMemtable(), w.active
	w.noteProgress()
	return nil
}
