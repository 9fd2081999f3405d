package kernels_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/internal/runtime/race"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

func TestWarmCallsAllocateNothing(t *testing.T) {
	run(t, func(r rig) {
		if info := r.a.Info(); race.Enabled || info.Backend == "cpu" && info.Executor != "native" {
			r.Skip("the race detector allocates, and so do kernels that run as Go")
		}
		router, out, in := upload(r, r, evenBatch(r, 8, 2, 700, 0, 3000, 41))
		n := in.IDs.Len()
		groups := kernels.Groups[int64]{Count: poisoned[int32](r, 1), Inverse: poisoned[int32](r, n), Counts: poisoned[int32](r, n)}
		count, keep, ctx := first(r, n), up(r, make([]bool, n)), r.Context()
		sync := func() { require.NoError(r, r.s.Sync(ctx)) }
		step := func() {
			kernels.Bucketize(r.s, r.w, router, out, in)
			kernels.Unique(r.s, r.w, groups, in.IDs, count, kernels.KeyBits(10))
			kernels.Select(r.s, r.w, out.IDs, groups.Count, in.IDs, keep)
			kernels.InclusiveScan(r.s, r.w, out.IDs, in.IDs)
			kernels.Reduce(r.s, r.w, groups.Count, groups.Inverse, kernels.Max)
			kernels.Gather(r.s, out.IDs, in.IDs, out.Permute, 1)
			kernels.Histogram(r.s, groups.Counts, in.IDs, 0, 1)
			sync()
		}
		testing.AllocsPerRun(20, step) // on one core, as it runs, the pool starts all its workers
		size := r.w.Size()
		waiting := testing.AllocsPerRun(20, func() { acc.Fill(r.s, groups.Count, 0); sync() })
		require.LessOrEqual(r, testing.AllocsPerRun(20, step), waiting+1)
		require.Equal(r, size, r.w.Size())
	})
}

func TestScratchGrowsInProportion(t *testing.T) {
	run(t, func(r rig) {
		sizeFor := func(rows int) int {
			r.w.Free()
			require.Zero(r, r.w.Size())
			requireBucketizes(r, r, evenBatch(r, 8, 1, slices.Repeat([]int32{20}, rows)...))
			return r.w.Size()
		}
		rows := r.scale(10, 300, 3000)
		small, large := sizeFor(rows), sizeFor(10*rows)
		require.Greater(r, large, small)
		require.LessOrEqual(r, large, 12*small)
	})
}

func TestASortNeedsACopyOfItsKeysAndTwoBytesMoreForEach(t *testing.T) {
	run(t, func(r rig) {
		keys := up(r, generate(r.scale(1, 8, 300)*r.tiles.Sort, r.rand.Uint64))
		kernels.Sort(r.s, r.w, keys, keys)
		require.True(r, slices.IsSorted(down(r, keys)))
		require.LessOrEqual(r, r.w.Size(), (8+2)*keys.Len()+16<<10)
	})
}

func TestAScratchOutlivesRunningOutOfMemory(t *testing.T) {
	const n = 1 << 16
	a := acctest.Open(t, acctest.Target{Open: func() (acc.Accelerator, error) { return cpu.Open(cpu.WithMemory(6 * n)) }})
	r := rig{T: t, a: a, s: acctest.Stream(t, a), w: new(kernels.Scratch)}
	many := acctest.Alloc[int32](t, a, n)
	kernels.Sort(r.s, r.w, many, many)
	require.ErrorIs(t, r.s.Close(), acc.ErrOutOfMemory)

	r.s = acctest.Stream(t, a)
	few := up(r, []int32{2, 1})
	kernels.Sort(r.s, r.w, few, few)
	require.Equal(t, []int32{1, 2}, down(r, few))
}

func TestAGraphReplaysOnNewInput(t *testing.T) {
	run(t, func(r rig) {
		router, out, in := upload(r, r, evenBatch(r, 5, 2, 10, 20, 30, 40))
		sorted := poisoned[int64](r, 100)
		enqueue := func(s stream.Stream) {
			kernels.Bucketize(s, r.w, router, out, in)
			kernels.Sort(s, r.w, sorted, in.IDs, kernels.KeyBits(9))
		}
		enqueue(r.s)
		graph, err := acc.NewGraph(r.a, enqueue)
		require.NoError(r, err)

		for _, lengths := range [][]int32{{0, 99, 1, 0}, {25, 25, 0, 50}} {
			b := evenBatch(r, 5, 2, lengths...)
			acc.Upload(r.s, in.Lengths, b.Lengths)
			acc.Upload(r.s, in.IDs, b.IDs)
			acc.Upload(r.s, in.Weights, b.Weights)
			graph.Launch(r.s)
			requireResult(r, r, b.Bucketize(), out)
			requireSame(r, slices.Sorted(slices.Values(b.IDs)), down(r, sorted), "sorted")
		}
	})
}
