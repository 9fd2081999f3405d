package store

import (
	"context"
	"slices"
)

// Get implements [Store].
func (m *Memory) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	return m.get(ctx, len(keys), rows, found, func(i int) (Key, bool) { return Key{ID: keys[i]}, keys[i] >= 0 })
}

// GetRows implements [Database].
func (m *Memory) GetRows(ctx context.Context, keys []Key, rows []byte, found []bool) error {
	return m.get(ctx, len(keys), rows, found, func(i int) (Key, bool) { return keys[i], true })
}

func (m *Memory) get(ctx context.Context, n int, rows []byte, found []bool, keyAt func(i int) (key Key, wanted bool)) error {
	width, err := widthOf(n, len(rows), len(found))
	if err != nil {
		return err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := m.ready(ctx); err != nil {
		return err
	}
	for i := range n {
		key, wanted := keyAt(i)
		row := m.row(key)
		if found[i] = wanted && row != nil; !found[i] {
			continue
		}
		if err := CopyRow(rows[i*width:][:width], key.ID, row); err != nil {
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
	return m.write(ctx, func() {
		for i, id := range keys {
			if id >= 0 {
				m.set(Key{ID: id}, rows[i*width:][:width])
			}
		}
	})
}

// SetRows implements [Database].
func (m *Memory) SetRows(ctx context.Context, keys []Key, rows []byte) error {
	width, err := CheckSetRows(keys, rows)
	if err != nil {
		return err
	}
	return m.write(ctx, func() {
		for i, key := range keys {
			m.set(key, rows[i*width:][:width])
		}
	})
}

func (m *Memory) set(key Key, row []byte) {
	if m.listed.Load().covers(key, key) && m.row(key) == nil {
		m.listed.Store(nil)
	}
	if old := m.own.rows[key]; len(old) == len(row) {
		copy(old, row)
	} else {
		m.own.put(key, slices.Clone(row))
	}
}

// DeleteRows implements [Database].
func (m *Memory) DeleteRows(ctx context.Context, keys []Key) error {
	return m.write(ctx, func() {
		for _, key := range keys {
			if m.row(key) != nil {
				m.own.put(key, nil)
			}
		}
	})
}

// Scan implements [Store].
func (m *Memory) Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) error {
	return m.ScanRows(ctx, Key{ID: max(first, 0)}, Key{ID: last}, func(key Key, row []byte) error { return visit(key.ID, row) })
}

// ScanRows implements [Database]. If visit stops it, a scan that resumes there
// does not sort the keys again.
func (m *Memory) ScanRows(ctx context.Context, first, last Key, visit func(key Key, row []byte) error) error {
	m.scans.RLock()
	defer m.scans.RUnlock()
	m.mu.RLock()
	listed, err := m.listed.Load(), m.ready(ctx)
	if err == nil && !listed.covers(first, last) {
		listed = &listing{first, last, m.keys(first, last)}
		m.listed.Store(listed)
	}
	m.mu.RUnlock()
	if err != nil {
		return err
	}
	// The lock is free during visit, so that a slow reader holds up no writer.
	var row []byte
	start, _ := slices.BinarySearchFunc(listed.keys, first, Key.Compare)
	for _, key := range listed.keys[start:] {
		if key.Compare(last) > 0 {
			break
		}
		m.mu.RLock()
		row, err = append(row[:0], m.row(key)...), m.ready(ctx)
		m.mu.RUnlock()
		if err == nil && len(row) > 0 {
			err = visit(key, row)
		}
		if err != nil {
			return err
		}
	}
	m.listed.CompareAndSwap(listed, nil)
	return nil
}

func (m *Memory) row(key Key) []byte {
	if row, ok := m.own.rows[key]; ok {
		return row
	}
	return m.committed.rows[key]
}

// keys returns, in order, the keys from first to last that may have a row, at a
// cost that follows the size of the range or of the store, whichever is less.
func (m *Memory) keys(first, last Key) (keys []Key) {
	if first.Compare(last) > 0 {
		return nil
	}
	if span := uint64(last.ID - first.ID); first.Table == last.Table && span < uint64(len(m.own.rows)+len(m.committed.rows)) {
		for i := range int64(span) + 1 {
			keys = append(keys, Key{first.Table, first.ID + i})
		}
		return keys
	}
	for _, rows := range []map[Key][]byte{m.own.rows, m.committed.rows} {
		for key := range rows {
			if first.Compare(key) <= 0 && key.Compare(last) <= 0 {
				keys = append(keys, key)
			}
		}
	}
	slices.SortFunc(keys, Key.Compare)
	return slices.Compact(keys)
}
