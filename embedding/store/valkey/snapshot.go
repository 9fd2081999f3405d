package valkey

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// Readers beside the writer.
//
// A reader pins its commit by subscribing to a channel named after it. Once the
// root has a new commit, the writer asks which earlier ones are pinned, and as it
// moves rows into place it saves those they replace in an undo hash for each.
// An undo hash is stamped with the state that it can undo, so a reader whose pin
// went unnoticed gets an error, and never a row of another commit.

// Snapshot implements [store.Database]. While a snapshot is open, the servers
// keep its version of each row that later commits change.
func (s *Store) Snapshot(ctx context.Context) (store.Database, error) {
	s.reads.RLock()
	commit, err := s.view.commit, s.ready(ctx)
	s.reads.RUnlock()
	if err != nil {
		return nil, err
	}
	snapshot := &Store{session: s.session}
	if err := snapshot.pinNewest(ctx); err != nil {
		return nil, err
	}
	if snapshot.view.commit != commit {
		s.unpinOpened()
	}
	return snapshot, nil
}

// pinNewest makes this a reader of the newest commit. The pin is in time if the
// root has not changed since before it.
func (s *Store) pinNewest(ctx context.Context) error {
	pinned, unpin := "", func() {}
	for {
		root, err := s.readRoot(ctx)
		if err == nil && root.last == nil {
			err = s.client.errorf(store.ErrNotStore, "there is no key %s", s.keys.root())
		}
		if err == nil && root.last.id() == pinned {
			if s.view, s.unpin = s.keys.viewOf(root.last), unpin; s.opened {
				s.unpinOpened = unpin
			}
			return nil
		}
		if unpin(); err != nil {
			return err
		}
		pinned = root.last.id()
		channel := s.keys.pin(pinned)
		if err := s.presence.join(ctx, channel); err != nil {
			return err
		}
		unpin = sync.OnceFunc(func() { s.presence.leave(channel) })
	}
}

// fetchCommit is fetch in the view of a commit. It asks the committed hashes
// directly, and leaves to a script whatever they cannot vouch for: a row that they
// lack, and any row while they are at another commit.
func (s *Store) fetchCommit(ctx context.Context, f *fetching) error {
	v := s.view
	var direct, rest []read
	for _, r := range f.reads(false) {
		if r.overtaken.Load() {
			rest = append(rest, r)
		} else {
			direct = append(direct, r)
		}
	}
	var mu sync.Mutex
	err := f.run(ctx, direct, func(r *read) valkey.Completed { return f.hmget(r.rows, stampField, r.positions) },
		func(r *read, values []valkey.ValkeyMessage) (err error) {
			left := r.positions
			if at := parseStamp(text(&values[0])); at.at(v.commit) {
				left, err = f.deliver(r.rows, r.positions, values[1:])
			} else if at.commit != v.Previous && at.commit != "" {
				r.overtaken.Store(true)
			}
			if len(left) > 0 {
				mu.Lock()
				defer mu.Unlock()
				rest = append(rest, read{segment: r.segment, positions: left})
			}
			return err
		})
	if err != nil {
		return err
	}
	return s.readByScript(ctx, f, rest)
}

// readByScript does reads with readScript.
func (s *Store) readByScript(ctx context.Context, f *fetching, reads []read) error {
	v := s.view
	err := f.run(ctx, reads, func(r *read) valkey.Completed {
		command := s.client.B().EvalRo().Script(readScript).Numkeys(3).
			Key(r.rows, r.pending, s.keys.undo(r.Tag, v.commit)).Arg(v.scriptArgs(r.segment)...)
		for _, i := range r.positions {
			command = command.Arg(valkey.BinaryString(f.field(i)))
		}
		return command.Build()
	}, func(r *read, values []valkey.ValkeyMessage) error {
		_, err := f.deliver(r.rows, r.positions, values[1:])
		return err
	})

	// Only the root tells an expired commit from a node that has lost it. And a
	// writer of format 1 moves rows with no sign of it elsewhere.
	expired := errors.Is(err, store.ErrExpired)
	if !expired && (err != nil || !v.format1) {
		return err
	}
	switch root, err := s.readRoot(ctx); {
	case err != nil:
		return err
	case root.last == nil || root.last.id() != v.commit:
		return s.client.errorf(store.ErrExpired, "the writer has gone on from commit %d", v.Commit)
	case expired:
		return s.client.split(v.Commit)
	}
	return nil
}

// keep deletes the undo hashes that no reader needs, and notes the commits whose
// hashes are left. The root must have v already, so that no pin can come too late.
func (s *Store) keep(ctx context.Context, v *view) error {
	channels := make([]string, len(v.Kept))
	for i, commit := range v.Kept {
		channels[i] = s.keys.pin(commit)
	}
	pinned, err := s.presence.subscribed(ctx, channels...)
	if err != nil {
		return err
	}
	var kept, unneeded []string
	for i, commit := range v.Kept {
		if pinned[i] {
			kept = append(kept, commit)
		} else if slices.Contains(s.writer.kept, commit) {
			for _, seg := range v.segments {
				unneeded = append(unneeded, s.keys.undo(seg.Tag, commit))
			}
		}
	}
	s.writer.kept = kept
	return s.client.unlink(ctx, unneeded)
}
