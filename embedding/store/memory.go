package store

import (
	"bytes"
	"context"
	"maps"
	"sync"
	"sync/atomic"
)

// Memory is a [Database] that lives in the process's memory.
type Memory struct {
	*commits
	// own hides the committed rows, and nil in it stands for no row. A writer has
	// its changes since the last commit there. A snapshot has what later commits
	// replaced.
	own      rowMap
	metadata []byte
	closed   bool
	scans    sync.RWMutex // shared by scans in progress, for Close to wait on

	// listed is the last scan's, unless that came to its end or a row has been added in its range.
	listed atomic.Pointer[listing]
}

// A listing has, in order, the keys from first to last that may have a row.
type listing struct {
	first, last Key
	keys        []Key
}

func (l *listing) covers(first, last Key) bool {
	return l != nil && l.first.Compare(first) <= 0 && last.Compare(l.last) <= 0
}

// commits is what a Memory shares with its snapshots.
type commits struct {
	mu        sync.RWMutex // guards each Memory too
	committed rowMap       // its rows are never written in place
	newest    []byte       // the last commit's metadata
	snapshots map[*Memory]bool
}

// rowMap is rows and their total size.
type rowMap struct {
	rows  map[Key][]byte
	bytes int
}

func newRowMap() rowMap { return rowMap{rows: map[Key][]byte{}} }

func (m *rowMap) put(key Key, row []byte) {
	m.bytes += len(row) - len(m.rows[key])
	m.rows[key] = row
}

var _ Database = (*Memory)(nil)

// NewMemory returns an empty store.
func NewMemory() *Memory {
	return &Memory{commits: &commits{committed: newRowMap(), snapshots: map[*Memory]bool{}}, own: newRowMap()}
}

// Reopen returns a new store that holds m's last commit, as reopening a store
// on disk would. It works whether or not m is closed, and leaves m as it is.
func (m *Memory) Reopen() *Memory {
	m.mu.RLock()
	defer m.mu.RUnlock()
	reopened := NewMemory()
	reopened.committed = rowMap{maps.Clone(m.committed.rows), m.committed.bytes}
	reopened.newest, reopened.metadata = m.newest, m.newest
	return reopened
}

// Snapshot implements [Database].
func (m *Memory) Snapshot(ctx context.Context) (Database, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.ready(ctx); err != nil {
		return nil, err
	}
	snapshot := &Memory{commits: m.commits, own: newRowMap(), metadata: m.newest}
	m.snapshots[snapshot] = true
	return snapshot, nil
}

// Commit implements [Store].
func (m *Memory) Commit(ctx context.Context, metadata []byte) error {
	return m.write(ctx, func() {
		for key, row := range m.own.rows {
			for snapshot := range m.snapshots {
				if _, kept := snapshot.own.rows[key]; !kept {
					snapshot.own.put(key, m.committed.rows[key])
				}
			}
			if m.committed.put(key, row); row == nil {
				delete(m.committed.rows, key)
			}
		}
		m.own, m.metadata = newRowMap(), append([]byte{}, metadata...)
		m.newest = m.metadata
	})
}

// Metadata implements [Store].
func (m *Memory) Metadata() []byte {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return bytes.Clone(m.metadata)
}

// Stats implements [Store]. It counts the bytes of the rows alone.
func (m *Memory) Stats() Stats {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.closed {
		return Stats{}
	}
	return Stats{MemoryBytes: int64(m.own.bytes + m.committed.bytes)}
}

// Close implements [Store].
func (m *Memory) Close() error {
	m.scans.Lock()
	defer m.scans.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed, m.own = true, rowMap{}
	m.listed.Store(nil)
	delete(m.snapshots, m)
	return nil
}

func (m *Memory) ready(ctx context.Context) error {
	if m.closed {
		return ErrClosed
	}
	return ctx.Err()
}

// write makes a change under the lock, if the store can take one.
func (m *Memory) write(ctx context.Context, change func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.snapshots[m] {
		return ErrReadOnly
	}
	if err := m.ready(ctx); err != nil {
		return err
	}
	change()
	return nil
}
