package printing

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/testing/hostcuda"
	"github.com/suri/suri/internal/testing/stderr"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// everywhere runs test with a stream on each executor and back end, and on the host's CUDA.
func everywhere(t *testing.T, test func(t *testing.T, s stream.Stream)) {
	t.Helper()
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) { test(t, acctest.Stream(t, a)) })
}

// output returns what the work that enqueue gives to s has printed by the time s is synchronised.
func output(t *testing.T, s stream.Stream, enqueue func()) []string {
	t.Helper()
	return stderr.Lines(t, func() {
		enqueue()
		require.NoError(t, s.Sync(t.Context()))
	})
}

// lines returns format for each number from 0 to n-1.
func lines(n int, format string) (list []string) {
	for i := range n {
		list = append(list, fmt.Sprintf(format, i))
	}
	return list
}

func items(n, launch int) []string {
	return lines(n, fmt.Sprintf("launch %d item %%d of %d", launch, n))
}

func sorted(lines ...[]string) []string { return slices.Sorted(slices.Values(slices.Concat(lines...))) }

func TestValuesLookAsTheyDoInGo(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	samples := []sample{
		{},
		{true, -128, math.MinInt32, math.MinInt64, 255, math.MaxUint64, 4096, 0.1, -40.5, 0.1, 0.1 - 2i, -1e21 + 1e-7i},
		{i8: 100, i: math.MaxInt64, f32: float32(inf), warmth: math.MaxFloat32, f64: nan, c64: complex64(complex(nan, -inf)), c128: complex(inf, nan)},
		{f32: math.SmallestNonzeroFloat32, warmth: celsius(math.Copysign(0, -1)), f64: -math.MaxFloat64},
	}
	want := stderr.Lines(t, func() {
		for _, s := range samples {
			println(s.ok, s.i8, s.i32, s.i, s.u8, s.u64, s.uptr, s.f32, s.warmth, s.f64, s.c64, s.c128)
			println(s.f32, true)
			println("twice", 2*s.i8)
			println("twice", 2*s.f64)
		}
	})
	want = append(want, "", "100% of %d\t\"é\"  1 2.5 97 (0+1i) true true %", "1 2")
	everywhere(t, func(t *testing.T, s stream.Stream) {
		require.Equal(t, want, output(t, s, func() { launchEveryKind(s, acc.Blocks(1).Threads(32), acctest.Upload(t, s, samples)) }))
	})
}

func TestLinesStayWholeBesideOtherStreamsAndTheHost(t *testing.T) {
	const n = 500
	everywhere(t, func(t *testing.T, s stream.Stream) {
		other := acctest.Stream(t, acc.Of(s))
		got := output(t, s, func() {
			launchNumbered(s, acc.Over(n).Cost(1e4), n, 0)
			launchNumbered(other, acc.Over(n).Cost(1e4), n, 1)
			for i := range n {
				println("launch", 2, "item", i, "of", n)
			}
			require.NoError(t, other.Sync(t.Context()))
		})
		require.Equal(t, sorted(items(n, 0), items(n, 1), items(n, 2)), sorted(got))
	})
}

func TestLinesComeBeforeLaterWorkOfTheStream(t *testing.T) {
	everywhere(t, func(t *testing.T, s stream.Stream) {
		require.Equal(t, items(1, 0), stderr.Lines(t, func() {
			launchNumbered(s, acc.Over(1), 1, 0)
			require.NoError(t, s.Record().Wait(t.Context()))
		}))
		require.Equal(t, slices.Concat(items(1, 1), items(1, 2), items(1, 3)), stderr.Lines(t, func() {
			launchNumbered(s, acc.Over(1), 1, 1)
			acc.Download(s, make([]int, 1), acctest.Alloc[int](t, acc.Of(s), 1))
			launchNumbered(s, acc.Over(1), 1, 2)
			launchNumbered(s, acc.Over(1), 1, 3)
			require.NoError(t, s.Sync(t.Context()))
		}))
	})
}

