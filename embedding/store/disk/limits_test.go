package disk

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files/simulated"
)

func idsFrom(first, n int) []int64 {
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = int64(first + i)
	}
	return ids
}

func fill(t *testing.T, s *Store, rows, width int) {
	t.Helper()
	require.NoError(t, s.Set(t.Context(), idsFrom(0, rows), make([]byte, rows*width)))
	require.NoError(t, s.Commit(t.Context(), nil))
}

func TestSpaceStaysBounded(t *testing.T) {
	const rows, width, batch = 4000, 512, 20
	random := rand.New(rand.NewPCG(1, 2))
	zipf, next := rand.NewZipf(random, 1.05, 1, rows-1), int64(0)
	for name, c := range map[string]struct {
		draw        func() int64
		commitEvery int
		bound       float64
	}{
		"uniform":         {func() int64 { return random.Int64N(rows) }, rows / 10, 2.2},
		"uniform, epochs": {func() int64 { return random.Int64N(rows) }, rows, 2.2},
		"skewed":          {func() int64 { return int64(zipf.Uint64()) }, rows / 2, 2.2},
		"in order":        {func() int64 { next++; return next % rows }, rows / 2, 2.2},
		"never committed": {func() int64 { return random.Int64N(rows) }, 100 * rows, 3},
	} {
		t.Run(name, func(t *testing.T) {
			folder := simulated.New()
			var peak atomic.Int64
			folder.Hook = func(op simulated.Op, _ string) error {
				if op == simulated.Remove {
					peak.Store(max(peak.Load(), folder.Bytes()))
				}
				return nil
			}
			s := mustOpen(t, folder, options{memory: minMemory, unit: 8 << 10})
			fill(t, s, rows, width)
			ids, data := make([]int64, batch), make([]byte, batch*width)
			for n := batch; n <= effort(4, 2)*rows; n += batch {
				for i := range ids {
					ids[i] = c.draw()
				}
				require.NoError(t, s.Set(t.Context(), ids, data))
				if n%c.commitEvery == 0 {
					require.NoError(t, s.Commit(t.Context(), nil))
				}
			}
			names, err := folder.List()
			require.NoError(t, err)
			require.Less(t, len(names), 400)
			require.Greater(t, float64(peak.Load())/(rows*width), 1.5)
			require.LessOrEqual(t, float64(peak.Load())/(rows*width), c.bound)
		})
	}
}

func TestDeletedRowsGiveTheirSpaceBack(t *testing.T) {
	const rows, width = 5000, 200
	folder := simulated.New()
	s := mustOpen(t, folder, options{memory: minMemory, unit: 8 << 10})
	fill(t, s, rows, width)
	var keys []store.Key
	for id := range int64(rows) {
		if id%10 != 0 {
			keys = append(keys, store.Key{ID: id})
		}
	}
	require.NoError(t, s.DeleteRows(t.Context(), keys))
	require.NoError(t, s.Commit(t.Context(), nil))
	settle(t, s) // with no further call
	require.Less(t, folder.Bytes(), int64(rows/10*width*22/10))
}

func TestManyShortUsesLeaveFewFiles(t *testing.T) {
	folder := simulated.New()
	for use := range 100 {
		s := mustOpen(t, folder, options{memory: minMemory, unit: defaultUnit})
		require.NoError(t, s.Set(t.Context(), idsFrom(use, 1), []byte("row")))
		require.NoError(t, s.Commit(t.Context(), nil))
		require.NoError(t, s.Close())
	}
	names, err := folder.List()
	require.NoError(t, err)
	require.Less(t, len(names), 40)
	found := make([]bool, 100)
	require.NoError(t, mustOpen(t, folder, small).Get(t.Context(), idsFrom(0, 100), make([]byte, 300), found))
	require.NotContains(t, found, false)
}

// Deleting every row shrinks the branches, which gives a writer that is waiting for room some more.
func TestWriterWakesWhenTheTreeShrinks(t *testing.T) {
	folder := simulated.New()
	s := mustOpen(t, folder, options{memory: minMemory, unit: defaultUnit})
	fill(t, s, 4000, 1)
	keys := make([]store.Key, 4000)
	for i := range keys {
		keys[i].ID = int64(i)
	}
	require.NoError(t, s.DeleteRows(t.Context(), keys))
	w := s.writer
	require.NoError(t, w.flushing.Acquire(t.Context(), 1))
	defer w.flushing.Release(1)
	var room int
	var progress chan struct{}
	folder.Hook = func(simulated.Op, string) error { // in the midst of the flush
		w.mu.RLock()
		defer w.mu.RUnlock()
		room, progress = w.room(), w.progress
		return nil
	}
	_, err := w.flush(nil)
	require.NoError(t, err)
	require.Greater(t, w.room(), room)
	select {
	case <-progress:
	default:
		t.Fatal("nobody who waits for room has been told")
	}
}

func TestMemoryStaysWithinBudget(t *testing.T) {
	const batch = 1000
	s, random := mustOpenDir(t, t.TempDir(), options{memory: minMemory, unit: defaultUnit}), rand.New(rand.NewPCG(1, 2))
	ids, rows := make([]int64, batch), effort(200_000, 30_000) // their keys and addresses alone are thrice the budget
	for range rows / batch {
		for i := range ids {
			ids[i] = random.Int64()
		}
		require.NoError(t, s.Set(t.Context(), ids, make([]byte, batch)))
		require.Less(t, s.Stats().MemoryBytes, int64(minMemory))
	}
	require.NoError(t, s.Commit(t.Context(), nil))
	require.Less(t, s.Stats().MemoryBytes, int64(rows), "under a byte a row")
}

// The simulated folder has each record read by a call of its own.
func TestCostsFollowTheRowsTouched(t *testing.T) {
	folder := simulated.New()
	var reads atomic.Int64
	folder.Hook = func(op simulated.Op, _ string) error {
		if op == simulated.Read {
			reads.Add(1)
		}
		return nil
	}
	o, rows := options{memory: defaultMemory, unit: defaultUnit}, effort(100_000, 20_000)
	s := mustOpen(t, folder, o)
	fill(t, s, rows, 8)
	require.NoError(t, s.Close())
	require.Greater(t, reads.Swap(0), int64(0))

	s = mustOpen(t, folder, o)
	require.Less(t, reads.Swap(0), int64(50), "opening reads neither rows nor leaves")
	before := folder.Bytes()
	require.NoError(t, s.Set(t.Context(), []int64{5, 9000, 19_000}, make([]byte, 3*8)))
	require.NoError(t, s.Commit(t.Context(), nil))
	require.Less(t, folder.Bytes()-before, int64(10<<10))
	require.Less(t, reads.Swap(0), int64(10))

	stop := errors.New("stop")
	require.ErrorIs(t, s.Scan(t.Context(), 5000, int64(rows), func(int64, []byte) error { return stop }), stop)
	require.Less(t, reads.Swap(0), int64(150), "a scan that is stopped")
}
