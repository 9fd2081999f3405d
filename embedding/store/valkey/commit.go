package valkey

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/valkey-io/valkey-go"
	"golang.org/x/sync/errgroup"
)

// record is one commit, as the root holds it.
type record struct {
	Commit   int64    `json:"commit"`   // 0 for a new store
	Metadata []byte   `json:"metadata"` // nil for a new store
	Tags     []string `json:"tags"`     // of each partition
	// Whose pending hashes hold this commit's rows until they have settled,
	// and the stamp of each.
	Writer string        `json:"writer"`
	Writes map[int]int64 `json:"writes"`
}

// recordField is the key under which a record is sealed.
const recordField = "\x00\x00\x00\x00\x00\x00\x00\x00"

func (r *record) encode() (string, error) {
	data, err := json.Marshal(r)
	return string(appendSealed(nil, 0, data)[keySize:]), err
}

func decodeRecord(value string) (r *record, ok bool) {
	r = new(record)
	data, ok := unseal(recordField, value)
	return r, ok && json.Unmarshal(data, r) == nil && len(r.Tags) > 0
}

// Commit implements [store.Store]. Other calls wait for it.
func (s *Store) Commit(ctx context.Context, metadata []byte) error {
	s.calls.Lock()
	defer s.calls.Unlock()
	if err := s.ready(ctx); err != nil {
		return err
	}
	return s.fail(ctx, s.commit(ctx, metadata))
}

func (s *Store) commit(ctx context.Context, metadata []byte) error {
	last := s.last.Load()
	next := &record{
		Commit: last.Commit + 1, Metadata: append([]byte{}, metadata...),
		Tags: last.Tags, Writer: s.writer, Writes: map[int]int64{},
	}
	hashes := make([]string, len(s.partitions))
	for p := range s.partitions {
		hashes[p], next.Writes[p] = s.partitions[p].rows, s.partitions[p].writes.Load()
	}
	encoded, err := next.encode()
	if err != nil {
		return err
	}

	// Every row must be safe on its node before the root says so.
	if err := s.announce(ctx); err != nil {
		return err
	}
	if err := s.awaitLog(ctx, hashes...); err != nil {
		return err
	}
	if err := s.checkStamps(ctx); err != nil {
		return err
	}

	s.inDoubt = true
	if _, err := s.client.do(ctx, func() valkey.Completed {
		return s.client.eval(commitScript, []string{s.keys.root()}, s.writer, encoded)
	}); err != nil {
		return err
	}
	if err := s.settle(ctx, next); err != nil {
		return err
	}
	s.advance(next)
	s.inDoubt = false
	return nil
}

// checkStamps checks that every partition holds all that it has acknowledged.
func (s *Store) checkStamps(ctx context.Context) error {
	var reads []read
	for p := range s.partitions {
		reads = append(reads, s.newRead(p, false, nil), s.newRead(p, true, nil))
	}
	return s.run(ctx, reads, "", nil)
}

// settle moves a commit's rows into place, all partitions at once, a page at a
// time so that the servers stay responsive. It can be repeated from any point.
func (s *Store) settle(ctx context.Context, r *record) error {
	cursors, err := s.unsettled(ctx, r)
	if err != nil || len(cursors) == 0 {
		return err
	}
	// The rows that are about to be replaced are needed until the root is safe.
	if err := s.awaitLog(ctx, s.keys.root()); err != nil {
		return err
	}
	for len(cursors) > 0 {
		moving := slices.Collect(maps.Keys(cursors))
		replies, err := s.client.pipeline(ctx, func() (commands valkey.Commands) {
			for _, p := range moving {
				keys := []string{s.keys.rows(r.Tags[p]), s.keys.pending(r.Tags[p], r.Writer, r.Commit)}
				commands = append(commands, s.client.eval(settleScript, keys, itoa(r.Commit), itoa(r.Writes[p]), cursors[p]))
			}
			return commands
		})
		if err != nil {
			return err
		}
		for i, p := range moving {
			if cursors[p], err = replies[i].ToString(); valkey.IsValkeyNil(err) {
				delete(cursors, p)
			} else if err != nil {
				return s.client.malformed()
			}
		}
	}
	return nil
}

// unsettled returns a first cursor for each partition that is not at commit r.
func (s *Store) unsettled(ctx context.Context, r *record) (map[int]string, error) {
	replies, err := s.client.pipeline(ctx, func() (commands valkey.Commands) {
		for _, tag := range r.Tags {
			commands = append(commands, s.client.B().Hget().Key(s.keys.rows(tag)).Field(commitStamp).Build())
		}
		return commands
	})
	if err != nil {
		return nil, err
	}
	cursors := map[int]string{}
	for p, reply := range replies {
		if at, err := reply.AsInt64(); err != nil || at != r.Commit {
			cursors[p] = "0"
		}
	}
	return cursors, nil
}

// awaitLog waits until the nodes that hold these keys have synced every write so
// far. It has nothing to do unless they sync their logs once a second.
func (s *Store) awaitLog(ctx context.Context, keys ...string) error {
	if !s.lazyLog {
		return nil
	}
	c := s.client
	nodes, ctx := errgroup.WithContext(ctx)
	for _, key := range keys {
		nodes.Go(func() error {
			_, err := c.pipeline(ctx, func() valkey.Commands {
				return valkey.Commands{
					c.eval(touchScript, []string{key + ":touch"}),
					c.B().Waitaof().Numlocal(1).Numreplicas(0).Timeout(0).Build(),
				}
			})
			return err
		})
	}
	return nodes.Wait()
}