func TestGraphsPrintAtEachReplay(t *testing.T) {
	everywhere(t, func(t *testing.T, s stream.Stream) {
		g, err := acc.NewGraph(acc.Of(s), func(s stream.Stream) {
			launchNumbered(s, acc.Over(1), 1, 0)
			launchNumbered(s, acc.Over(1), 1, 1)
		})
		require.NoError(t, err)
		defer g.Free()
		replay := slices.Concat(items(1, 0), items(1, 1))
		for range 2 {
			require.Equal(t, slices.Concat(replay, items(1, 2), replay), output(t, s, func() {
				g.Launch(s)
				launchNumbered(s, acc.Over(1), 1, 2)
				g.Launch(s)
			}))
		}
	})
}

func TestCompiledCodeDropsWhatDoesNotFitAndSaysSo(t *testing.T) {
	everywhere(t, func(t *testing.T, s stream.Stream) {
		if executor := acc.Of(s).Info().Executor; executor == "go" || executor == "simt" {
			t.Skip("this executor calls Go's own println")
		}
		const room = kernel.MaxLines
		got := output(t, s, func() { launchNumbered(s, acc.Over(room), room+77, 0) })
		require.Len(t, got, room+1)
		require.Equal(t, "suri: println keeps 4096 lines, and has dropped 77 more", got[room])
		all, kept := sorted(items(room+77, 0)), slices.Compact(sorted(got[:room]))
		require.Len(t, kept, room)
		for _, line := range kept {
			_, found := slices.BinarySearch(all, line)
			require.True(t, found, line)
		}

		require.Equal(t, sorted(items(room, 1)), sorted(output(t, s, func() { launchNumbered(s, acc.Over(room), room, 1) })))
	})
}

func TestOptimisedLoopsPrintEachLineOnce(t *testing.T) {
	const n = 1001
	x, large := make([]float32, n), []string(nil)
	for i := 0; i < n; i += 7 {
		x[i], large = 3, append(large, fmt.Sprint("large ", i, " 3"))
	}
	everywhere(t, func(t *testing.T, s stream.Stream) {
		in, out, g := acctest.Upload(t, s, x), acctest.Alloc[float32](t, acc.Of(s), n), acc.Blocks(1).Threads(32)
		require.Equal(t, sorted(lines(n, "adding %d")), sorted(output(t, s, func() { launchSummed(s, g, out, in) })))
		require.InDelta(t, 3*len(large), acctest.Download(t, s, out)[0], 0)
		require.Equal(t, sorted(large), sorted(output(t, s, func() { launchSpread(s, g, out, in) })))
		require.Equal(t, []string{"testing 0", "testing 2", "testing 4"}, output(t, s, func() { launchNoisyCondition(s, g, in.Slice(0, 3)) }))
	})
}

func TestAThreadThatFaultsHasPrintedWhatGoWould(t *testing.T) {
	everywhere(t, func(t *testing.T, s stream.Stream) {
		x, g := acctest.Alloc[float32](t, acc.Of(s), 40), acc.Blocks(1).Threads(32)
		faulting := func(launch func(s stream.Stream)) []string {
			s := acctest.Stream(t, acc.Of(s))
			return stderr.Lines(t, func() {
				launch(s)
				require.ErrorIs(t, s.Close(), acc.ErrOutOfRange)
			})
		}
		at := make([]int32, 50)
		at[37] = -1
		require.Equal(t, lines(37, "fetched %d 0"), faulting(func(s stream.Stream) { launchGather(s, g, x, x, acctest.Upload(t, s, at)) }))
		require.Equal(t, []string{"first 0", "second 0"}, faulting(func(s stream.Stream) { launchStepwise(s, g, x, acctest.Upload(t, s, []int32{0, 1, 40})) }))
		require.Equal(t, lines(41, "at %d"), faulting(func(s stream.Stream) { launchWalk(s, g, x, 50) }))
	})
}
