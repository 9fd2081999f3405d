package valkey

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/internal/sticky"
)

// One writer at a time.
//
// The root names the writer, which stays subscribed to a channel of its own.
// Another may take over once no node has a subscriber, so a killed process frees
// the store at once, with no lease to run out. A writer that was merely
// disconnected can then do no harm: its rows go to hashes that only its own
// commit would use, and the root refuses that commit.

// releaseTimeout bounds the tidying that Close does.
const releaseTimeout = time.Second

type writer struct {
	name    string
	failure sticky.Error
	dirty   *filter

	inDoubt  bool     // whether the pending rows may belong to a commit
	upgraded bool     // whether no segment is uncut
	kept     []string // the commits that have undo hashes
	added    int64    // as in a record
	sealed   []byte   // the buffer of a write
}

// takeOver makes this the store's writer, and clears up after those before.
func (s *Store) takeOver(ctx context.Context) error {
	s.writer = &writer{name: rand.Text(), failure: sticky.New(), dirty: new(filter)}
	writers, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	root, err := s.readRoot(ctx)
	if err != nil {
		return err
	}
	if root.writer != s.writer.name {
		return s.fail(ctx, s.client.lost())
	}
	s.writer.added = root.last.Added
	if err := s.recoverCommit(ctx, root.last); err != nil {
		return err
	}
	for _, name := range writers {
		if name == s.writer.name {
			continue
		}
		if err := s.dismiss(ctx, name, root.added); err != nil {
			return err
		}
	}
	return nil
}

// acquire puts this writer's name in the root, and returns the writers that may
// have pending rows.
func (s *Store) acquire(ctx context.Context) (writers []string, err error) {
	c, name := s.client, s.writer.name
	primaries, err := c.survey(ctx)
	if err != nil {
		return nil, err
	}
	empty, err := newRecord(chooseTags(c, primaries)).encode()
	if err != nil {
		return nil, err
	}
	root, err := s.readRoot(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.presence.join(ctx, s.keys.alive(name)); err != nil {
		return nil, err
	}
	if root.writer != "" {
		if alive, err := s.presence.subscribed(ctx, s.keys.alive(root.writer)); err != nil {
			return nil, err
		} else if alive[0] {
			return nil, fmt.Errorf("%s: %w", s, store.ErrLocked)
		}
	}
	return query(ctx, c, valkey.ValkeyResult.AsStrSlice, func() valkey.Completed {
		return c.eval(acquireScript, []string{s.keys.root(), s.keys.writers()},
			name, root.writer, s.keys.alive(root.writer), itoa(formatVersion), empty)
	})
}

// setRoot sets fields of the root, unless another writer has taken over.
func (s *Store) setRoot(ctx context.Context, fieldsAndValues ...string) error {
	return s.client.do(ctx, func() valkey.Completed {
		return s.client.eval(rootScript, []string{s.keys.root()}, slices.Concat([]string{s.writer.name}, fieldsAndValues)...)
	})
}

// dismiss deletes a writer's rows since the last commit, and then its name. It
// may have added segments up to the given number.
func (s *Store) dismiss(ctx context.Context, name string, added int64) error {
	var hashes []string
	for _, seg := range s.view.segments {
		hashes = append(hashes, s.keys.pending(seg.Tag, name, s.view.Commit+1))
	}
	for n := s.view.Added + 1; n <= added; n++ {
		hashes = append(hashes, s.keys.pending(addedTag(n), name, s.view.Commit+1))
	}
	if err := s.client.unlink(ctx, hashes); err != nil {
		return err
	}
	return s.client.do(ctx, func() valkey.Completed {
		return s.client.eval(releaseScript, []string{s.keys.root(), s.keys.writers()}, name)
	})
}

// release gives the store up. If it cannot, the next writer does it instead.
func (s *Store) release() {
	if s.writer.inDoubt || errors.Is(s.writer.failure.Err(), store.ErrUnavailable) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	_ = s.dismiss(ctx, s.writer.name, s.writer.added)
}

// replaced reports whether the store is known to have another writer now.
func (s *Store) replaced(ctx context.Context) bool {
	root, err := s.readRoot(ctx)
	return err == nil && root.writer != "" && root.writer != s.writer.name
}
