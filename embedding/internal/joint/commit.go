package joint

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/suri/suri/embedding/internal/peers"
	"github.com/suri/suri/embedding/store"
)

// Config describes a rank's [Store].
type Config struct {
	Peers *peers.Group // for commits alone
	Last  Head         // to which the store has been mended

	// These give the bytes in a row, or 0 if there can be no such row: as the last commit has it, and
	// as later ones will.
	LastWidth, Width func(store.Key) int

	// Waiting is told when a commit begins to wait for the other ranks to ask for it, and when they have.
	Waiting func(bool)
}

// A Store is a rank's store, whose Commit is collective. No write may run beside a Commit.
type Store struct {
	store.Database
	cfg     Config
	journal journal

	mu   sync.Mutex // held during a commit
	last commitID
	err  error
}

// NewStore returns db as a Store.
func NewStore(db store.Database, cfg Config) *Store {
	s := &Store{Database: db, cfg: cfg, journal: journal{db: db, most: journalKeys}}
	if rank := cfg.Peers.Rank(); rank > 0 && rank < cfg.Last.Ranks { // a vacant store is undone by emptying it
		s.last, s.journal.width = cfg.Last.commit(), cfg.LastWidth
	}
	return s
}

// Set implements [store.Store].
func (s *Store) Set(ctx context.Context, keys []int64, rows []byte) error {
	if err := s.journal.note(ctx, len(keys), func(i int) (store.Key, bool) { return store.Key{ID: keys[i]}, keys[i] >= 0 }); err != nil {
		return err
	}
	return s.Database.Set(ctx, keys, rows)
}

// SetRows implements [store.Database].
func (s *Store) SetRows(ctx context.Context, keys []store.Key, rows []byte) error {
	if err := s.note(ctx, keys); err != nil {
		return err
	}
	return s.Database.SetRows(ctx, keys, rows)
}

// DeleteRows implements [store.Database].
func (s *Store) DeleteRows(ctx context.Context, keys []store.Key) error {
	if err := s.note(ctx, keys); err != nil {
		return err
	}
	return s.Database.DeleteRows(ctx, keys)
}

func (s *Store) note(ctx context.Context, keys []store.Key) error {
	return s.journal.note(ctx, len(keys), func(i int) (store.Key, bool) { return keys[i], true })
}

// Commit commits the stores of all ranks, which must give the same metadata. That is JSON with a [Head].
func (s *Store) Commit(ctx context.Context, metadata []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	s.cfg.Waiting(true)
	err := s.cfg.Peers.Same(ctx, "the step, the settings or the value of a commit", metadata)
	s.cfg.Waiting(false)
	if errors.Is(err, peers.ErrDiffer) {
		return err
	}
	if err == nil {
		err = s.commit(ctx, metadata)
	}
	s.err = err
	return err
}

func (s *Store) commit(ctx context.Context, metadata []byte) error {
	var head Head
	if err := json.Unmarshal(metadata, &head); err != nil {
		return err
	}
	rank := s.cfg.Peers.Rank()
	for _, phase := range []struct {
		mine bool
		do   func() error
	}{
		{rank > 0, func() error { return s.prepare(ctx, head, rank) }},
		{rank == 0, func() error { return s.Database.Commit(ctx, metadata) }},
		{rank > 0, func() error { return head.Mend(ctx, rank, s.Database, Unsettled) }},
	} {
		var err error
		if phase.mine {
			err = phase.do()
		}
		if err := s.cfg.Peers.Agree(ctx, err); err != nil {
			return err
		}
	}
	s.last = head.commit()
	return nil
}

func (s *Store) prepare(ctx context.Context, head Head, rank int) error {
	if err := s.journal.save(ctx, s.cfg.Width); err != nil {
		return err
	}
	return s.Database.Commit(ctx, encode(record{
		Version: Version, Family: head.Family, Rank: rank, Commit: head.commit(), Prepared: true, Before: s.last,
	}))
}
