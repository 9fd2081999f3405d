package storetest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/embedding/store"
)

func testReopensAtLastCommit(s *subject) {
	s.set(1, 1)
	s.reopen()
	s.holds(nil, 1)
	require.Nil(s.t, s.Metadata())

	s.set(2, 2, 3)
	s.commit("first")
	s.set(3, 3, 4)
	s.holds(map[int64]int{2: 2, 3: 3, 4: 3}, 1)
	s.reopen()
	s.holds(map[int64]int{2: 2, 3: 2}, 1, 4)

	// A later commit must not revive the rows that reopening dropped.
	s.set(4, 5)
	s.commit("second")
	s.reopen()
	s.holds(map[int64]int{2: 2, 3: 2, 5: 4}, 1, 4)
	require.Equal(s.t, "second", string(s.Metadata()))
}

func testMetadata(s *subject) {
	require.NoError(s.t, s.Commit(s.t.Context(), nil))
	require.Equal(s.t, []byte{}, s.Metadata())
	s.reopen()
	require.Equal(s.t, []byte{}, s.Metadata())

	want := bytes.Repeat([]byte("\x00\xff\n\""), 20_000)
	given := bytes.Clone(want)
	require.NoError(s.t, s.Commit(s.t.Context(), given))
	clear(given)
	clear(s.Metadata())
	require.Equal(s.t, want, s.Metadata())
	s.reopen()
	require.Equal(s.t, want, s.Metadata())
}

// testRandomHistory compares the store with a pair of maps.
func testRandomHistory(s *subject) {
	random := rand.New(rand.NewPCG(3, 4))
	universe := make([]int64, 100)
	for i := range universe {
		universe[i] = random.Int64() >> random.IntN(63)
	}
	current, committed, metadata := map[int64]int{}, map[int64]int{}, ""
	for step := 1; step <= 50; step++ {
		switch random.IntN(8) {
		case 0, 1:
			committed, metadata = maps.Clone(current), strconv.Itoa(step)
			s.commit(metadata)
		case 2:
			current = maps.Clone(committed)
			s.reopen()
		default:
			keys := make([]int64, random.IntN(20))
			for i := range keys {
				keys[i] = universe[random.IntN(len(universe))]
				current[keys[i]] = step
			}
			s.set(step, keys...)
		}
		s.holds(current, universe...)
		require.Equal(s.t, metadata, string(s.Metadata()), "step %d", step)
	}
}

func testConcurrent(s *subject) {
	const workers, rounds = 4, 20
	group, ctx := errgroup.WithContext(s.t.Context())
	want := map[int64]int{}
	for worker := range workers {
		keys := make([]int64, 50)
		for i := range keys {
			keys[i] = int64(i*workers + worker)
			want[keys[i]] = rounds
		}
		group.Go(func() error { return rewrite(ctx, s.Store, keys, rounds) })
	}
	require.NoError(s.t, group.Wait())
	s.reopen()
	s.holds(want)
}

// rewrite sets its keys to each version up to last and reads them back. It
// commits now and then, and at the end.
func rewrite(ctx context.Context, s store.Store, keys []int64, last int) error {
	rows, found := make([]byte, len(keys)*width), make([]bool, len(keys))
	for version := 1; version <= last; version++ {
		if err := s.Set(ctx, keys, rowsOf(version, keys...)); err != nil {
			return err
		}
		if version%7 == 0 || version == last {
			if err := s.Commit(ctx, s.Metadata()); err != nil {
				return err
			}
		}
		if err := s.Get(ctx, keys, rows, found); err != nil {
			return err
		}
		if !bytes.Equal(rows, rowsOf(version, keys...)) {
			return fmt.Errorf("a Get missed the Set of version %d, which had returned", version)
		}
	}
	return nil
}
