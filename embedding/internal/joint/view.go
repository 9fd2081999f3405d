package joint

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/suri/suri/embedding/store"
)

// A Layout says where the rows of a commit are.
type Layout struct {
	Head
	Metadata []byte              // as one store would have it
	Owner    func(store.Key) int // the rank that holds a row
}

// Sources are the stores that views read.
type Sources struct {
	Open   func(ctx context.Context, rank int) (store.Database, error)
	Layout func(metadata []byte) (Layout, error) // given that of rank 0

	mu     sync.Mutex
	opened []store.Database // by rank
	closed bool
}

// snapshot returns one of the newest commit of a rank's store, which it opens on first use.
func (s *Sources) snapshot(ctx context.Context, rank int) (store.Database, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, store.ErrClosed
	}
	if rank == len(s.opened) {
		db, err := s.Open(ctx, rank)
		if err != nil {
			return nil, err
		}
		s.opened = append(s.opened, db)
	}
	return s.opened[rank].Snapshot(ctx)
}

func (s *Sources) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, db := range s.opened {
		err = errors.Join(err, db.Close())
	}
	s.opened, s.closed = nil, true
	return err
}

// A View is a read-only [store.Database] of one commit of all ranks.
type View struct {
	sources *Sources
	first   bool // it closes the sources
	layout  Layout
	parts   []part
}

// NewView returns a view of the newest commit. Closing it closes the sources.
func NewView(ctx context.Context, sources *Sources) (*View, error) {
	v, err := sources.view(ctx)
	if err != nil {
		return nil, errors.Join(err, sources.close())
	}
	v.first = true
	return v, nil
}

// view starts again if a writer has decided another commit meanwhile.
func (s *Sources) view(ctx context.Context) (*View, error) {
	var tried []byte
	var failure error
	for {
		root, err := s.snapshot(ctx, 0)
		if err != nil {
			return nil, err
		}
		v, metadata := &View{sources: s, parts: []part{{db: root}}}, root.Metadata()
		if failure == nil || !bytes.Equal(metadata, tried) {
			if failure = v.gather(ctx, metadata); failure == nil {
				return v, nil
			}
		}
		if err := v.Close(); err != nil || bytes.Equal(metadata, tried) {
			return nil, errors.Join(failure, err)
		}
		tried = metadata
	}
}

func (v *View) gather(ctx context.Context, metadata []byte) (err error) {
	if v.layout, err = v.sources.Layout(metadata); err != nil {
		return err
	}
	for rank := 1; rank < v.layout.Ranks; rank++ {
		db, err := v.sources.snapshot(ctx, rank)
		if err != nil {
			return err
		}
		state, err := v.layout.Inspect(rank, db.Metadata())
		if v.parts = append(v.parts, part{db: db, logged: true, undone: state == Ahead}); err != nil {
			return err
		}
	}
	return nil
}

