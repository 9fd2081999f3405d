//go:build linux && cgo && !race

package pebble_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store/pebble"
)

// privateBytes returns the physical memory of the process, less that of its files.
func privateBytes(t *testing.T) int64 {
	t.Helper()
	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var size, resident, shared int64
	_, err = fmt.Sscan(string(statm), &size, &resident, &shared)
	require.NoError(t, err)
	return (resident - shared) * int64(os.Getpagesize())
}

// Many threads take turns with the engine, as on a large machine, and turn its cache over many times.
func TestProcessKeepsToTheMemorySetting(t *testing.T) {
	const memory, batch, rowBytes, steps = 64 << 20, 1024, 4000, 100
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	keys, rows, found := make([]int64, batch), make([]byte, batch*rowBytes), make([]bool, batch)
	for i := range rows {
		rows[i] = byte(i)
	}
	debug.FreeOSMemory()
	start := privateBytes(t)
	s, err := pebble.Open(t.TempDir(), pebble.WithMemory(memory))
	require.NoError(t, err)
	defer s.Close()

	r := rand.New(rand.NewPCG(1, 2))
	var grown, counted int64
	for step := range int64(steps) {
		for i := range keys {
			keys[i] = step*batch + int64(i)
		}
		require.NoError(t, s.Set(t.Context(), keys, rows))
		for i := range keys {
			keys[i] = r.Int64N((step + 1) * batch)
		}
		require.NoError(t, s.Get(t.Context(), keys, rows, found))
		grown, counted = max(grown, privateBytes(t)-start), max(counted, s.Stats().MemoryBytes)
	}
	t.Logf("the process grew by %d MiB, and the engine counted %d", grown>>20, counted>>20)
	require.Greater(t, counted, int64(memory/2), "the cache filled")
	require.Less(t, grown, int64(memory*12/10+10<<20), "the setting, a fifth, and the engine's fixed needs")
}
