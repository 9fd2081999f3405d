package cpu_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/internal/runtime/race"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func Example() {
	a, err := cpu.Open(cpu.WithExecutor(cpu.SIMT))
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	fmt.Println(a.Info().Executor, a.Info().WarpSize)
	// Output: simt 32
}

func open(t *testing.T, options ...cpu.Option) acc.Accelerator {
	t.Helper()
	return acctest.Open(t, acctest.Target{Open: func() (acc.Accelerator, error) { return cpu.Open(options...) }})
}

func TestASlowerExecutorComesWithItsReason(t *testing.T) {
	t.Setenv("SURI_CPU", "")
	switch info := open(t).Info(); {
	case cpu.Executors()[0] != cpu.Native:
		require.Contains(t, info.Reason, "CGO_ENABLED=1")
		_, err := cpu.Open(cpu.WithExecutor(cpu.Native))
		require.ErrorContains(t, err, "install gcc or clang")
	case race.Enabled:
		require.Equal(t, "go", info.Executor)
		require.Contains(t, info.Reason, "race detector")
	default:
		require.Equal(t, "native", info.Executor)
		require.Empty(t, info.Reason)
		require.NotEmpty(t, info.VectorLevel)
	}

	t.Setenv("SURI_CPU", "simt")
	require.Equal(t, "simt", open(t).Info().Executor)
	require.Contains(t, open(t).Info().Reason, "SURI_CPU=simt")
	require.Equal(t, "go", open(t, cpu.WithExecutor(cpu.Go)).Info().Executor)
}

func TestBadSettings(t *testing.T) {
	for text, option := range map[string]cpu.Option{
		"0 workers":             cpu.WithWorkers(0),
		"limit is -1 bytes":     cpu.WithMemory(-1),
		`no executor "simd"`:    cpu.WithExecutor("simd"),
		"has 48 lanes":          cpu.WithSimulatedGPU(48, 1<<16),
		"has 0 bytes of shared": cpu.WithSimulatedGPU(64, 0),
	} {
		_, err := cpu.Open(option)
		require.ErrorIs(t, err, acc.ErrArgument)
		require.ErrorContains(t, err, text)
	}
	t.Setenv("SURI_CPU", "fast")
	_, err := cpu.Open()
	require.ErrorContains(t, err, "SURI_CPU=fast")
	require.ErrorContains(t, err, "use native, go or simt")
}

func TestMemoryComesBackWhenItIsNeeded(t *testing.T) {
	const limit = 1 << 20
	a := open(t, cpu.WithMemory(limit))
	s := acctest.Stream(t, a)
	kept := acctest.Alloc[uint8](t, a, limit)
	_, err := acc.Alloc[uint8](a, 1)
	require.ErrorIs(t, err, acc.ErrOutOfMemory)

	kept.Free()
	acc.AllocOn[uint8](s, limit).Free() // stays with the stream
	require.NoError(t, s.Err())
	for range 3 {
		acctest.Alloc[uint8](t, a, limit) // and is dropped
	}
}

func TestLaunchesFillsAndCopiesAllocateNothing(t *testing.T) {
	if race.Enabled || cpu.Executors()[0] != cpu.Native {
		t.Skip("holds for the native executor, without the race detector")
	}
	a := open(t, cpu.WithExecutor(cpu.Native))
	s, x := acctest.Stream(t, a), acctest.Alloc[uint64](t, a, 1<<17)
	allocations := func(launches int) float64 {
		return testing.AllocsPerRun(20, func() {
			for range launches {
				probe.LaunchMix(s, acc.Over(8), x.Slice(0, 8), 1)
				acc.Fill(s, x.Slice(0, 8), 1)
				acc.Copy(s, x.Slice(0, 1<<16), x.Slice(1<<16, 1<<17))
			}
			_ = s.Sync(t.Context())
		})
	}
	require.Less(t, allocations(20)-allocations(0), 5.0)
	require.NoError(t, s.Err())
}

func TestProfilesNameTheKernel(t *testing.T) {
	a := open(t, cpu.WithWorkers(2))
	slow, watcher := acctest.Stream(t, a), acctest.Stream(t, a)
	state := acctest.Alloc[uint32](t, a, probe.StateLen)
	one := acc.Blocks(1).Threads(32)

	var profile strings.Builder
	probe.LaunchLinger(slow, one, state, 1, math.MaxInt)
	probe.LaunchHold(watcher, one, state.Slice(probe.Started, probe.Started+1))
	watcher.HostFunc(func(context.Context) error { return pprof.Lookup("goroutine").WriteTo(&profile, 1) })
	probe.LaunchOvertake(watcher, one, state)
	require.NoError(t, a.Sync(t.Context()))
	require.Contains(t, profile.String(), `{"kernel":"probe.Linger"}`)
	require.NotContains(t, profile.String(), "probe.Hold", "a host function is not charged to the kernel before it")
}
