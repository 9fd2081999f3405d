package valkey

import (
	"context"
	"hash/crc32"
	"slices"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// Segments stay small, so that MIGRATE moves a hash quickly and one request lists it.
//
// A segment is divided before a write, if its committed or its pending rows have
// outgrown its limit. That is a change like any other: the rows that move are
// pending rows of the new segment and tombstones in the old one, and the next
// record has both. So a crash undoes it, and readers are served from undo hashes.

const (
	// segmentBytes is the greatest limit of a segment. A round adds at most half as
	// much, and a commit joins two hashes, so none exceeds two and a half times this.
	segmentBytes = 32 << 20
	// rowOverhead is what a row counts for beyond its bytes.
	rowOverhead = 128
)

func weight(rows int64, width int) int64 { return rows * int64(width+rowOverhead) }

// load is the number of rows in the fuller of a segment's hashes.
func (seg *segment) load() int64 {
	return max(seg.count, seg.fields.Load()-min(seg.writes.Load(), markers)) - seg.shed
}

// limit differs between segments, so that those that grow alike divide at
// different times.
func (s *Store) limit(seg *segment) int64 {
	return s.client.segmentBytes / 256 * (160 + int64(crc32.Checksum(bytesOf(seg.rows), castagnoli)%96))
}

// makeRoom adds segments until each can take its keys of a round, and returns the
// positions of those keys.
func (s *Store) makeRoom(ctx context.Context, b batch) (grouped, error) {
	for {
		segments := slices.Clone(s.view.segments)
		groups := groupPositions(s.view.route(b), len(segments))
		changed := false
		for i, seg := range segments {
			positions := groups.group(i)
			if len(positions) == 0 || 2*weight(seg.load(), seg.Width) < s.limit(seg) {
				continue
			}
			var err error
			// Rows that come in key order start a segment, and none has to move.
			if !slices.ContainsFunc(positions, func(i int) bool { return b.keys[i].Compare(seg.Top) <= 0 }) {
				changed, err = true, s.extend(ctx, seg)
			} else if weight(seg.load(), seg.Width) > s.limit(seg) && seg.load() > 1 {
				changed, err = true, s.halve(ctx, seg)
			}
			if err != nil {
				return groups, err
			}
		}
		if !changed {
			return groups, nil
		}
	}
}

// newSegment first counts the segment in the root, for whoever has to clear up.
func (s *Store) newSegment(ctx context.Context, first store.Key) (*segment, error) {
	w := s.writer
	w.added++
	tag := addedTag(w.added)
	return &segment{
		extent: extent{Tag: tag, First: first, Top: first, New: true},
		rows:   s.keys.rows(tag), pending: s.keys.pending(tag, w.name, s.view.Commit+1),
	}, s.setRoot(ctx, "added", itoa(w.added))
}

// extend gives the part of seg's range that is above all its rows to a new segment.
func (s *Store) extend(ctx context.Context, seg *segment) error {
	next, err := s.newSegment(ctx, after(seg.Top))
	if err != nil {
		return err
	}
	s.scans.Lock()
	defer s.scans.Unlock()
	s.changeView(func() { s.view.insertAfter(seg, next) })
	return nil
}

// halve moves the lower half of seg's rows to a new segment.
func (s *Store) halve(ctx context.Context, seg *segment) error {
	committed, pending := newSelection(seg.First, seg.Top, scanKeys), newSelection(seg.First, seg.Top, scanKeys)
	if err := s.list(ctx, seg.rows, committed.add); err != nil {
		return err
	}
	if err := s.list(ctx, seg.pending, pending.add); err != nil {
		return err
	}
	if err := s.check(ctx, s.probes(seg)); err != nil {
		return err
	}
	keys := slices.Concat(committed.sorted(), pending.sorted())
	slices.SortFunc(keys, store.Key.Compare)
	if keys = slices.Compact(keys); len(keys) < 2 {
		return s.client.damaged(seg.pending) // it has fields that are none of its rows
	}
	half := len(keys) / 2
	n, _ := slices.BinarySearchFunc(committed.keys, keys[half], store.Key.Compare)
	return s.carve(ctx, seg, keys[:half], committed.keys[:n], keys[half])
}

// carve gives the part of seg's range below cut to a new segment. Its keys are
// those given, and of those, seg's hash of committed rows has the given ones.
func (s *Store) carve(ctx context.Context, seg *segment, keys, committed []store.Key, cut store.Key) error {
	lower, err := s.newSegment(ctx, seg.First)
	if err != nil {
		return err
	}
	if err := s.copyRows(ctx, lower, keys, seg.Width); err != nil {
		return err
	}

	s.scans.Lock()
	defer s.scans.Unlock()
	s.changeView(func() {
		s.view.insertAfter(seg, lower)
		i := slices.Index(s.view.segments, seg)
		s.view.segments[i], s.view.segments[i+1] = lower, seg
		seg.First = cut
		seg.fields.Store(0) // Get must not mind what follows
	})
	if seg.writes.Load() > 0 {
		if err := s.forget(ctx, seg, keys); err != nil {
			return err
		}
	}
	seg.shed += int64(len(committed))
	return s.writeTo(ctx, seg, committed, nil, 0)
}

// copyRows writes the rows that the store has for keys to dst.
func (s *Store) copyRows(ctx context.Context, dst *segment, keys []store.Key, widest int) error {
	for round := range slices.Chunk(keys, s.client.keysPerRound(widest)) {
		rows, err := s.rowsOf(ctx, round)
		if err != nil {
			return err
		}
		keysOf, rowsOf := map[int][]store.Key{}, map[int][]byte{} // by width
		for i, row := range rows {
			if w := len(row); w > 0 {
				keysOf[w], rowsOf[w] = append(keysOf[w], round[i]), append(rowsOf[w], row...)
			}
		}
		for w := range keysOf {
			if err := s.writeTo(ctx, dst, keysOf[w], rowsOf[w], w); err != nil {
				return err
			}
		}
	}
	return nil
}

// forget removes keys from a pending hash, as if they had never been written.
func (s *Store) forget(ctx context.Context, seg *segment, keys []store.Key) error {
	_, err := s.client.pipeline(ctx, func() (commands valkey.Commands) {
		for request := range slices.Chunk(keys, requestKeys) {
			fields := make([]string, len(request))
			for i, key := range request {
				fields[i] = string(fieldOf(appendKey(nil, key)))
			}
			commands = append(commands, s.client.B().Hdel().Key(seg.pending).Field(fields...).Build())
		}
		return commands
	})
	if err != nil {
		return err
	}
	return s.recount(ctx, seg)
}
