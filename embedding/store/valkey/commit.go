package valkey

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/valkey-io/valkey-go"
)

// settling is how many segments move a page under one time-out, at least.
const settling = 64

// Commit implements [store.Store]. Writes and scans wait for it, and Get goes on.
func (s *Store) Commit(ctx context.Context, metadata []byte) error {
	return s.change(ctx, func() error { return s.commit(ctx, append([]byte{}, metadata...)) })
}

// commit replaces the record in the root, which is the moment of the commit, and
// then moves the pending rows into place. Each stage is safe on the servers before
// the next begins, so that whichever node fails, the store is at one commit.
func (s *Store) commit(ctx context.Context, metadata []byte) error {
	s.scans.Lock()
	defer s.scans.Unlock()
	w, v := s.writer, s.view
	next := &record{
		Commit: v.Commit + 1, Metadata: metadata, Writer: w.name, Previous: v.commit,
		Kept: append(slices.Clone(w.kept), v.commit), Added: w.added, Partitions: v.extents(),
	}
	encoded, err := next.encode()
	if err != nil {
		return err
	}
	if err := s.secure(ctx, s.probes(v.segments...)); err != nil {
		return err
	}

	w.inDoubt = true
	if err := s.setRoot(ctx, "record", encoded, stampField, next.id()); err != nil {
		return err
	}
	if err := s.secure(ctx, []probe{s.rootProbe(stampField, next.id())}); err != nil {
		return err
	}

	v = s.keys.viewOf(next)
	s.changeView(func() { s.view = v })
	if err := s.settle(ctx, v, v.segments); err != nil {
		return err
	}
	w.inDoubt = false
	return nil
}

// recoverCommit finishes the last commit, if its writer did not.
func (s *Store) recoverCommit(ctx context.Context, last *record) error {
	v := s.keys.viewOf(last)
	hashes := make([]probe, len(v.segments))
	var unsettled []*segment
	for i, seg := range v.segments {
		hashes[i] = probe{seg.rows, stampField, func(value string, length int64) error {
			stamp := parseStamp(value)
			if seg.count = stamp.rows; stamp.rows < 0 {
				seg.count = length - 1
			}
			if stamp.commit != v.commit {
				unsettled = append(unsettled, seg)
			} else if stamp.moving {
				return s.client.split(last.Commit)
			}
			return nil
		}}
	}
	if err := s.check(ctx, hashes); err != nil {
		return err
	}
	// The rows that are about to be replaced are needed until the root is safe.
	if len(unsettled) > 0 && last.Commit > 0 {
		if err := s.secure(ctx, []probe{s.rootProbe("writer", s.writer.name)}); err != nil {
			return s.fail(ctx, err)
		}
	}
	s.writer.kept = last.Kept
	err := s.settle(ctx, v, unsettled)
	if errors.Is(err, errLost) {
		return s.client.split(last.Commit)
	}
	return err
}

// settle brings segments to the commit of v, a page at a time so that the servers
// stay responsive, and starts the writer on the next. It can be repeated from any
// point, and a cursor that means nothing to a new node only delays it.
func (s *Store) settle(ctx context.Context, v *view, segments []*segment) error {
	if err := s.keep(ctx, v); err != nil {
		return err
	}
	cursors := map[*segment]string{}
	for len(cursors)+len(segments) > 0 {
		for ; len(segments) > 0 && len(cursors) < max(settling, v.partitions()); segments = segments[1:] {
			cursors[segments[0]] = "0"
		}
		moving := slices.Collect(maps.Keys(cursors))
		replies, err := s.client.pipeline(ctx, func() (commands valkey.Commands) {
			for _, seg := range moving {
				commands = append(commands, s.movePage(v, seg, cursors[seg]))
			}
			return commands
		})
		if err != nil {
			return err
		}
		for i, seg := range moving {
			if reply, _ := replies[i].ToMessage(); reply.IsInt64() {
				seg.count, _ = reply.AsInt64()
				delete(cursors, seg)
			} else if cursors[seg], err = reply.ToString(); err != nil {
				return s.client.malformed()
			}
		}
	}
	s.changeView(func() { s.advance(v) })
	return nil
}

func (s *Store) movePage(v *view, seg *segment, cursor string) valkey.Completed {
	keys := []string{seg.rows, seg.pending}
	for _, commit := range s.writer.kept {
		keys = append(keys, s.keys.undo(seg.Tag, commit))
	}
	args := append(v.scriptArgs(seg), strconv.FormatBool(seg.Tombstones), s.keys.undo(seg.Tag, v.Previous), cursor)
	return s.client.eval(settleScript, keys, args...)
}

// scriptArgs returns the arguments of segmentScript.
func (v *view) scriptArgs(seg *segment) []string {
	return []string{v.commit, v.Previous, strconv.FormatBool(seg.New), v.marker(seg.Writes), itoa(seg.Writes), itoa(seg.Fields)}
}

// advance turns the view of a commit that has settled into the writer's.
func (s *Store) advance(v *view) {
	s.view, v.dirty = v, s.writer.dirty
	v.dirty.reset()
	for _, seg := range v.segments {
		seg.pending = s.keys.pending(seg.Tag, s.writer.name, v.Commit+1)
		seg.New, seg.Writes, seg.Fields, seg.Tombstones = false, 0, 0, false
	}
}
