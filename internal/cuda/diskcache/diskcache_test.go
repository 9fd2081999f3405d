package diskcache_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/internal/cuda/diskcache"
)

var value = bytes.Repeat([]byte("cubin\x00"), 50_000)

// get fetches value under key, and reports whether it had to be computed.
func get(t *testing.T, key ...string) (computed bool) {
	t.Helper()
	got, err := diskcache.Get(key, func() ([]byte, error) { computed = true; return value, nil })
	require.NoError(t, err)
	require.True(t, bytes.Equal(value, got))
	return computed
}

func TestASecondRunComputesNothing(t *testing.T) {
	t.Setenv("SURI_CACHE", t.TempDir())
	require.True(t, get(t, "a", "bc"))
	require.False(t, get(t, "a", "bc"))
	require.True(t, get(t, "ab", "c"))
}

func TestAFailureIsNotKept(t *testing.T) {
	t.Setenv("SURI_CACHE", t.TempDir())
	_, err := diskcache.Get([]string{"k"}, func() ([]byte, error) { return nil, os.ErrInvalid })
	require.ErrorIs(t, err, os.ErrInvalid)
	require.True(t, get(t, "k"))
}

func TestADamagedEntryIsReplaced(t *testing.T) {
	t.Setenv("SURI_CACHE", t.TempDir())
	get(t, "k")
	paths, err := filepath.Glob(filepath.Join(diskcache.Dir(), "*", "*"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	entry, err := os.ReadFile(paths[0])
	require.NoError(t, err)

	flipped := bytes.Clone(entry)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{nil, entry[:10], entry[:len(entry)-1], flipped} {
		require.NoError(t, os.WriteFile(paths[0], damaged, 0o644))
		require.True(t, get(t, "k"))
		require.False(t, get(t, "k"))
	}
}

func TestNoUsableFolderIsNoError(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file") // even root cannot make a folder in it
	require.NoError(t, os.WriteFile(file, nil, 0o444))
	t.Setenv("XDG_CACHE_HOME", "")
	for _, env := range [][2]string{{"off", t.TempDir()}, {file, ""}, {"", file}, {"", ""}} {
		t.Setenv("SURI_CACHE", env[0])
		t.Setenv("HOME", env[1])
		require.True(t, get(t, "k"))
		require.True(t, get(t, "k"))
	}
}

func TestProcessesShareTheCache(t *testing.T) {
	const keys = 20
	if os.Getenv("SURI_TEST_CHILD") != "" {
		for key := range keys {
			get(t, strconv.Itoa(key))
		}
		return
	}
	t.Setenv("SURI_CACHE", t.TempDir())
	var children errgroup.Group
	for range 4 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "SURI_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0")
		children.Go(child.Run)
	}
	require.NoError(t, children.Wait())
	for key := range keys {
		require.False(t, get(t, strconv.Itoa(key)))
	}
	files, err := filepath.Glob(filepath.Join(diskcache.Dir(), "*", "*"))
	require.NoError(t, err)
	require.Len(t, files, keys)
}
