package pebble_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/embedding/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		dir := t.TempDir()
		return func() (store.Store, error) { return pebble.Open(dir, pebble.WithMemory(4<<20)) }
	})
}

func TestBadOptions(t *testing.T) {
	_, err := pebble.Open("")
	require.ErrorIs(t, err, store.ErrArgument)
	_, err = pebble.Open(t.TempDir(), pebble.WithMemory(1000))
	require.ErrorIs(t, err, store.ErrArgument)
}

func TestSecondWriter(t *testing.T) {
	dir, alias := t.TempDir(), filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(dir, alias))
	s := mustOpen(t, vfs.Default, dir)
	require.NoError(t, setStep(t.Context(), s, 1))
	for _, path := range []string{dir, alias} {
		_, err := pebble.Open(path)
		require.ErrorIs(t, err, store.ErrLocked)
	}
	require.NoError(t, s.Commit(t.Context(), []byte("1")))
	require.NoError(t, s.Close())
	require.Equal(t, 1, stepOf(t, vfs.Default, alias))
}

func TestReadOnly(t *testing.T) {
	for step := range 2 {
		disk := vfs.NewMem()
		storeAt(t, disk, "store", step)
		s := mustOpen(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
				t.Errorf("operation %d on %s", op.Kind, op.Path)
			}
			return nil
		})), "store", pebble.ReadOnly())
		require.ErrorIs(t, setStep(t.Context(), s, 5), store.ErrReadOnly)
		require.ErrorIs(t, s.Commit(t.Context(), nil), store.ErrReadOnly)
		got, err := readStep(t, s)
		require.NoError(t, err)
		require.Equal(t, step, got)
	}
}

func TestCheckpoint(t *testing.T) {
	live, saved := t.TempDir(), filepath.Join(t.TempDir(), "new", "saved")
	s := mustOpen(t, vfs.Default, live)
	commitSteps(t, s, 1, 2)
	require.NoError(t, setStep(t.Context(), s, 3))
	require.NoError(t, s.Checkpoint(t.Context(), saved))
	require.ErrorIs(t, s.Checkpoint(t.Context(), saved), fs.ErrExist)
	require.ErrorIs(t, s.Checkpoint(t.Context(), ""), store.ErrArgument)
	commitSteps(t, s, 3, 8)
	require.Equal(t, 2, stepOf(t, vfs.Default, saved, pebble.ReadOnly()))

	// Writing to a checkpoint forks it, and leaves the original alone.
	fork := mustOpen(t, vfs.Default, saved)
	commitSteps(t, fork, 3, 4)
	require.Equal(t, 4, stepOf(t, vfs.Default, saved, pebble.ReadOnly()))
	require.NoError(t, s.Close())
	require.Equal(t, 8, stepOf(t, vfs.Default, live))
}

func TestCheckpointIsDurableOrAbsent(t *testing.T) {
	disk := vfs.NewCrashableMem()
	s := mustOpen(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && disk.PathDir(op.Path) == "full" {
			return syscall.ENOSPC
		}
		return nil
	})), "store")
	commitSteps(t, s, 1, 1)
	require.ErrorIs(t, s.Checkpoint(t.Context(), "full"), store.ErrFull)
	_, err := disk.Stat("full")
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.NoError(t, s.Checkpoint(t.Context(), "saved"))
	require.Equal(t, 1, stepOf(t, disk.CrashClone(vfs.CrashCloneCfg{}), "saved"))
}

func TestSpaceIsReclaimed(t *testing.T) {
	disk := vfs.NewMem()
	var deleted atomic.Int64
	s := mustOpen(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpRemove {
			deleted.Add(1)
		}
		return nil
	})), "store")
	const steps = 40
	commitSteps(t, s, 1, steps)
	require.Greater(t, deleted.Load(), int64(steps), "tables deleted while the store is open")
	require.NoError(t, s.Close())

	size := 0
	for _, data := range contents(t, disk, "store") {
		size += len(data)
	}
	require.Less(t, size, steps*rowsPerStep*width/2)
	require.Equal(t, steps, stepOf(t, disk, "store"))
}
