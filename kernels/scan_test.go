package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/kernels"
)

func offsetsOf[T kernels.Number](xs []T) []T {
	offsets := make([]T, len(xs)+1)
	for i, x := range xs {
		offsets[i+1] = offsets[i] + x
	}
	return offsets
}

// exact returns numbers whose sums do not depend on the order: integers of all sizes, or small whole floats.
func exact[T kernels.Number](r rig, n int) []T {
	if half := 0.5; T(half) != 0 {
		return generate(n, func() T { return T(r.rand.IntN(9) - 4) })
	}
	return generate(n, func() T { return T(r.rand.Uint64()) })
}

func testScan[T kernels.Number](r rig) {
	for _, n := range r.sizes(r.tiles.Scan32 * 4 / int(unsafe.Sizeof(T(0)))) {
		xs := exact[T](r, n)
		want, src, dst := offsetsOf(xs), up(r, xs), poisoned[T](r, n+1)
		kernels.ExclusiveScan(r.s, r.w, dst, src)
		requireSame(r, want, down(r, dst), "exclusive")
		kernels.InclusiveScan(r.s, r.w, src, src)
		requireSame(r, want[1:], down(r, src), "inclusive, in place")
	}
}

func TestScan(t *testing.T) {
	run(t, func(r rig) {
		testScan[int32](r)
		testScan[int64](r)
		testScan[float32](r)
		testScan[float64](r)
	})
}

func TestScanOfFirstLeavesTheRestAlone(t *testing.T) {
	run(t, func(r rig) {
		xs := exact[uint32](r, r.tiles.Scan32+9)
		for _, count := range []int{0, 40} {
			dst := poisoned[uint32](r, len(xs)+1)
			kernels.ExclusiveScan(r.s, r.w, dst, up(r, xs), first(r, count))
			requireSame(r, padded(offsetsOf(xs[:count]), len(xs)+1), down(r, dst), "dst")
		}
	})
}

func TestFloatSumsDoNotDependOnTiming(t *testing.T) {
	run(t, func(r rig) {
		xs := generate(r.scale(3, 40, 3000)*r.tiles.Scan32, r.rand.Float32)
		src, dst := up(r, xs), poisoned[float32](r, len(xs)+1)
		sums := func() []float32 {
			kernels.InclusiveScan(r.s, r.w, dst.Slice(0, len(xs)), src)
			kernels.Reduce(r.s, r.w, dst.Slice(len(xs), len(xs)+1), src, kernels.Sum)
			return down(r, dst)
		}
		want := sums()
		require.InEpsilon(r, len(xs)/2, want[len(xs)-1], 0.02)
		require.InEpsilon(r, want[len(xs)-1], want[len(xs)], 1e-4)
		for range r.scale(1, 4, 4) {
			requireSame(r, want, sums(), "sums")
		}
	})
}

func reduced[T kernels.Number](r rig, xs []T, op kernels.Op, opts ...kernels.Option) T {
	dst := poisoned[T](r, 1)
	kernels.Reduce(r.s, r.w, dst, up(r, xs), op, opts...)
	return down(r, dst)[0]
}

func testReduce[T kernels.Number](r rig, least, greatest T) {
	for _, n := range r.sizes(r.tiles.Reduce) {
		xs := exact[T](r, n)
		require.Equal(r, offsetsOf(xs)[n], reduced(r, xs, kernels.Sum), "sum of %d", n)
		require.Equal(r, slices.Min(append(xs, greatest)), reduced(r, xs, kernels.Min), "least of %d", n)
		require.Equal(r, slices.Max(append(xs, least)), reduced(r, xs, kernels.Max), "greatest of %d", n)
	}
}

func TestFloatSumsDoNotDependOnTheNumberOfCores(t *testing.T) {
	xs := generate(300_000, rand.New(rand.NewPCG(1, 2)).Float32)
	sumsWith := func(workers int) []float32 {
		a := acctest.Open(t, acctest.Target{Open: func() (acc.Accelerator, error) { return cpu.Open(cpu.WithWorkers(workers)) }})
		s, w := acctest.Stream(t, a), new(kernels.Scratch)
		src, dst := acctest.Upload(t, s, xs), acctest.Alloc[float32](t, a, len(xs)+1)
		kernels.InclusiveScan(s, w, dst.Slice(0, len(xs)), src)
		kernels.Reduce(s, w, dst.Slice(len(xs), len(xs)+1), src, kernels.Sum)
		return acctest.Download(t, s, dst)
	}
	requireSame(t, sumsWith(1), sumsWith(7), "sums")
}

func TestReduce(t *testing.T) {
	run(t, func(r rig) {
		testReduce[int32](r, math.MinInt32, math.MaxInt32)
		testReduce[int64](r, math.MinInt64, math.MaxInt64)
		testReduce[uint32](r, 0, math.MaxUint32)
		testReduce[uint64](r, 0, math.MaxUint64)
		testReduce(r, float32(math.Inf(-1)), float32(math.Inf(1)))
		testReduce(r, math.Inf(-1), math.Inf(1))

		xs := exact[int64](r, 2*r.tiles.Reduce)
		require.Equal(r, offsetsOf(xs)[100], reduced(r, xs, kernels.Sum, first(r, 100)))
		require.True(r, math.IsNaN(reduced(r, []float64{1, math.NaN(), 2}, kernels.Max)))
	})
}
