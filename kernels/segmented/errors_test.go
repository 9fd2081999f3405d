package segmented_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/runtime/race"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/segmented"
	"github.com/suri/suri/stream"
)

// requireRefused checks that what call enqueues fails a new stream.
func (r rig) requireRefused(cause error, message string, call func(r rig)) {
	r.Helper()
	require.NoError(r, r.s.Sync(r.Context()))
	r.s, r.w = acctest.Stream(r, acc.Of(r.s)), new(kernels.Scratch)
	call(r)
	err := r.s.Close()
	require.ErrorIs(r, err, cause)
	require.ErrorContains(r, err, message)
}

func TestBadOffsetsAreNamedAndNothingIsWritten(t *testing.T) {
	run(t, func(r rig) {
		xs := []int32{5, 4, 3, 2, 1}
		for message, offsets := range map[string][]int32{
			"offsets[0] is 1, want 0":                                      {1, 2, 3, 5},
			"offsets[0] is -3, want 0":                                     {-3, 2, 3, 5},
			"offsets[2] is 1, which is less than the one before":           {0, 2, 1, 0},
			"offsets[1] is -2147483648, which is less than the one before": {0, math.MinInt32, 3, 5},
			"offsets[1] is 2147483647, which is more than there are items": {0, math.MaxInt32, 3, 5},
			"the last offset is 4, but there are 5 items":                  {0, 2, 3, 4},
			"the last offset is 6, but there are 5 items":                  {0, 2, 3, 6},
		} {
			b, cuts, results := up(r, xs), up(r, offsets), poisoned[int32](r, 3)
			r.requireRefused(segmented.ErrOffsets, message, func(r rig) { segmented.Reduce(r.s, r.w, results, b, cuts, kernels.Sum) })
			r.requireRefused(segmented.ErrOffsets, message, func(r rig) { segmented.InclusiveScan(r.s, r.w, b, b, cuts) })
			r.requireRefused(segmented.ErrOffsets, message, func(r rig) { segmented.Sort(r.s, r.w, b, b, cuts) })
			requireSame(r, xs, b, "items")
			requireSame(r, padded[int32](nil, 3), results, "results")
		}
	})
}

func TestBadCallsAreRefused(t *testing.T) {
	run(t, func(r rig) {
		one, x, y, cuts, none := poisoned[int32](r, 1), poisoned[int32](r, 3), poisoned[int32](r, 3), up(r, []int32{0, 3}), acc.Buffer[int32]{}
		r.requireRefused(kernels.ErrSize, "segmented reduce: wrong size: dst has 3 elements, want 1", func(r rig) {
			segmented.Reduce(r.s, r.w, y, x, cuts, kernels.Sum)
		})
		r.requireRefused(kernels.ErrSize, "offsets is empty", func(r rig) { segmented.ExclusiveScan(r.s, r.w, y, x, none) })
		r.requireRefused(kernels.ErrSize, "values has 1 elements, want 3", func(r rig) { segmented.SortPairs(r.s, r.w, x, y, x, one, cuts) })
		r.requireRefused(acc.ErrArgument, "the Op is 3", func(r rig) { segmented.ReduceByKey(r.s, r.w, none, y, one, x, x, 3) })
		r.requireRefused(acc.ErrArgument, "dstKeys and dstValues overlap", func(r rig) { segmented.SortPairs(r.s, r.w, y, y, x, x, cuts) })
		r.requireRefused(acc.ErrArgument, "dstValues and count overlap", func(r rig) {
			segmented.ReduceByKey(r.s, r.w, none, y, y.Slice(2, 3), x, x, kernels.Sum)
		})
		r.requireRefused(acc.ErrArgument, "the Scratch is nil", func(r rig) { segmented.Sort(r.s, nil, x, x, cuts) })
		r.requireRefused(acc.ErrArgument, "KeyBits applies only", func(r rig) { segmented.Sort(r.s, r.w, x, x, cuts, kernels.KeyBits(4)) })
		r.requireRefused(kernels.ErrCount, "is 2, want 0 to 1", func(r rig) { segmented.Reduce(r.s, r.w, one, x, cuts, kernels.Sum, first(r, 2)) })
		r.requireRefused(kernels.ErrCount, "is -1, want 0 to 3", func(r rig) {
			segmented.ReduceByKey(r.s, r.w, none, y, one, x, x, kernels.Sum, first(r, -1))
		})
	})
}

func TestAGraphReplaysOnNewOffsets(t *testing.T) {
	run(t, func(r rig) {
		src, cuts := up(r, []int32{3, 1, 2, 2}), up(r, offsetsOf(4, 0))
		sorted, sums, count := poisoned[int32](r, 4), poisoned[int32](r, 4), poisoned[int32](r, 1)
		enqueue := func(s stream.Stream) {
			segmented.Sort(s, r.w, sorted, src, cuts)
			segmented.ReduceByKey(s, r.w, acc.Buffer[int32]{}, sums, count, sorted, sorted, kernels.Sum)
			segmented.InclusiveScan(s, r.w, sorted, sorted, cuts)
		}
		enqueue(r.s)
		graph, err := acc.NewGraph(acc.Of(r.s), enqueue)
		require.NoError(r, err)
		acc.Upload(r.s, cuts, offsetsOf(2, 2))
		graph.Launch(r.s)
		requireSame(r, []int32{1, 4, 2, 4}, sorted, "scan")
		requireSame(r, []int32{1, 3, 4, poison}, sums, "sums")

		if info := acc.Of(r.s).Info(); !race.Enabled && (info.Backend != "cpu" || info.Executor == "native") {
			sync := func() { require.NoError(r, r.s.Sync(r.Context())) }
			step := func() { enqueue(r.s); sync() }
			testing.AllocsPerRun(20, step)
			waiting := testing.AllocsPerRun(20, func() { acc.Fill(r.s, count, 0); sync() })
			require.LessOrEqual(r, testing.AllocsPerRun(20, step), waiting+1, "warm calls allocate nothing")
		}
	})
}