// Snapshot implements [store.Database].
func (v *View) Snapshot(ctx context.Context) (store.Database, error) {
	snapshot, err := v.sources.view(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

// Metadata implements [store.Store].
func (v *View) Metadata() []byte { return bytes.Clone(v.layout.Metadata) }

// Stats implements [store.Store].
func (v *View) Stats() (total store.Stats) {
	for _, p := range v.parts {
		total.MemoryBytes += p.db.Stats().MemoryBytes
	}
	return total
}

// Close implements [store.Store].
func (v *View) Close() (err error) {
	for _, p := range v.parts {
		err = errors.Join(err, p.db.Close())
	}
	if v.first {
		err = errors.Join(err, v.sources.close())
	}
	return err
}

// Get implements [store.Store].
func (v *View) Get(ctx context.Context, ids []int64, rows []byte, found []bool) error {
	width, err := store.CheckGet(ids, rows, found)
	if err != nil {
		return err
	}
	return v.get(ctx, rows, found, width, func(i int) (store.Key, bool) { return store.Key{ID: ids[i]}, ids[i] >= 0 })
}

// GetRows implements [store.Database].
func (v *View) GetRows(ctx context.Context, keys []store.Key, rows []byte, found []bool) error {
	width, err := store.CheckGetRows(keys, rows, found)
	if err != nil {
		return err
	}
	return v.get(ctx, rows, found, width, func(i int) (store.Key, bool) { return keys[i], true })
}

func (v *View) get(ctx context.Context, rows []byte, found []bool, width int, keyAt func(i int) (store.Key, bool)) error {
	clear(found)
	lists := make([][]wanted, len(v.parts))
	for i := range found {
		if key, ok := keyAt(i); ok {
			owner := v.layout.Owner(key)
			lists[owner] = append(lists[owner], wanted{key, i})
		}
	}
	for rank, list := range lists {
		err := v.parts[rank].get(ctx, list, width, func(i int, row []byte) {
			copy(rows[i*width:], row)
			found[i] = true
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Scan implements [store.Store].
func (v *View) Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) error {
	return v.ScanRows(ctx, store.Key{ID: max(first, 0)}, store.Key{ID: last}, func(key store.Key, row []byte) error { return visit(key.ID, row) })
}

// ScanRows implements [store.Database].
func (v *View) ScanRows(ctx context.Context, first, last store.Key, visit func(key store.Key, row []byte) error) error {
	var scans []scan
	for _, p := range v.parts {
		scans = append(scans, func(visit visitor) error { return p.scan(ctx, first, last, visit) })
	}
	if len(scans) == 1 {
		return scans[0](visit)
	}
	return merge(visit, scans...)
}

// Set implements [store.Store].
func (*View) Set(context.Context, []int64, []byte) error { return store.ErrReadOnly }

// SetRows implements [store.Database].
func (*View) SetRows(context.Context, []store.Key, []byte) error { return store.ErrReadOnly }

// DeleteRows implements [store.Database].
func (*View) DeleteRows(context.Context, []store.Key) error { return store.ErrReadOnly }

// Commit implements [store.Store].
func (*View) Commit(context.Context, []byte) error { return store.ErrReadOnly }

// A part is a snapshot of one rank's store.
type part struct {
	db     store.Database
	logged bool // it may have an undo log, which is hidden
	undone bool // and that is applied
}

// A wanted is a key and its position in a batch.
type wanted struct {
	key   store.Key
	index int
}

// get calls give for each row that the part has.
func (p part) get(ctx context.Context, list []wanted, width int, give func(index int, row []byte)) (err error) {
	if p.undone {
		if list, err = p.lookUp(ctx, list, added, 1, func(int, []byte) {}); err != nil {
			return err
		}
		if list, err = p.lookUp(ctx, list, replaced, width, give); err != nil {
			return err
		}
	}
	_, err = p.lookUp(ctx, list, 0, width, give)
	return err
}

// lookUp is get for shifted keys. It returns those that it did not find.
func (p part) lookUp(ctx context.Context, list []wanted, shift uint32, width int, give func(index int, row []byte)) ([]wanted, error) {
	if len(list) == 0 {
		return nil, nil
	}
	keys, rows, found := make([]store.Key, len(list)), make([]byte, len(list)*width), make([]bool, len(list))
	for i, w := range list {
		keys[i] = shifted(w.key, shift)
	}
	if err := p.db.GetRows(ctx, keys, rows, found); err != nil {
		return nil, err
	}
	missing := list[:0]
	for i, w := range list {
		if found[i] {
			give(w.index, rows[i*width:][:width])
		} else {
			missing = append(missing, w)
		}
	}
	return missing, nil
}

func (p part) scan(ctx context.Context, first, last store.Key, visit visitor) error {
	if p.logged {
		last = slices.MinFunc([]store.Key{last, {Table: added - 1, ID: math.MaxInt64}}, store.Key.Compare)
	}
	if first.Compare(last) > 0 {
		return nil
	}
	if !p.undone {
		return p.db.ScanRows(ctx, first, last, visit)
	}
	layer := func(shift uint32) scan {
		return func(visit visitor) error {
			return p.db.ScanRows(ctx, shifted(first, shift), shifted(last, shift), func(key store.Key, row []byte) error {
				if shift == added {
					row = nil
				}
				return visit(shifted(key, shift), row)
			})
		}
	}
	return merge(func(key store.Key, row []byte) error {
		if row == nil {
			return nil
		}
		return visit(key, row)
	}, layer(added), layer(replaced), layer(0))
}
