package pebble_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/pebble"
)

// TestStoreHoldsItsFolder opens the store a/model, and then makes its path lead to another.
func TestStoreHoldsItsFolder(t *testing.T) {
	for name, c := range map[string]struct {
		from, path string
		divert     func(t *testing.T, top string) (moved string)
	}{
		"chdir": {"a", "model", func(t *testing.T, top string) string {
			t.Chdir(filepath.Join(top, "b"))
			return "a"
		}},
		"link": {".", "current/model", func(t *testing.T, _ string) string {
			require.NoError(t, os.Remove("current"))
			require.NoError(t, os.Symlink("b", "current"))
			return "a"
		}},
		"rename": {".", "a/model", func(t *testing.T, _ string) string {
			require.NoError(t, os.Rename("a", "c"))
			require.NoError(t, os.Symlink("b", "a"))
			return "c"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			other, saved := filepath.Join(top, "b", "model"), filepath.Join(top, "saved")
			storeAt(t, vfs.Default, filepath.Join(top, "a", "model"), 1)
			storeAt(t, vfs.Default, other, 2)
			before := contents(t, vfs.Default, other)
			require.NoError(t, os.Symlink("a", filepath.Join(top, "current")))

			t.Chdir(filepath.Join(top, c.from))
			s, reader := mustOpen(t, vfs.Default, c.path), mustOpen(t, vfs.Default, c.path, pebble.ReadOnly())
			own := filepath.Join(top, c.divert(t, top), "model")
			step, err := readStep(t, reader)
			require.NoError(t, err)
			require.Equal(t, 1, step)
			_, err = pebble.Open(own)
			require.ErrorIs(t, err, store.ErrLocked)
			commitSteps(t, s, 2, 3)
			require.NoError(t, s.Checkpoint(t.Context(), saved))
			require.NoError(t, s.Close())

			require.Equal(t, before, contents(t, vfs.Default, other))
			require.Equal(t, 3, stepOf(t, vfs.Default, own))
			require.Equal(t, 3, stepOf(t, vfs.Default, saved))
		})
	}
}

type refusingLocks struct {
	vfs.FS
	err error
}

func (r refusingLocks) Lock(string) (io.Closer, error) { return nil, r.err }

func TestOnlyAHeldLockIsErrLocked(t *testing.T) {
	for _, cause := range []error{syscall.ENOLCK, syscall.ENOSYS, syscall.EIO, &fs.PathError{Op: "open", Err: syscall.EACCES}} {
		_, err := open(refusingLocks{vfs.NewMem(), cause}, "store")
		require.ErrorIs(t, err, store.ErrIO)
		require.ErrorIs(t, err, cause)
		require.NotErrorIs(t, err, store.ErrLocked)
	}
	_, err := open(refusingLocks{vfs.NewMem(), syscall.EAGAIN}, "store")
	require.ErrorIs(t, err, store.ErrLocked)
}

// The first release locked the folder through the engine's file system.
func TestLockOfTheFirstRelease(t *testing.T) {
	dir := t.TempDir()
	lock, err := vfs.Default.Lock(filepath.Join(dir, "suri.lock"))
	require.NoError(t, err)
	defer lock.Close()
	_, err = pebble.Open(dir)
	require.ErrorIs(t, err, store.ErrLocked)
}
