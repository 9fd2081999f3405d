package pebble_test

import (
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
)

var syncs = []errorfs.OpKind{errorfs.OpFileSync, errorfs.OpFileSyncData}

// TestPowerLoss cuts the power before every sync, rename and deletion, keeping
// none, half or all of what was not synced.
func TestPowerLoss(t *testing.T) {
	type crash struct {
		disk      *vfs.MemFS
		committed int
	}
	var (
		disk      = vfs.NewCrashableMem()
		random    = rand.New(rand.NewPCG(1, 2))
		committed atomic.Int64
		mu        sync.Mutex
		crashes   []crash
	)
	cut := errorfs.InjectorFunc(func(op errorfs.Op) error {
		if slices.Contains(syncs, op.Kind) || op.Kind == errorfs.OpRename || op.Kind == errorfs.OpRemove {
			mu.Lock()
			defer mu.Unlock()
			step := int(committed.Load())
			clone := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random})
			crashes = append(crashes, crash{clone, step})
		}
		return nil
	})
	steps := effort(4, 2)
	for step := 1; step <= steps; step++ {
		s := mustOpen(t, errorfs.Wrap(disk, cut), "deep/store")
		commitSteps(t, s, step, step)
		committed.Store(int64(step))
		require.Equal(t, step, stepOf(t, disk.CrashClone(vfs.CrashCloneCfg{}), "deep/store"))
		require.NoError(t, setStep(t.Context(), s, 99))
		require.NoError(t, s.Close())
	}

	seen := map[int]bool{}
	for _, c := range crashes {
		step := stepOf(t, c.disk, "deep/store")
		require.Contains(t, []int{c.committed, c.committed + 1}, step)
		seen[step] = true
	}
	require.Len(t, seen, steps+1, "a crash at each step")
}

// TestDiskFaults fails the n-th operation of a kind, for ever larger n until a
// run has none to fail: once only, and for good.
func TestDiskFaults(t *testing.T) {
	for _, fault := range []diskFault{
		{"full on create", []errorfs.OpKind{errorfs.OpCreate}, syscall.ENOSPC, store.ErrFull},
		{"full on write", []errorfs.OpKind{errorfs.OpFileWrite}, syscall.ENOSPC, store.ErrFull},
		{"write", []errorfs.OpKind{errorfs.OpFileWrite}, syscall.EIO, store.ErrIO},
		{"sync", syncs, syscall.EIO, store.ErrIO},
		{"rename", []errorfs.OpKind{errorfs.OpRename}, syscall.EIO, store.ErrIO},
		{"open", []errorfs.OpKind{errorfs.OpOpen, errorfs.OpOpenDir, errorfs.OpList}, syscall.EMFILE, store.ErrIO},
		{"stat", []errorfs.OpKind{errorfs.OpStat, errorfs.OpFileStat}, syscall.EIO, store.ErrIO},
		{"read", []errorfs.OpKind{errorfs.OpFileRead, errorfs.OpFileReadAt}, syscall.EIO, store.ErrIO},
	} {
		t.Run(fault.name, func(t *testing.T) {
			start := vfs.NewCrashableMem()
			storeAt(t, start, "store", 1)
			runs := 0
			for n := int64(1); fault.strike(t, start.CrashClone(vfs.CrashCloneCfg{}), n, runs%2 == 0); n = nextOperation(n) {
				runs++
			}
			require.GreaterOrEqual(t, runs, 1)
		})
	}
}

func nextOperation(n int64) int64 {
	return effort(n+1+n/4, 30*n)
}

type diskFault struct {
	name  string
	ops   []errorfs.OpKind
	cause syscall.Errno
	want  error
}

// strike takes a store from step 1 towards step 3, failing the n-th operation,
// and all later ones if lasting. It reports whether the store returned an error.
func (f diskFault) strike(t *testing.T, disk *vfs.MemFS, n int64, lasting bool) bool {
	var count atomic.Int64
	faulty := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if slices.Contains(f.ops, op.Kind) {
			if i := count.Add(1); i == n || i > n && lasting {
				return &fs.PathError{Op: "injected", Path: op.Path, Err: f.cause}
			}
		}
		return nil
	}))
	committed := 1
	s, err := open(faulty, "store")
	if err == nil {
		for committed < 3 && err == nil {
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
	require.Contains(t, allowed, stepOf(t, disk.CrashClone(vfs.CrashCloneCfg{}), "store"), "operation %d, then power loss", n)
	require.Contains(t, allowed, stepOf(t, disk, "store"), "operation %d", n)
	return err != nil || count.Load() >= n
}

// TestWriterWaitsForCompaction stops compaction until a writer must wait for it,
// and then lets it succeed or fail. Either must release the writer.
func TestWriterWaitsForCompaction(t *testing.T) {
	for _, outcome := range []error{nil, syscall.EIO} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			// With no Get, only a compaction reads.
			s := mustOpen(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind != errorfs.OpFileReadAt {
					return nil
				}
				<-release
				return outcome
			})), "store")

			done := make(chan error, 1)
			go func() {
				var err error
				for i := 0; i < 40 && err == nil; i++ {
					err = setStep(t.Context(), s, 1)
				}
				done <- err
			}()
			synctest.Wait()
			assert.Empty(t, done, "the writer waits")
			close(release)
			require.ErrorIs(t, <-done, outcome)
		})
	}
}
