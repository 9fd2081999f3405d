package valkey

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/internal/sticky"
)

// Store is a [store.Store] on Valkey. Once a Set or a Commit has failed or been
// cancelled part-way, or a node has lost data, every call returns that error.
type Store struct {
	client  *client
	keys    layout
	writer  string // names this opening of the store
	lazyLog bool
	failure sticky.Error
	last    atomic.Pointer[record]

	// calls is shared by Get, Set and Scan, and held alone by Commit and Close.
	// It guards the fields below.
	calls      sync.RWMutex
	closed     bool
	inDoubt    bool // whether the pending rows may belong to a commit
	presence   presence
	partitions []partition
	dirty      *filter

	setting sync.Mutex // one Set at a time, so that stamps count up in order
	sealed  []byte     // Set's buffer
}

// partition is one pair of hashes.
type partition struct {
	rows, pending string
	writes        atomic.Int64 // to pending, and acknowledged
}

var _ store.Store = (*Store)(nil)

// Open connects as the store's one writer, and returns it at its last commit,
// creating it if there is none. It finds out for itself whether the server is
// part of a cluster. The URL has this form, with valkeys:// for TLS:
//
//	valkey://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE][?KEY=VALUE&...]
//
//	name     which store, if a server has several ("default")
//	addr     another HOST:PORT of the cluster to try; may repeat
//	timeout  how long to wait for each answer (10s)
//	retries  how often to repeat a request that was refused or cut off (6, over about 3 s)
//	ca       a PEM file of the authorities to trust (the system's)
//
// No error of this package contains the password.
func Open(ctx context.Context, url string, opts ...Option) (*Store, error) {
	o, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("valkey: %w: %w", store.ErrArgument, err)
	}
	for _, opt := range opts {
		opt(&o)
	}
	c, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	s := &Store{client: c, keys: layout(o.name), writer: rand.Text(), failure: sticky.New(), dirty: new(filter)}
	if err := s.recoverLast(ctx); err != nil {
		s.disconnect()
		return nil, err
	}
	return s, nil
}

// recoverLast takes the store over, and clears up after the writers before.
func (s *Store) recoverLast(ctx context.Context) error {
	servers, err := s.client.survey(ctx)
	if err != nil {
		return err
	}
	s.lazyLog = servers.lazyLog
	last, writers, err := s.acquire(ctx, &record{Tags: chooseTags(s.client, servers.primaries)})
	if err != nil {
		return err
	}
	if err := s.settle(ctx, last); errors.Is(err, errLost) {
		return s.client.errorf(store.ErrCorrupt, "its nodes are not all at commit %d: %w", last.Commit, errLost)
	} else if err != nil {
		return err
	}
	s.advance(last)
	for _, writer := range writers {
		if writer == s.writer {
			continue
		}
		if err := s.dismiss(ctx, writer); err != nil {
			return err
		}
	}
	return nil
}

// advance makes r, which has settled, the last commit.
func (s *Store) advance(r *record) {
	s.last.Store(r)
	s.dirty.reset()
	s.partitions = make([]partition, len(r.Tags))
	for p, tag := range r.Tags {
		s.partitions[p].rows = s.keys.rows(tag)
		s.partitions[p].pending = s.keys.pending(tag, s.writer, r.Commit+1)
	}
}

// Metadata implements [store.Store].
func (s *Store) Metadata() []byte { return bytes.Clone(s.last.Load().Metadata) }

// Stats implements [store.Store]. The rows are on the servers, so it counts no memory.
func (s *Store) Stats() store.Stats { return store.Stats{} }

// String returns the store's URL, without credentials or connection settings.
func (s *Store) String() string { return s.client.location() }

// Close implements [store.Store]. If the servers cannot be reached, it leaves
// the rows that were not committed for the next [Open] to delete.
func (s *Store) Close() error {
	s.calls.Lock()
	defer s.calls.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	if !s.inDoubt && !errors.Is(s.failure.Err(), store.ErrUnavailable) {
		s.release()
	}
	s.disconnect()
	return nil
}

func (s *Store) disconnect() {
	s.presence.end()
	s.client.Close()
}

// ready returns the reason, if any, that a call cannot start.
func (s *Store) ready(ctx context.Context) error {
	if s.closed {
		return store.ErrClosed
	}
	if err := s.failure.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

// fail stops the store if err is not nil, and returns the first failure.
func (s *Store) fail(ctx context.Context, err error) error {
	if errors.Is(err, errLost) && s.replaced(ctx) {
		err = s.client.errorf(store.ErrLocked, "it took over while this one was disconnected")
	}
	return s.failure.Set(err)
}
