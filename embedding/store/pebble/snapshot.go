package pebble

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/suri/suri/embedding/store"
)

// A snapshot is a read-only engine of its own on the tables of one commit, which
// never change. So it is exactly that commit, and needs nothing of the writer but
// that those tables stay on disk.

// A family is a store that was opened, and its snapshots.
type family struct {
	opened *Store
	budget *budget // they share its cache

	// mu is also held to replace the opened store's last commit, so that a snapshot
	// is either of the new commit or known when the old one's tables are released.
	mu        sync.Mutex
	snapshots map[*Store]bool // nil once the opened store is closing
}

// Snapshot implements [store.Database]. Snapshots share the store's memory. The
// tables that only a closed snapshot needed are deleted at the next commit.
func (s *Store) Snapshot(ctx context.Context) (store.Database, error) {
	s.calls.RLock()
	closed := s.closed
	s.calls.RUnlock()
	opened := s.family.opened
	opened.calls.RLock()
	defer opened.calls.RUnlock()
	if closed || opened.closed {
		return nil, store.ErrClosed
	}
	if err := opened.ready(ctx); err != nil && opened.lock != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	snapshot := &Store{disk: s.disk, family: s.family}
	snapshot.calls.Lock() // the opened store may want to close it before it has started
	defer snapshot.calls.Unlock()
	err := s.family.add(snapshot)
	if err == nil && opened.lock != nil {
		err = snapshot.start(snapshot.last.Load())
	} else if err == nil {
		err = snapshot.startAtNewest(ctx)
	}
	if err != nil {
		snapshot.closed = true
		s.family.remove(snapshot)
		return nil, err
	}
	return snapshot, nil
}

// startAtNewest starts a reader at the commit that the folder has now, and tries
// again for as long as a writer elsewhere replaces that before it has started.
func (s *Store) startAtNewest(ctx context.Context) error {
	for {
		last, err := s.disk.load()
		if err == nil {
			err = s.start(last)
		}
		if !errors.Is(err, store.ErrExpired) {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// add enrols a snapshot of the opened store's last commit.
func (f *family) add(snapshot *Store) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.snapshots == nil {
		return store.ErrClosed
	}
	snapshot.last.Store(f.opened.last.Load())
	f.snapshots[snapshot] = true
	return nil
}

func (f *family) remove(snapshot *Store) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.snapshots, snapshot)
}

// advance makes next, which is durable, the last commit, and releases the tables
// that neither it nor a snapshot needs.
func (f *family) advance(next *record) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.opened.last.Store(next)
	needed := []*record{next}
	for snapshot := range f.snapshots {
		needed = append(needed, snapshot.last.Load())
	}
	f.opened.engine.files.unpinAllBut(needed)
}

// closeSnapshots closes all the snapshots, and allows no more.
func (f *family) closeSnapshots() (err error) {
	f.mu.Lock()
	snapshots := slices.Collect(maps.Keys(f.snapshots))
	f.snapshots = nil
	f.mu.Unlock()
	for _, snapshot := range snapshots {
		err = errors.Join(err, snapshot.Close())
	}
	return err
}
