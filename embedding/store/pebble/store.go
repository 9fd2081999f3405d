package pebble

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/suri/suri/embedding/internal/pebbleopt"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/internal/osdir"
)

// Store is a [store.Database] in a folder. After a failed read or write,
// or on finding damage, it returns that error from every call.
type Store struct {
	disk    folder
	lock    io.Closer // nil if read-only
	engine  *engine
	family  *family
	unwatch func() bool // cancels the call of halt

	calls  sync.RWMutex // shared by calls in progress; guards closed
	closed bool

	committing sync.Mutex // held to replace last, or to rely on its tables
	last       atomic.Pointer[record]
	longKeys   atomic.Bool // whether one has ever been set
}

var _ store.Database = (*Store)(nil)

// Open opens the store in dir at its last commit. If dir is missing or empty,
// it creates a store there. It changes nothing in a folder that it refuses.
//
// The store holds the folder itself, whatever later becomes of its path.
func Open(dir string, opts ...Option) (*Store, error) {
	o := options{FS: vfs.Default, Memory: defaultMemory}
	for _, opt := range opts {
		pebbleopt.Option(opt).Apply(&o)
	}
	switch {
	case dir == "":
		return nil, fmt.Errorf("%w: the store's folder has no name", store.ErrArgument)
	case o.Memory < minMemory:
		return nil, fmt.Errorf("%w: the store has %d bytes of memory, but needs at least %d", store.ErrArgument, o.Memory, minMemory)
	}
	disk, err := openFolder(o.FS, dir, !o.ReadOnly)
	if err != nil {
		return nil, err
	}
	s := &Store{disk: disk}
	s.family = &family{opened: s, budget: newBudget(o), snapshots: map[*Store]bool{}}
	start := s.startWriting
	if o.ReadOnly {
		start = s.startReading
	}
	if err := start(); err != nil {
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}

// start starts the engine at a commit.
func (s *Store) start(last *record) (err error) {
	s.last.Store(last)
	s.longKeys.Store(last.longKeys)
	if s.engine, err = startEngine(s.disk, last, s.family.budget.share(), s.lock == nil); err == nil {
		s.unwatch = s.engine.failure.AfterFunc(s.halt)
	}
	return err
}

// halt stops a failed engine, which would retry its compactions without end.
func (s *Store) halt() {
	s.calls.Lock()
	defer s.calls.Unlock()
	_ = s.engine.stop() // Close reports the result
}

func (s *Store) startReading() error {
	exists, err := s.disk.holdsStore()
	if err != nil {
		return err
	}
	if !exists {
		return s.disk.errorf(store.ErrNotStore, "the folder is missing or empty")
	}
	return s.startAtNewest(context.Background())
}

func (s *Store) startWriting() error {
	last, err := s.recoverForWriting()
	if err != nil {
		return err
	}
	return s.start(last)
}

func (s *Store) recoverForWriting() (*record, error) {
	// Look before locking, so as to leave no lock file among other people's
	// files, and again after, since another writer may have come and gone.
	if _, err := s.disk.holdsStore(); err != nil {
		return nil, err
	}
	var err error
	if s.lock, err = s.disk.lock(); err != nil {
		return nil, err
	}
	exists, err := s.disk.holdsStore()
	if err != nil {
		return nil, err
	}
	if !exists {
		empty := new(record)
		return empty, diskError(s.disk.dir, s.disk.save(empty))
	}
	last, err := s.disk.load()
	if err != nil {
		return nil, err
	}
	return last, diskError(s.disk.dir, s.disk.sweep(last))
}

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context, metadata []byte) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	s.committing.Lock()
	defer s.committing.Unlock()
	if err := s.readyToWrite(ctx); err != nil {
		return err
	}
	next, err := s.engine.snapshot(ctx, s.last.Load())
	if err != nil {
		return err
	}
	next.Metadata, next.longKeys = append([]byte{}, metadata...), s.longKeys.Load()
	if err := s.disk.save(next); err != nil {
		return s.engine.fail(err)
	}
	s.family.advance(next)
	return nil
}

// Metadata implements [store.Store].
func (s *Store) Metadata() []byte {
	return bytes.Clone(s.last.Load().Metadata)
}

// Stats implements [store.Store]. It counts the engine's write buffers, cache
// and open tables, and an estimate for its list of tables.
func (s *Store) Stats() store.Stats {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if s.closed || s.engine.failure.Err() != nil {
		return store.Stats{}
	}
	m := s.engine.db.Metrics()
	return store.Stats{MemoryBytes: int64(m.MemTable.Size+m.MemTable.ZombieSize) + m.BlockCache.Size + m.FileCache.Size + tablesCost(m)}
}

// Checkpoint saves the last commit in dir, which must not exist yet, as a store
// of its own. Another process can open it while this one goes on.
//
// On the store's own file system it makes a hard link to each table, and
// elsewhere a copy. If it fails, it removes dir and the store goes on working.
func (s *Store) Checkpoint(ctx context.Context, dir string) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	s.committing.Lock()
	defer s.committing.Unlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	if dir == "" {
		return fmt.Errorf("%w: the checkpoint's folder has no name", store.ErrArgument)
	}
	dst := s.disk.beside(dir)
	if _, err := dst.fs.Stat(dir); err == nil {
		return fmt.Errorf("%s: %w: a checkpoint needs a new folder: %w", dir, store.ErrArgument, fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return diskError(dir, err)
	}
	dst, err := dst.hold(osdir.Create)
	if err != nil {
		return diskError(dir, err)
	}
	if err := s.disk.copyTo(dst, s.last.Load()); err != nil {
		return diskError(dir, errors.Join(err, dst.discard()))
	}
	return diskError(dir, dst.close())
}

// Close implements [store.Store]. On the store that [Open] returned, it closes
// the snapshots too.
func (s *Store) Close() error {
	if s != s.family.opened {
		return s.close()
	}
	return errors.Join(s.family.closeSnapshots(), s.close())
}

func (s *Store) close() error {
	s.calls.Lock()
	defer s.calls.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	s.unwatch()
	// Only a sound store knows which commit is on disk, and so what to sweep.
	// Failing it then cuts short the compactions that Close would wait for.
	sound := errors.Is(s.engine.failure.Set(store.ErrClosed), store.ErrClosed)
	err := s.engine.stop()
	if err == nil && sound && s.lock != nil {
		err = s.disk.sweep(s.last.Load())
	}
	return errors.Join(diskError(s.disk.dir, err), s.release())
}

// release gives up the cache, the lock and the folder, or a snapshot's share in them.
func (s *Store) release() (err error) {
	if s != s.family.opened {
		s.family.remove(s)
		return nil
	}
	s.family.budget.cache.Unref()
	if s.lock != nil {
		err = s.lock.Close()
	}
	return diskError(s.disk.dir, errors.Join(err, s.disk.close()))
}

// ready returns the reason, if any, that a call cannot start.
func (s *Store) ready(ctx context.Context) error {
	if s.closed {
		return store.ErrClosed
	}
	if err := s.engine.failure.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *Store) readyToWrite(ctx context.Context) error {
	if s.lock == nil && !s.closed {
		return fmt.Errorf("%s: %w", s.disk.dir, store.ErrReadOnly)
	}
	return s.ready(ctx)
}
