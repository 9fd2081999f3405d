package durability

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/internal/pebbleopt"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/internal/runtime/race"
)

func openPebble(t *testing.T, fs vfs.FS, dir string, opts ...pebble.Option) *pebble.Store {
	t.Helper()
	st, err := pebble.Open(dir, append(opts, pebble.Option(pebbleopt.WithFS(fs)), pebble.WithMemory(1<<20))...)
	require.NoError(t, err)
	t.Cleanup(func() { st.Close() })
	return st
}

// onWrite calls f before each operation that changes the disk, once armed.
func onWrite(disk vfs.FS, armed *atomic.Bool, f func(errorfs.Op) error) vfs.FS {
	return errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if armed.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			return f(op)
		}
		return nil
	}))
}

// TestPowerLoss cuts the power at a random write, and resumes on what is left with other caches and
// shards, again and again.
func TestPowerLoss(t *testing.T) {
	cuts := 50
	if race.Enabled {
		cuts = 10
	}
	a, random, disk := accelerator(t), rand.New(rand.NewPCG(1, 2)), vfs.NewCrashableMem()
	var acknowledged int64
	for cut := range cuts {
		ctx, stop := context.WithCancel(t.Context())
		var (
			armed    atomic.Bool
			mu       sync.Mutex
			left     = random.IntN(40)
			survivor *vfs.MemFS
			powered  = disk
		)
		st := openPebble(t, onWrite(powered, &armed, func(errorfs.Op) error {
			mu.Lock()
			defer mu.Unlock()
			if left--; left == -1 {
				stop()
				survivor = powered.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random})
			}
			return nil
		}), "store")
		tables := mustOpen(t, a, placements[cut%len(placements)].of(model(st)))
		require.Contains(t, []int64{acknowledged, acknowledged + commitEvery}, tables.Step())
		if acknowledged = tables.Step(); acknowledged > 0 {
			require.Equal(t, strconv.FormatInt(acknowledged, 10), string(tables.Committed()))
		}

		armed.Store(true)
		err := train(ctx, a, tables, 1<<30, func() {
			if ctx.Err() == nil {
				acknowledged = tables.Step()
			}
		})
		require.ErrorIs(t, err, context.Canceled)
		require.NoError(t, errors.Join(tables.Close(), st.Close()))
		disk = survivor
	}

	require.Greater(t, acknowledged, int64(cuts/2), "the runs made progress")
	last := acknowledged + 2*commitEvery
	tables := mustOpen(t, a, placements[0].of(model(openPebble(t, disk, "store"))))
	require.NoError(t, train(t.Context(), a, tables, last, nothing))
	require.Equal(t, unbroken(t, a, last), contents(t, tables))
}

// TestLaterEvictionsAreDropped reopens a store that has rows on disk from after its last commit.
func TestLaterEvictionsAreDropped(t *testing.T) {
	a, disk := accelerator(t), vfs.NewCrashableMem()
	var armed, tableWritten atomic.Bool
	st := openPebble(t, onWrite(disk, &armed, func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData {
			tableWritten.Store(true)
		}
		return nil
	}), "store")
	tables := mustOpen(t, a, placements[0].of(model(st)))
	require.NoError(t, train(t.Context(), a, tables, 4, nothing))
	atCommit, err := tables.Stats(t.Context())
	require.NoError(t, err)
	armed.Store(true)
	require.NoError(t, train(t.Context(), a, tables, 12, nil))
	later, err := tables.Stats(t.Context())
	require.NoError(t, err)
	require.Greater(t, later.Store.Writes, atCommit.Store.Writes)
	// Push the evicted rows out of the engine's write buffers.
	for range 32 {
		require.NoError(t, st.Set(t.Context(), []int64{1 << 40}, make([]byte, 32<<10)))
	}
	require.True(t, tableWritten.Load())

	crashed := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 2))})
	reopened := mustOpen(t, a, placements[0].of(model(openPebble(t, crashed, "store"))))
	require.EqualValues(t, 4, reopened.Step())
	require.Equal(t, unbroken(t, a, 4), contents(t, reopened))
}

func TestFullDiskReachesTheTrainer(t *testing.T) {
	a := accelerator(t)
	for _, p := range placements {
		disk := vfs.NewMem()
		var full atomic.Bool
		st := openPebble(t, onWrite(disk, &full, func(op errorfs.Op) error {
			if op.Kind == errorfs.OpFileWrite {
				return syscall.ENOSPC
			}
			return nil
		}), "store")
		tables := mustOpen(t, a, p.of(model(st)))
		err := train(t.Context(), a, tables, 8, func() { full.Store(true) })
		require.ErrorIs(t, err, store.ErrFull)
		require.ErrorIs(t, err, syscall.ENOSPC)
		tables.Close()
		require.NoError(t, st.Close())

		tables = mustOpen(t, a, p.of(model(openPebble(t, disk, "store"))))
		require.EqualValues(t, commitEvery, tables.Step())
		require.NoError(t, train(t.Context(), a, tables, 8, nothing))
		require.Equal(t, unbroken(t, a, 8), contents(t, tables))
	}
}

// TestDamageIsNeverAnUnseenRow would find initial values in place of the damaged rows.
func TestDamageIsNeverAnUnseenRow(t *testing.T) {
	a, disk := accelerator(t), vfs.NewMem()
	st := openPebble(t, disk, "store")
	require.NoError(t, train(t.Context(), a, mustOpen(t, a, placements[0].of(model(st))), commitEvery, nothing))
	require.NoError(t, st.Close())
	names, err := disk.List("store")
	require.NoError(t, err)
	table, err := disk.UnsafeGetFileDataBuffer("store/" + slices.Min(names))
	require.NoError(t, err)
	table[len(table)/2] ^= 1

	for _, p := range placements {
		st := openPebble(t, disk, "store")
		tables, err := embedding.Open(t.Context(), a, p.of(model(st)))
		if err == nil {
			err = train(t.Context(), a, tables, 2*commitEvery, nothing)
			tables.Close()
		}
		require.ErrorIs(t, err, store.ErrCorrupt)
		require.NoError(t, st.Close())
	}
}
