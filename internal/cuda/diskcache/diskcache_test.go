package diskcache_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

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

func TestARelativeFolderStaysWhereItWas(t *testing.T) {
	dir := t.TempDir()
	start, err := os.Getwd()
	require.NoError(t, err)
	relative, err := filepath.Rel(start, dir)
	require.NoError(t, err)
	t.Setenv("SURI_CACHE", relative)

	deep := filepath.Join(t.TempDir(), start, "elsewhere")
	require.NoError(t, os.MkdirAll(deep, 0o755))
	t.Chdir(deep)
	require.True(t, get(t, "k"))
	require.Len(t, entries(t, dir), 1)
}

func TestARenamedFolderIsStillTheCache(t *testing.T) {
	dir, renamed := filepath.Join(t.TempDir(), "cache"), filepath.Join(t.TempDir(), "renamed")
	t.Setenv("SURI_CACHE", dir)
	require.True(t, get(t, "before"))
	require.NoError(t, os.Rename(dir, renamed))
	require.False(t, get(t, "before"))
	require.True(t, get(t, "after"))
	require.Len(t, entries(t, renamed), 2)
	require.NoDirExists(t, dir)
}

func entries(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	require.NoError(t, err)
	return paths
}

func TestTheLeastRecentlyUsedEntriesMakeRoom(t *testing.T) {
	t.Setenv("SURI_CACHE", t.TempDir())
	get(t, "k")
	path := entries(t, diskcache.Dir())[0]
	age := func(path string, hours int) {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Duration(hours)*time.Hour)))
	}
	age(path, 9)
	get(t, "k")
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.WithinDuration(t, time.Now(), info.ModTime(), time.Hour, "reading an entry counts as a use")

	// Two of these fit in a folder's share beside the entry, and three do not.
	plant := func(name string, hours int) string {
		planted := filepath.Join(filepath.Dir(path), name)
		require.NoError(t, os.WriteFile(planted, make([]byte, diskcache.MaxBytes/256/3), 0o644))
		age(planted, hours)
		return planted
	}
	plant(strings.Repeat("a", 64), 3)
	plant(strings.Repeat("b", 64)+".tmp-X", 4)
	want := []string{path, plant(strings.Repeat("c", 64), 1), plant(strings.Repeat("d", 64), 2), plant("notes.txt", 5)}
	require.NoError(t, os.Remove(path))
	require.True(t, get(t, "k"))
	require.ElementsMatch(t, want, entries(t, diskcache.Dir()))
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
