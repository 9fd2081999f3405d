package store

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
)

// Memory is a [Store] that lives in the process's memory.
type Memory struct {
	mu        sync.RWMutex
	pending   map[int64][]byte // set since the last commit; hides committed
	committed map[int64][]byte // its rows are never written in place
	metadata  []byte
	bytes     struct{ pending, committed int } // of their rows
	closed    bool
}

// NewMemory returns an empty store.
func NewMemory() *Memory {
	return &Memory{pending: map[int64][]byte{}, committed: map[int64][]byte{}}
}

// Reopen returns a new store that holds m's last commit, as reopening a store
// on disk would. It works whether or not m is closed, and leaves m as it is.
func (m *Memory) Reopen() *Memory {
	m.mu.RLock()
	defer m.mu.RUnlock()
	reopened := &Memory{pending: map[int64][]byte{}, committed: maps.Clone(m.committed), metadata: m.metadata}
	reopened.bytes.committed = m.bytes.committed
	return reopened
}

// Get implements [Store].
func (m *Memory) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	width, err := CheckGet(keys, rows, found)
	if err != nil {
		return err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := m.ready(ctx); err != nil {
		return err
	}
	for i, key := range keys {
		row := m.row(key)
		if found[i] = row != nil; !found[i] {
			continue
		}
		if err := CopyRow(rows[i*width:][:width], key, row); err != nil {
			return err
		}
	}
	return nil
}

// Set implements [Store].
func (m *Memory) Set(ctx context.Context, keys []int64, rows []byte) error {
	width, err := CheckSet(keys, rows)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.ready(ctx); err != nil {
		return err
	}
	for i, key := range keys {
		if key >= 0 {
			old := m.pending[key]
			m.bytes.pending += width - len(old)
			m.pending[key] = append(old[:0], rows[i*width:][:width]...)
		}
	}
	return nil
}

// Scan implements [Store].
func (m *Memory) Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := m.ready(ctx); err != nil {
		return err
	}
	for _, key := range m.keys(max(first, 0), last) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(key, m.row(key)); err != nil {
			return err
		}
	}
	return nil
}

// Commit implements [Store].
func (m *Memory) Commit(ctx context.Context, metadata []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.ready(ctx); err != nil {
		return err
	}
	for key, row := range m.pending {
		m.bytes.committed += len(row) - len(m.committed[key])
		m.committed[key] = row
	}
	m.pending, m.bytes.pending = map[int64][]byte{}, 0
	m.metadata = append([]byte{}, metadata...)
	return nil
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
	return Stats{MemoryBytes: int64(m.bytes.pending + m.bytes.committed)}
}

// Close implements [Store].
func (m *Memory) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed, m.pending = true, nil
	return nil
}

func (m *Memory) ready(ctx context.Context) error {
	if m.closed {
		return ErrClosed
	}
	return ctx.Err()
}

func (m *Memory) row(key int64) []byte {
	if row, ok := m.pending[key]; ok {
		return row
	}
	return m.committed[key]
}

// keys returns the keys from first to last in order, at a cost that follows the
// size of the range or of the store, whichever is less.
func (m *Memory) keys(first, last int64) (keys []int64) {
	if last < first {
		return nil
	}
	if last-first < int64(len(m.pending)+len(m.committed)) {
		for i := range last - first + 1 {
			if m.row(first+i) != nil {
				keys = append(keys, first+i)
			}
		}
		return keys
	}
	for _, rows := range []map[int64][]byte{m.pending, m.committed} {
		for key := range rows {
			if first <= key && key <= last {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
