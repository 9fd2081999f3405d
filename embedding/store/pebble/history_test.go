package pebble_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/internal/pebbleopt"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/internal/runtime/race"
)

// The tests share one history: each step rewrites some rows and commits its
// number. A step overflows the smallest write buffer, so rows reach the disk
// before their commit, and a few steps bring on a compaction.
const (
	width       = 1024
	universe    = 400
	rowsPerStep = 200
)

// effort chooses the size of a test. Under the race detector the engine checks
// its invariants too, and is twenty times slower.
func effort[T any](plain, underRace T) T {
	if race.Enabled {
		return underRace
	}
	return plain
}

func stepKeys(step int) []int64 {
	keys := make([]int64, rowsPerStep)
	for i, key := range rand.New(rand.NewPCG(1, uint64(step))).Perm(universe)[:rowsPerStep] {
		keys[i] = int64(key)
	}
	return keys
}

func rowAt(step int, key int64) []byte {
	return bytes.Repeat(binary.BigEndian.AppendUint64(nil, uint64(step)<<32|uint64(key)), width/8)
}

func setStep(ctx context.Context, s store.Store, step int) error {
	keys := stepKeys(step)
	for ; len(keys) > 0; keys = keys[20:] {
		var rows []byte
		for _, key := range keys[:20] {
			rows = append(rows, rowAt(step, key)...)
		}
		if err := s.Set(ctx, keys[:20], rows); err != nil {
			return err
		}
	}
	return nil
}

func commitStep(ctx context.Context, s store.Store, step int) error {
	if err := setStep(ctx, s, step); err != nil {
		return err
	}
	return s.Commit(ctx, []byte(strconv.Itoa(step)))
}

func commitSteps(t *testing.T, s store.Store, first, last int) {
	t.Helper()
	for step := first; step <= last; step++ {
		require.NoError(t, commitStep(t.Context(), s, step))
	}
}

// readStep returns the step that s says it is at, having read every key by Get
// and by Scan. Reads may fail, but what they return must be that step's.
func readStep(t *testing.T, s store.Store) (int, error) {
	t.Helper()
	at, _ := strconv.Atoi(string(s.Metadata())) // 0 before the first commit
	keys, want, wantFound := make([]int64, universe), make([]byte, universe*width), make([]bool, universe)
	for i := range keys {
		keys[i] = int64(i)
	}
	for step := 1; step <= at; step++ {
		for _, key := range stepKeys(step) {
			copy(want[key*width:], rowAt(step, key))
			wantFound[key] = true
		}
	}

	rows, found := make([]byte, len(want)), make([]bool, universe)
	if err := s.Get(t.Context(), keys, rows, found); err != nil {
		return at, err
	}
	require.Equal(t, wantFound, found, "keys at step %d", at)
	require.True(t, bytes.Equal(want, rows), "rows at step %d", at)

	clear(found)
	err := s.Scan(t.Context(), 0, math.MaxInt64, func(key int64, row []byte) error {
		found[key] = bytes.Equal(want[key*width:][:width], row)
		return nil
	})
	if err == nil {
		require.Equal(t, wantFound, found, "scan at step %d", at)
	}
	return at, err
}

// stepOf opens the store in dir, checks all its rows, and returns its step.
func stepOf(t *testing.T, fs vfs.FS, dir string, opts ...pebble.Option) int {
	t.Helper()
	s := mustOpen(t, fs, dir, opts...)
	step, err := readStep(t, s)
	require.NoError(t, err)
	require.NoError(t, s.Close())
	return step
}

func open(fs vfs.FS, dir string, opts ...pebble.Option) (*pebble.Store, error) {
	return pebble.Open(dir, append(opts, pebble.Option(pebbleopt.WithFS(fs)), pebble.WithMemory(1<<20))...)
}

func mustOpen(t *testing.T, fs vfs.FS, dir string, opts ...pebble.Option) *pebble.Store {
	t.Helper()
	s, err := open(fs, dir, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// storeAt makes a closed store that holds the given step.
func storeAt(t *testing.T, fs vfs.FS, dir string, step int) {
	t.Helper()
	s := mustOpen(t, fs, dir)
	commitSteps(t, s, 1, step)
	require.NoError(t, s.Close())
}
