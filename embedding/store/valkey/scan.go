package valkey

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/embedding/store"
)

const (
	// scanKeys is how many keys a scan holds, over all partitions.
	scanKeys = 4 << 20
	// stepKeys is how many of them it takes from a partition at a time, at least.
	stepKeys = 256
	// listings is how many segments it lists at once.
	listings = 4
)

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, first, last int64, visit func(key int64, row []byte) error) error {
	return s.ScanRows(ctx, store.Key{ID: max(first, 0)}, store.Key{ID: last}, func(key store.Key, row []byte) error {
		return visit(key.ID, row)
	})
}

// ScanRows implements [store.Database]. It reads only the segments that overlap
// the range. If visit stops it, a scan that resumes there lists none of them again.
func (s *Store) ScanRows(ctx context.Context, first, last store.Key, visit func(key store.Key, row []byte) error) error {
	return s.scan(ctx, first, last, scanKeys, visit)
}

// A window is one partition's keys in a range that lies within one segment. It
// may have keys that have no row.
type window struct {
	first, last store.Key
	keys        []store.Key
	segment     *segment
	sets        int64 // of the segment, before it was listed
}

// scan merges the partitions' windows, which hold up to limit keys together.
func (s *Store) scan(ctx context.Context, first, last store.Key, limit int, visit func(key store.Key, row []byte) error) error {
	s.scans.RLock()
	defer s.scans.RUnlock()
	if err := s.ready(ctx); err != nil || first.Compare(last) > 0 {
		return err
	}
	windows := s.resume(first)
	for {
		var refills errgroup.Group
		refills.SetLimit(listings)
		for p := range windows {
			if w := &windows[p]; w.segment == nil || w.last.Compare(first) < 0 {
				refills.Go(func() error { return s.refill(ctx, w, p, first, last, max(limit/len(windows), 1)) })
			}
		}
		if err := refills.Wait(); err != nil {
			return s.failRead(ctx, err)
		}
		keys, end := nextKeys(windows, first, last)
		if err := s.visitRows(ctx, keys, visit); err != nil {
			s.stopped.Store(&windows)
			return err
		}
		if end == last {
			return nil
		}
		first = after(end)
	}
}

// resume returns a window for each partition: that of the last scan if it still
// holds from first on, and otherwise an empty one.
func (s *Store) resume(first store.Key) []window {
	stopped := s.stopped.Swap(nil)
	if stopped == nil {
		return make([]window, s.view.partitions())
	}
	for p, w := range *stopped {
		i := s.view.find(p, first)
		unchanged := s.view.segments[i] == w.segment && w.segment.sets.Load() == w.sets && w.last.Compare(s.view.last(i)) <= 0
		if !unchanged || first.Compare(w.first) < 0 {
			(*stopped)[p] = window{}
		}
	}
	return *stopped
}

// nextKeys returns all the windows' keys from first to some end, in order.
func nextKeys(windows []window, first, last store.Key) (keys []store.Key, end store.Key) {
	step := max(stepKeys, laneKeys/len(windows))
	end = last
	for p := range windows {
		w := &windows[p]
		n, _ := slices.BinarySearchFunc(w.keys, first, store.Key.Compare)
		w.first, w.keys, end = first, w.keys[n:], least(end, w.last)
		if len(w.keys) > step {
			end = least(end, w.keys[step-1])
		}
	}
	for _, w := range windows {
		for _, key := range w.keys {
			if key.Compare(end) > 0 {
				break
			}
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, store.Key.Compare)
	return keys, end
}

// refill makes w a window of partition p that begins at first.
func (s *Store) refill(ctx context.Context, w *window, p int, first, last store.Key, limit int) error {
	v := s.view
	i := v.find(p, first)
	seg := v.segments[i]
	*w = window{first: first, last: least(last, v.last(i)), segment: seg, sets: seg.sets.Load()}

	// If the range has few more ids than the segment has rows, try them all.
	length, err := s.client.length(ctx, seg.rows)
	if err != nil {
		return err
	}
	if span := uint64(w.last.ID - first.ID); first.Table == w.last.Table && span/uint64(v.partitions()) < uint64(max(length, seg.fields.Load())) {
		w.last.ID = first.ID + int64(min(span, uint64(min(limit, roundKeys)*v.partitions())))
		for key := first; ; key.ID++ {
			if partitionOf(key, v.partitions()) == p {
				w.keys = append(w.keys, key)
			}
			if key == w.last {
				return nil
			}
		}
	}

	// A key of a commit passes through these hashes in this order, so none is missed.
	hashes := []string{seg.pending, seg.rows}
	if v.dirty == nil {
		hashes = append(hashes, s.keys.undo(seg.Tag, v.commit))
	}
	lowest := newSelection(first, w.last, limit)
	for _, hash := range hashes {
		if err := s.list(ctx, hash, lowest.add); err != nil {
			return err
		}
	}
	w.keys = lowest.sorted()
	w.last = lowest.last
	if v.dirty == nil {
		return s.readByScript(ctx, &fetching{client: s.client}, []read{{segment: seg}})
	}
	return s.check(ctx, s.probes(seg))
}

func (s *Store) visitRows(ctx context.Context, keys []store.Key, visit func(key store.Key, row []byte) error) error {
	var buffer []byte
	for round := range slices.Chunk(keys, laneKeys) {
		rows, err := s.rowsOf(ctx, round)
		if err != nil {
			return s.failRead(ctx, err)
		}
		for i, key := range round {
			if rows[i] == nil {
				continue
			}
			buffer = append(buffer[:0], rows[i]...)
			if err := visit(key, buffer); err != nil {
				return err
			}
		}
	}
	return nil
}

// rowsOf returns the row of each key, or nil. The rows must not be changed.
func (s *Store) rowsOf(ctx context.Context, keys []store.Key) ([][]byte, error) {
	rows := make([][]byte, len(keys))
	return rows, s.fetch(ctx, batch{keys: keys}, func(i int, row []byte) error { rows[i] = row; return nil })
}
