package disk

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files/simulated"
	"github.com/suri/suri/embedding/store/disk/internal/records"
	"github.com/suri/suri/internal/runtime/race"
)

// effort returns less under the race detector, which finds what it can in a short run.
func effort(full, raced int) int {
	if race.Enabled {
		return raced
	}
	return full
}

// TestPowerCut cuts the power before every operation that changes the disk, in creating a store,
// committing, reclaiming, closing and reopening. It keeps none, some or all of what was not synced.
func TestPowerCut(t *testing.T) {
	type cut struct {
		folder    *simulated.Folder
		committed int
	}
	var (
		folder    = simulated.New()
		random    = rand.New(rand.NewPCG(1, 2))
		committed atomic.Int64
		mu        sync.Mutex
		cuts      []cut
	)
	folder.Hook = func(op simulated.Op, _ string) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Changes() && random.IntN(effort(1, 8)) == 0 {
			for _, chance := range []float64{0.5, float64(random.IntN(2))} {
				cuts = append(cuts, cut{committed: int(committed.Load())})
				cuts[len(cuts)-1].folder = folder.AfterPowerCut(random, chance)
			}
		}
		return nil
	}
	steps, reclaimed := effort(8, 4), false
	for step := 1; step <= steps; {
		s := mustOpen(t, folder, small)
		for range 4 {
			require.NoError(t, commitStep(t.Context(), s, step))
			mu.Lock() // so that no cut that has begun sees the step after next
			committed.Store(int64(step))
			mu.Unlock()
			step++
		}
		require.NoError(t, applyStep(t.Context(), s, 99))
		settle(t, s)
		reclaimed = reclaimed || len(compacted(s)) > 0
		require.NoError(t, s.Close())
	}
	require.True(t, reclaimed)

	seen := map[int]bool{}
	for i, c := range cuts {
		step := stepIn(t, c.folder)
		require.Contains(t, []int{c.committed, c.committed + 1}, step)
		if seen[step] = true; i%16 == 0 { // and it trains on
			s := mustOpen(t, c.folder, small)
			commitSteps(t, s, step+1, step+1)
			require.NoError(t, s.Close())
			require.Equal(t, step+1, stepIn(t, c.folder.AfterPowerCut(random, 0)))
		}
	}
	require.GreaterOrEqual(t, len(seen), effort(steps+1, 2), "a cut at each step")
}

// TestDiskFaults fails the n-th operation of a kind, for ever larger n until a run has none to
// fail: once only, and for good.
func TestDiskFaults(t *testing.T) {
	start, random := simulated.New(), rand.New(rand.NewPCG(3, 4))
	s := mustOpen(t, start, small)
	commitSteps(t, s, 1, 2)
	require.NoError(t, s.Close())
	for _, fault := range []diskFault{
		{simulated.Create, syscall.ENOSPC, store.ErrFull},
		{simulated.Write, syscall.ENOSPC, store.ErrFull},
		{simulated.Write, syscall.EIO, store.ErrIO},
		{simulated.SyncFile, syscall.EIO, store.ErrIO},
		{simulated.SyncDir, syscall.EIO, store.ErrIO},
		{simulated.Rename, syscall.EIO, store.ErrIO},
		{simulated.Remove, syscall.EIO, store.ErrIO},
		{simulated.Open, syscall.EMFILE, store.ErrIO},
		{simulated.List, syscall.EMFILE, store.ErrIO},
		{simulated.Read, syscall.EIO, store.ErrIO},
		{simulated.Lock, syscall.ENOLCK, store.ErrIO},
	} {
		t.Run(string(fault.op), func(t *testing.T) {
			runs := 0
			for n := 1; fault.strike(t, start.AfterPowerCut(random, 0), n, runs%2 == 0); n += 1 + effort(n/8, 4*n) {
				runs++
			}
			require.Positive(t, runs)
		})
	}
}

type diskFault struct {
	op    simulated.Op
	cause syscall.Errno
	want  error
}

