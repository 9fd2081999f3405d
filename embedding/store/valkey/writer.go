package valkey

import (
	"context"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// One writer at a time.
//
// The root names the writer, which stays subscribed to a channel of its own.
// Another may take over once that channel has no subscriber, so a killed
// process frees the store at once, with no lease to run out. A writer that was
// merely disconnected can then do no harm: its rows go to hashes that only its
// own commit would use, and the root refuses that commit.

// releaseTimeout bounds the tidying that Close does.
const releaseTimeout = time.Second

// presence is a writer's subscription.
type presence struct {
	connection valkey.DedicatedClient
	broken     <-chan error
}

func (p *presence) end() {
	if p.connection != nil {
		p.connection.Close()
	}
	*p = presence{}
}

// announce subscribes the writer, unless it still is subscribed.
func (s *Store) announce(ctx context.Context) error {
	select {
	case <-s.presence.broken:
	default:
		if s.presence.connection != nil {
			return nil
		}
	}
	return s.client.retry(ctx, func(ctx context.Context) error {
		s.presence.end()
		connection, _ := s.client.Dedicate() // Close releases it too
		s.presence = presence{connection, connection.SetPubSubHooks(valkey.PubSubHooks{OnMessage: func(valkey.PubSubMessage) {}})}
		return connection.Do(ctx, connection.B().Ssubscribe().Channel(s.keys.presence(s.writer)).Build()).Error()
	})
}

// acquire makes this the store's writer. It returns the last commit, which for a
// new store is empty, and the writers that may have pending rows, this one too.
func (s *Store) acquire(ctx context.Context, empty *record) (last *record, writers []string, err error) {
	if err := s.announce(ctx); err != nil {
		return nil, nil, err
	}
	encoded, err := empty.encode()
	if err != nil {
		return nil, nil, err
	}
	reply, err := s.client.do(ctx, func() valkey.Completed {
		return s.client.eval(acquireScript, []string{s.keys.root(), s.keys.writers()},
			s.writer, s.keys.presence(""), itoa(formatVersion), encoded)
	})
	if err != nil {
		return nil, nil, err
	}
	stored, err := reply.AsStrSlice()
	if err != nil || len(stored) < 2 {
		return nil, nil, s.client.malformed()
	}
	switch version, _ := strconv.Atoi(stored[0]); {
	case version > formatVersion:
		return nil, nil, s.client.errorf(store.ErrNewerFormat, "it has version %d, and this release reads up to %d", version, formatVersion)
	case version != formatVersion:
		return nil, nil, s.client.errorf(store.ErrNotStore, "the key %s holds something else", s.keys.root())
	}
	last, ok := decodeRecord(stored[1])
	if !ok {
		return nil, nil, s.client.errorf(store.ErrCorrupt, "the commit record in %s fails its checksum", s.keys.root())
	}
	return last, stored[2:], nil
}

// dismiss deletes a writer's rows since the last commit, and then its name.
func (s *Store) dismiss(ctx context.Context, writer string) error {
	c, last := s.client, s.last.Load()
	_, err := c.pipeline(ctx, func() (commands valkey.Commands) {
		for _, tag := range last.Tags {
			commands = append(commands, c.B().Unlink().Key(s.keys.pending(tag, writer, last.Commit+1)).Build())
		}
		return commands
	})
	if err == nil {
		_, err = c.do(ctx, func() valkey.Completed {
			return c.eval(releaseScript, []string{s.keys.root(), s.keys.writers()}, writer)
		})
	}
	return err
}

// release gives the store up. If it cannot, the next writer does it instead.
func (s *Store) release() {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	_ = s.dismiss(ctx, s.writer)
}

// replaced reports whether the store is known to have another writer now.
func (s *Store) replaced(ctx context.Context) bool {
	c := s.client
	reply, err := c.do(ctx, func() valkey.Completed { return c.B().Hget().Key(s.keys.root()).Field("writer").Build() })
	if err != nil {
		return false
	}
	writer, err := reply.ToString()
	return err == nil && writer != s.writer
}
