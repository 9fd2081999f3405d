package valkey

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/embedding/store"
)

// Store is a [store.Database] on Valkey. Once a write or a Commit has failed or
// been cancelled part-way, or a node has lost data, every call of the writer
// returns that error. The calls of a reader fail one by one.
type Store struct {
	*session
	opened bool    // whether Open returned it, so that its Close ends the session
	writer *writer // nil in a reader
	unpin  func()  // lets the writer reclaim a reader's commit

	// The locks are taken in this order, each only if needed. So a write holds
	// up no read, and a commit holds up a Get only while it replaces the view.
	writing sync.Mutex   // one write or commit at a time; guards the writer
	scans   sync.RWMutex // shared by scans; held alone to commit, or to add a segment
	reads   sync.RWMutex // shared by Get; held alone, with the others, to change what follows
	closed  bool
	view    *view

	stopped atomic.Pointer[[]window] // of the last scan that was stopped early
}

// A session is the connections that a store shares with its snapshots.
type session struct {
	client   *client
	keys     layout
	presence *presence
	// unpinOpened is the unpin of the store that Open returned, if that is a reader.
	unpinOpened func()
}

var _ store.Database = (*Store)(nil)

// Open connects as the store's one writer, and returns it at its last commit,
// creating it if there is none; but see [ReadOnly]. It finds out for itself
// whether the server is part of a cluster. The URL has this form, with
// valkeys:// for TLS:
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
	s := &Store{session: &session{c, layout(o.name), newPresence(c), func() {}}, opened: true}
	start := s.takeOver
	if o.readOnly {
		start = s.pinNewest
	}
	if err := start(ctx); err != nil {
		s.disconnect()
		return nil, err
	}
	return s, nil
}

// Metadata implements [store.Store].
func (s *Store) Metadata() []byte {
	s.reads.RLock()
	defer s.reads.RUnlock()
	return bytes.Clone(s.view.Metadata)
}

// Stats implements [store.Store]. The rows are on the servers, so it counts no memory.
func (s *Store) Stats() store.Stats { return store.Stats{} }

// String returns the store's URL, without credentials or connection settings.
func (s *Store) String() string { return s.client.location() }

// Close implements [store.Store]. If the servers cannot be reached, it leaves
// the rows that were not committed for the next [Open] to delete.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.scans.Lock()
	defer s.scans.Unlock()
	s.reads.Lock()
	defer s.reads.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	if s.writer == nil {
		s.unpin()
	} else {
		s.release()
	}
	if s.opened {
		s.disconnect()
	}
	return nil
}

func (s *session) disconnect() {
	s.client.closed.Store(true)
	s.presence.end()
	s.client.Close()
}

// ready returns the reason, if any, that a call cannot start.
func (s *Store) ready(ctx context.Context) error {
	if s.closed || s.client.closed.Load() {
		return store.ErrClosed
	}
	if s.writer != nil && s.writer.failure.Err() != nil {
		return s.writer.failure.Err()
	}
	return ctx.Err()
}

// change does a write or a commit, whose failure stops the store.
func (s *Store) change(ctx context.Context, do func() error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.writer == nil && !s.closed {
		return fmt.Errorf("%s: %w", s, store.ErrReadOnly)
	}
	if err := s.ready(ctx); err != nil {
		return err
	}
	// After a restart of the server, hold the store again as soon as possible.
	err := s.presence.revive(ctx)
	if err == nil {
		err = s.upgrade(ctx)
	}
	if err == nil {
		err = do()
	}
	return s.fail(ctx, err)
}

// changeView edits the view while no Get uses it. The caller holds the other locks.
func (s *Store) changeView(edit func()) {
	s.reads.Lock()
	defer s.reads.Unlock()
	edit()
}

// fail stops the writer if err is not nil, and returns its first failure.
func (s *Store) fail(ctx context.Context, err error) error {
	if errors.Is(err, errLost) && s.replaced(ctx) {
		err = s.client.errorf(store.ErrLocked, "it took over while this one was disconnected")
	}
	return s.writer.failure.Set(err)
}

// failRead is fail for a read, which leaves the store usable if the only
// trouble is the caller's.
func (s *Store) failRead(ctx context.Context, err error) error {
	if s.writer == nil || ctx.Err() != nil || errors.Is(err, store.ErrMismatch) {
		return err
	}
	return s.fail(ctx, err)
}