// strike takes a store from step 2 towards step 5, failing the n-th operation, and all later ones if
// lasting. It reports whether there was an n-th.
func (f diskFault) strike(t *testing.T, folder *simulated.Folder, n int, lasting bool) bool {
	var count atomic.Int64
	folder.Hook = func(op simulated.Op, _ string) error {
		if op != f.op {
			return nil
		}
		if i := int(count.Add(1)); i == n || i > n && lasting {
			return f.cause
		}
		return nil
	}
	committed := 2
	s, err := openIn(folder, "store", small)
	if err == nil {
		for committed < 5 && err == nil {
			if _, err = readStep(t, s); err == nil {
				if err = commitStep(t.Context(), s, committed+1); err == nil {
					committed++
				}
			}
		}
		if err != nil {
			require.ErrorIs(t, s.Commit(t.Context(), []byte("77")), f.want, "a failed store commits nothing")
		}
		if closeErr := s.Close(); closeErr != nil {
			require.ErrorIs(t, closeErr, f.want)
		}
	}
	allowed := []int{committed}
	if err != nil {
		require.ErrorIs(t, err, f.want, "operation %d", n)
		require.ErrorIs(t, err, f.cause, "operation %d", n)
		allowed = append(allowed, committed+1)
	}
	folder.Hook = nil
	random := rand.New(rand.NewPCG(5, uint64(n)))
	require.Contains(t, allowed, stepIn(t, folder.AfterPowerCut(random, 0.5)), "operation %d, then a power cut", n)
	step := stepIn(t, folder)
	require.Contains(t, allowed, step, "operation %d", n)
	require.Equal(t, step, stepIn(t, folder.AfterPowerCut(random, 0)), "operation %d, reopening, then a power cut", n)
	return int(count.Load()) >= n
}

func TestFullDisk(t *testing.T) {
	folder := simulated.New()
	s := mustOpen(t, folder, options{memory: minMemory, unit: defaultUnit})
	commitSteps(t, s, 1, 1)
	require.NoError(t, s.Close())
	capacity := 3 * folder.Bytes()
	folder.Hook = func(op simulated.Op, _ string) error {
		if op == simulated.Write && folder.Bytes() > capacity {
			return syscall.ENOSPC
		}
		return nil
	}
	s, step := mustOpen(t, folder, options{memory: minMemory, unit: defaultUnit}), 1
	var err error
	for ; err == nil; step++ {
		err = commitStep(t.Context(), s, step+1)
	}
	require.ErrorIs(t, err, store.ErrFull)
	require.NoError(t, s.Close())

	capacity = 0 // the last commit can be read with no room at all
	require.Equal(t, step-1, mustReadStep(t, mustOpen(t, folder, small.forReading())))
	folder.Hook = nil
	s = mustOpen(t, folder, small)
	commitSteps(t, s, step, step)
	require.Equal(t, step, mustReadStep(t, s))
}

func TestCheckpointSurvivesPowerCut(t *testing.T) {
	folder, random := simulated.New(), rand.New(rand.NewPCG(6, 7))
	s := mustOpen(t, folder, small)
	commitSteps(t, s, 1, 4)
	require.NoError(t, applyStep(t.Context(), s, 5))
	for _, dst := range []*simulated.Folder{folder.Sibling(), simulated.New()} { // links, and copies
		var cuts []*simulated.Folder
		dst.Hook = func(simulated.Op, string) error {
			cuts = append(cuts, dst.AfterPowerCut(random, 0.5))
			return nil
		}
		require.NoError(t, s.checkpointIn(t.Context(), dst))
		require.Equal(t, 4, stepIn(t, dst.AfterPowerCut(random, 0)))
		for _, cut := range cuts {
			names, err := cut.List()
			require.NoError(t, err)
			if slices.Contains(names, manifestFile) {
				require.Equal(t, 4, stepIn(t, cut))
			} else if slices.ContainsFunc(names, records.IsSegment) {
				_, err := openIn(cut, "store", small)
				require.ErrorIs(t, err, store.ErrCorrupt, "half a checkpoint is not taken for an empty store")
			}
		}
	}
}
