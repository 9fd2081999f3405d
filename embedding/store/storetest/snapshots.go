package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/embedding/store"
)

func (s *subject) snapshot(of store.Database) store.Database {
	s.t.Helper()
	snapshot, err := of.Snapshot(s.t.Context())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { require.NoError(s.t, snapshot.Close()) })
	return snapshot
}

func testSnapshots(s *subject) {
	ctx, m := s.t.Context(), model{}
	kept, changed, deleted, added := key(0, 1), key(1, -2), key(2, 3), key(3, 4)
	s.put(m, 1, kept, changed, deleted)
	empty := s.snapshot(s.db())
	s.commit("first")
	atFirst := maps.Clone(m)

	s.put(m, 2, changed, added)
	s.remove(m, deleted)
	first := s.snapshot(s.db())
	s.matches(first, atFirst, added)
	s.commit("second")
	atSecond := maps.Clone(m)

	// A reader moves on from the snapshot that it has, and then closes that.
	second := s.snapshot(empty)
	require.Nil(s.t, empty.Metadata())
	s.matches(empty, nil, kept, changed, deleted, added)
	require.NoError(s.t, empty.Close())
	s.refusesRows(ctx, empty, store.ErrClosed)

	s.put(m, 3, changed, deleted)
	s.commit("third")
	require.Equal(s.t, "first", string(first.Metadata()))
	require.Equal(s.t, "second", string(second.Metadata()))
	s.matches(first, atFirst, added)
	s.matches(second, atSecond, deleted)
	(&subject{Store: first, t: s.t}).holds(map[int64]int{1: 1}, 3)

	require.ErrorIs(s.t, first.Set(ctx, []int64{1}, rowsOf(9, 1)), store.ErrReadOnly)
	require.ErrorIs(s.t, first.SetRows(ctx, []store.Key{kept}, rowOf(kept, 9)), store.ErrReadOnly)
	require.ErrorIs(s.t, first.DeleteRows(ctx, []store.Key{kept}), store.ErrReadOnly)
	require.ErrorIs(s.t, first.Commit(ctx, nil), store.ErrReadOnly)
	s.matches(first, atFirst)
	s.matches(s.db(), m)

	// A snapshot that is left open does not hold up the store's Close.
	require.NoError(s.t, first.Close())
	require.Zero(s.t, first.Stats())
	s.reopen()
	s.matches(s.db(), m)
}

// testSnapshotsBesideWriter has readers follow a writer whose every commit gives
// all rows the version that is in its metadata.
func testSnapshotsBesideWriter(s *subject) {
	const readers, last = 2, 8
	keys := make([]store.Key, 200)
	for i := range keys {
		keys[i] = key(uint32(i%2*3), int64(i-100))
	}
	s.put(model{}, 0, keys...)
	s.commit("0")

	group, ctx := errgroup.WithContext(s.t.Context())
	var starts [readers]chan struct{} // a token for each commit that is about to begin
	for r := range starts {
		starts[r] = make(chan struct{}, last)
		group.Go(func() error {
			for range starts[r] {
				if err := readOneCommit(ctx, s.db(), keys); err != nil {
					return err
				}
			}
			return nil
		})
	}
	func() {
		for _, start := range starts {
			defer close(start)
		}
		for version := 1; version <= last; version++ {
			s.put(model{}, version, keys...)
			for _, start := range starts {
				start <- struct{}{}
			}
			s.commit(strconv.Itoa(version))
		}
	}()
	require.NoError(s.t, group.Wait())
}

func readOneCommit(ctx context.Context, db store.Database, keys []store.Key) (err error) {
	snapshot, err := db.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	version, err := strconv.Atoi(string(snapshot.Metadata()))
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(keys, 50) {
		rows := make([]byte, len(batch)*width)
		if err := snapshot.GetRows(ctx, batch, rows, make([]bool, len(batch))); err != nil {
			return err
		}
		for i, k := range batch {
			if row := rows[i*width:][:width]; !bytes.Equal(row, rowOf(k, version)) {
				return fmt.Errorf("the snapshot of commit %d has %x for row %v", version, row, k)
			}
		}
	}
	return nil
}

// testDatabaseHistory compares the database and its snapshots with models.
func testDatabaseHistory(s *subject) {
	type reader struct {
		store.Database
		model
	}
	random := rand.New(rand.NewPCG(7, 8))
	universe := randomKeys(random, 60)
	some := func() (keys []store.Key) {
		for range random.IntN(20) {
			keys = append(keys, universe[random.IntN(len(universe))])
		}
		return keys
	}
	var readers []reader
	closeAllBut := func(n int) {
		for len(readers) > n {
			i := random.IntN(len(readers))
			require.NoError(s.t, readers[i].Close())
			readers = slices.Delete(readers, i, i+1)
		}
	}
	current, committed := model{}, model{}
	for step := 1; step <= 60; step++ {
		switch random.IntN(16) {
		case 0:
			closeAllBut(0)
			current = maps.Clone(committed)
			s.reopen()
		case 1, 2, 3, 4:
			committed = maps.Clone(current)
			s.commit("")
		case 5, 6:
			closeAllBut(1)
			readers = append(readers, reader{s.snapshot(s.db()), committed})
		case 7, 8, 9:
			s.remove(current, some()...)
		default:
			s.put(current, step, some()...)
		}
		s.matches(s.db(), current, universe...)
		for _, r := range readers {
			s.matches(r, r.model, universe...)
		}
	}
}
