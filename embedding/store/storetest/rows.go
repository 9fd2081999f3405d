package storetest

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
)

func testEmpty(s *subject) {
	require.NoError(s.t, s.Set(s.t.Context(), nil, nil))
	require.NoError(s.t, s.Get(s.t.Context(), nil, nil, nil))
	s.set(1, -1, math.MinInt64)
	s.holds(nil, 0, 1, -1, math.MaxInt64)
	require.Nil(s.t, s.Metadata())
}

func testGetFillsInPlace(s *subject) {
	s.set(1, 0, -1, math.MaxInt64, 1<<40)
	keys := []int64{1 << 40, -1, 5, math.MaxInt64, 0, 1 << 40}
	asked := slices.Clone(keys)
	rows, found := filled(len(keys)*width), []bool{false, true, true, false, false, false}
	require.NoError(s.t, s.Get(s.t.Context(), keys, rows, found))

	require.Equal(s.t, []bool{true, false, false, true, true, true}, found)
	require.Equal(s.t, slices.Concat(rowsOf(1, 1<<40), filled(2*width), rowsOf(1, math.MaxInt64, 0, 1<<40)), rows)
	require.Equal(s.t, asked, keys)
}

func testLastRowWins(s *subject) {
	var keys []int64
	var rows []byte
	const versions = 1200
	for version := 1; version <= versions; version++ {
		keys = append(keys, 9, 3)
		rows = append(rows, rowsOf(version, 9, 3)...)
	}
	require.NoError(s.t, s.Set(s.t.Context(), keys, rows))
	s.holds(map[int64]int{3: versions, 9: versions})
}

func testKeepsNoArguments(s *subject) {
	keys, rows := []int64{8, 2}, rowsOf(1, 8, 2)
	require.NoError(s.t, s.Set(s.t.Context(), keys, rows))
	require.Equal(s.t, []int64{8, 2}, keys)
	require.Equal(s.t, rowsOf(1, 8, 2), rows)
	clear(keys)
	clear(rows)
	s.holds(map[int64]int{2: 1, 8: 1})
}

func testWidths(s *subject) {
	random := rand.NewChaCha8([32]byte{})
	for _, w := range []int{1, 3, 512, 49_152, 1<<20 + 1} {
		keys, rows := []int64{int64(w), int64(w) << 32}, make([]byte, 2*w)
		_, _ = random.Read(rows[w:]) // never fails; the first row is all zeros
		require.NoError(s.t, s.Set(s.t.Context(), keys, rows))
		s.commit("")

		err := s.Get(s.t.Context(), keys, make([]byte, 2*w+2), make([]bool, 2))
		require.ErrorIs(s.t, err, store.ErrMismatch)
		got, found := filled(2*w), make([]bool, 2)
		require.NoError(s.t, s.Get(s.t.Context(), keys, got, found))
		require.Equal(s.t, []bool{true, true}, found)
		require.True(s.t, slices.Equal(rows, got), "rows of %d bytes", w)
	}
}

func testLargeBatch(s *subject) {
	random := rand.New(rand.NewPCG(1, 2))
	keys, versions := make([]int64, 4000), map[int64]int{}
	for i := range keys {
		keys[i] = random.Int64()
		versions[keys[i]] = 1
	}
	s.set(1, keys...)
	s.commit("")
	s.set(2, keys[:500]...)
	for _, key := range keys[:500] {
		versions[key] = 2
	}
	s.holds(versions, 1, 2, 3)
}

func testBadBatch(s *subject) {
	ctx, keys := s.t.Context(), []int64{1, 2}
	require.ErrorIs(s.t, s.Set(ctx, keys, make([]byte, 7)), store.ErrArgument)
	require.ErrorIs(s.t, s.Set(ctx, keys, nil), store.ErrArgument)
	require.ErrorIs(s.t, s.Set(ctx, nil, make([]byte, 8)), store.ErrArgument)
	require.ErrorIs(s.t, s.Get(ctx, keys, make([]byte, 7), make([]bool, 2)), store.ErrArgument)
	require.ErrorIs(s.t, s.Get(ctx, keys, make([]byte, 8), make([]bool, 1)), store.ErrArgument)
	s.holds(nil, keys...)
}

func testScan(s *subject) {
	s.set(1, 256, 0, math.MaxInt64, 7)
	s.commit("")
	s.set(2, 1<<33, 7, 255)
	require.Equal(s.t, []int64{0, 7, 255, 256, 1 << 33, math.MaxInt64}, s.scan(math.MinInt64, math.MaxInt64, nil))
	require.Equal(s.t, []int64{7, 255, 256}, s.scan(7, 256, nil))
	require.Equal(s.t, []int64{255}, s.scan(255, 255, nil))
	require.Equal(s.t, []int64{255, 256}, s.scan(254, 257, nil))
	require.Equal(s.t, []int64{0}, s.scan(-2, 1, nil))
	require.Equal(s.t, []int64{math.MaxInt64}, s.scan(math.MaxInt64-1, math.MaxInt64, nil))
	require.Empty(s.t, s.scan(8, 254, nil))
	require.Empty(s.t, s.scan(256, 7, nil))
	require.Empty(s.t, s.scan(-9, -1, nil))

	stop, visits := errors.New("stop"), 0
	err := s.Scan(s.t.Context(), 0, math.MaxInt64, func(int64, []byte) error { visits++; return stop })
	require.ErrorIs(s.t, err, stop)
	require.Equal(s.t, 1, visits)
	s.set(3, 1) // the visitor's error is no failure of the store
}

// refuses checks that every call fails with want.
func (s *subject) refuses(ctx context.Context, want error) {
	s.t.Helper()
	require.ErrorIs(s.t, s.Set(ctx, []int64{1}, rowsOf(9, 1)), want)
	require.ErrorIs(s.t, s.Get(ctx, []int64{1}, make([]byte, width), make([]bool, 1)), want)
	require.ErrorIs(s.t, s.Scan(ctx, 0, 9, func(int64, []byte) error { return nil }), want)
	require.ErrorIs(s.t, s.Commit(ctx, []byte("refused")), want)
}

func testCancelled(s *subject) {
	s.set(1, 1)
	s.commit("kept")
	ctx, cancel := context.WithCancel(s.t.Context())
	cancel()
	s.refuses(ctx, context.Canceled)
	s.reopen()
	s.holds(map[int64]int{1: 1})
	require.Equal(s.t, "kept", string(s.Metadata()))
}

func testClosed(s *subject) {
	s.set(1, 7)
	require.GreaterOrEqual(s.t, s.Stats().MemoryBytes, int64(0))
	require.NoError(s.t, s.Close())
	require.Zero(s.t, s.Stats())
	s.refuses(s.t.Context(), store.ErrClosed)
	require.NoError(s.t, s.Close())
}
