package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files"
	"github.com/suri/suri/embedding/store/internal/osdir"
	"github.com/suri/suri/embedding/store/internal/sticky"
)

// Store is a [store.Database] in a folder. After a failed read or write, or on finding damage, it
// returns that error from every call.
type Store struct {
	dir     string
	folder  files.Folder
	opened  *Store // the store that Open returned, which owns the folder
	failure sticky.Error

	// A store has one of these.
	writer *writer
	fixed  *commit

	background sync.WaitGroup // ends once the store has failed or is closed

	calls  sync.RWMutex // shared by calls in progress; guards closed
	closed bool
}

var _ store.Database = (*Store)(nil)

// Open opens the store in dir at its last commit. If dir is missing or empty, it creates a store
// there. It changes nothing in a folder that it refuses; for a Pebble store's, it returns [ErrPebble].
//
// The store holds the folder itself, whatever later becomes of its path.
func Open(dir string, opts ...Option) (*Store, error) {
	o := options{memory: defaultMemory, unit: defaultUnit}
	for _, opt := range opts {
		if opt.set != nil {
			opt.set(&o)
		}
	}
	switch {
	case dir == "":
		return nil, fmt.Errorf("%w: the store's folder has no name", store.ErrArgument)
	case o.memory < minMemory:
		return nil, fmt.Errorf("%w: the store has %d bytes of memory, but needs at least %d", store.ErrArgument, o.memory, minMemory)
	}
	folder, err := openFolder(dir, !o.readOnly)
	if err != nil {
		return nil, describe(dir, err)
	}
	return openIn(folder, dir, o)
}

func openIn(folder files.Folder, dir string, o options) (*Store, error) {
	s := &Store{dir: dir, folder: folder, failure: sticky.New()}
	s.opened = s
	// A writer looks before it locks, so as to leave no lock file in a folder that it refuses.
	exists, err := holdsStore(folder)
	if exists && !o.readOnly {
		err = checkManifest(folder)
	}
	switch {
	case err != nil:
	case !o.readOnly:
		s.writer, err = openWriter(folder, o, s.failure, s.fail)
	case exists:
		s.fixed, err = loadCommit(folder, nil)
	default:
		err = errNoStore
	}
	if err != nil {
		return nil, describe(dir, errors.Join(err, folder.Close()))
	}
	ctx, last := s.failure.Context(), s.lastCommit()
	s.background.Go(func() {
		defer last.layout.Release()
		last.layout.PrefetchIndex(ctx, o.memory)
	})
	if w := s.writer; w != nil {
		s.background.Go(func() { w.serve(ctx, w.wantFlush, w.flushIfFull) })
		s.background.Go(func() { w.serve(ctx, w.wantReclaim, w.reclaimIfDue) })
	}
	return s, nil
}

// lastCommit returns the commit that the store is at. Release its layout.
func (s *Store) lastCommit() *commit {
	if s.writer != nil {
		return s.writer.lastCommit()
	}
	return s.fixed.hold()
}

// Commit implements [store.Store]. Other calls go on meanwhile. A row that is set during it
// belongs to this commit or to the next.
func (s *Store) Commit(ctx context.Context, metadata []byte) error {
	return s.write(ctx, func() error { return s.writer.commit(ctx, append([]byte{}, metadata...)) })
}

// Metadata implements [store.Store].
func (s *Store) Metadata() []byte {
	if s.writer != nil {
		return bytes.Clone(s.writer.metadata())
	}
	return bytes.Clone(s.fixed.Metadata)
}

// Stats implements [store.Store]. It counts the index's branches and its changes that are still in
// memory, but not the system's page cache.
func (s *Store) Stats() store.Stats {
	s.calls.RLock()
	defer s.calls.RUnlock()
	switch {
	case s.closed:
		return store.Stats{}
	case s.writer != nil:
		return store.Stats{MemoryBytes: s.writer.memoryBytes()}
	}
	return store.Stats{MemoryBytes: s.fixed.tree.MemoryBytes() + s.fixed.layout.MemoryBytes()}
}

// Snapshot implements [store.Database]. It never expires, since it keeps its commit's files open.
// Their space on disk comes back when it is closed.
func (s *Store) Snapshot(ctx context.Context) (store.Database, error) {
	opened := s.opened
	snapshot := &Store{dir: s.dir, folder: s.folder, opened: opened, failure: sticky.New()}
	s.calls.RLock()
	defer s.calls.RUnlock()
	if s != opened {
		opened.calls.RLock()
		defer opened.calls.RUnlock()
	}
	if s.closed || opened.closed {
		return nil, store.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if opened.writer != nil {
		snapshot.fixed = opened.writer.lastCommit()
		return snapshot, nil
	}
	var err error
	if snapshot.fixed, err = loadCommit(s.folder, s.fixed); err != nil {
		return nil, describe(s.dir, err)
	}
	return snapshot, nil
}

// Checkpoint saves the last commit in dir, which must not exist yet, as a store of its own. Another
// process can open it while this one goes on.
//
// On the store's own file system it makes a hard link to each segment, and elsewhere a copy. If it
// fails, it removes dir and the store goes on working.
func (s *Store) Checkpoint(ctx context.Context, dir string) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	if dir == "" {
		return fmt.Errorf("%w: the checkpoint's folder has no name", store.ErrArgument)
	}
	dst, err := osdir.Create(dir)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w: a checkpoint needs a new folder: %w", dir, store.ErrArgument, fs.ErrExist)
	}
	if err != nil {
		return describe(dir, err)
	}
	if err = s.checkpointIn(ctx, files.System(dst)); err == nil {
		return describe(dir, dst.Close())
	}
	if !harmless(err) {
		err = describe(dir, err)
	}
	return errors.Join(err, dst.Discard())
}

func (s *Store) checkpointIn(ctx context.Context, dst files.Folder) error {
	last := s.lastCommit()
	defer last.layout.Release()
	if err := last.layout.Share(ctx, last.Catalogue, s.folder, dst); err != nil {
		return err
	}
	return saveManifest(dst, last.manifest)
}

// Close implements [store.Store]. Snapshots that are still open can be read after it.
func (s *Store) Close() (err error) {
	s.calls.Lock()
	defer s.calls.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	_ = s.failure.Set(store.ErrClosed) // stops the work in the background
	s.background.Wait()
	if s.writer != nil {
		err = s.writer.close()
	} else {
		s.fixed.layout.Release()
	}
	if s == s.opened {
		err = errors.Join(err, s.folder.Close())
	}
	return describe(s.dir, err)
}

// call runs do if the store can be used.
func (s *Store) call(ctx context.Context, do func() error) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	return do()
}

// write runs do if the store can be written, and fails the store if do fails.
func (s *Store) write(ctx context.Context, do func() error) error {
	return s.call(ctx, func() error {
		if s.writer == nil {
			return fmt.Errorf("%s: %w", s.dir, store.ErrReadOnly)
		}
		return s.fail(do())
	})
}

// ready returns the reason, if any, that a call cannot start.
func (s *Store) ready(ctx context.Context) error {
	if s.closed {
		return store.ErrClosed
	}
	if err := s.failure.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

// fail stops the store unless err is nil or harmless, and then returns the first failure.
func (s *Store) fail(err error) error {
	if err == nil || harmless(err) {
		return err
	}
	return s.failure.Set(describe(s.dir, err))
}
