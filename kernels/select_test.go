package kernels_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
)

func TestSelect(t *testing.T) {
	run(t, func(r rig) {
		for _, n := range r.sizes(r.tiles.Light) {
			xs, keep := exact[int64](r, n), generate(n, func() bool { return r.rand.IntN(3) == 0 })
			var kept []int32
			keptInHalf := 0
			for i := range n {
				if keep[i] {
					kept = append(kept, int32(i))
				}
				if i < n/2 {
					keptInHalf = len(kept)
				}
			}

			values, positions, count := poisoned[int64](r, n), poisoned[int32](r, n), poisoned[int32](r, 2)
			kernels.Select(r.s, r.w, values, count.Slice(0, 1), up(r, xs), up(r, keep))
			kernels.Select(r.s, r.w, positions, count.Slice(1, 2), acc.Buffer[int32]{}, up(r, keep), first(r, n/2))
			require.Equal(r, []int32{int32(len(kept)), int32(keptInHalf)}, down(r, count))
			requireSame(r, padded(permuted(xs, kept), n), down(r, values), "values")
			requireSame(r, padded(kept[:keptInHalf], n), down(r, positions), "positions")
		}
	})
}

func TestGather(t *testing.T) {
	run(t, func(r rig) {
		const rows, n, count = 9, 40, 35
		for _, width := range []int{1, 3, 16, 17, 132} {
			table := exact[int32](r, rows*width+1)
			index := generate(n, func() int64 { return r.rand.Int64N(rows+2) - 2 })
			want := padded[int32](nil, n*width)
			for i, row := range index[:count] {
				if row >= 0 {
					copy(want[i*width:], table[1+int(row)*width:][:width])
				}
			}
			dst, unaligned := poisoned[int32](r, n*width), up(r, table).Slice(1, len(table))
			kernels.Gather(r.s, dst, unaligned, up(r, index), width, first(r, count))
			requireSame(r, want, down(r, dst), "dst")
		}
	})
}

func histogram[T kernels.Number | uint8](r rig, bins int, xs []T, low, width T, opts ...kernels.Option) []int32 {
	counts := poisoned[int32](r, bins)
	kernels.Histogram(r.s, counts, up(r, xs), low, width, opts...)
	return down(r, counts)
}

func TestHistogram(t *testing.T) {
	run(t, func(r rig) {
		for _, bins := range []int{1, 256, 9000} {
			for _, n := range r.sizes(r.tiles.Tally) {
				xs, want := generate(n, func() int32 { return int32(r.rand.IntN(4*bins) - 9) }), make([]int32, bins)
				for _, x := range xs {
					if x >= -5 && int(x+5)/3 < bins {
						want[(x+5)/3]++
					}
				}
				requireSame(r, want, histogram(r, bins, xs, -5, 3), "counts")
			}
		}
	})
}

func TestHistogramOfExtremeValues(t *testing.T) {
	run(t, func(r rig) {
		require.Equal(r, []int32{1, 1, 1, 2},
			histogram(r, 4, []int64{math.MinInt64, -1, 0, 1 << 62, math.MaxInt64}, math.MinInt64, 1<<62))
		require.Equal(r, []int32{2, 1},
			histogram(r, 2, []float64{-0.1, 0, 0.49, 0.5, 1, 1e300, math.NaN(), math.Inf(1), math.Inf(-1)}, 0, 0.5))
		require.Equal(r, []int32{1, 2}, histogram(r, 2, []uint8{255, 0, 254, 255, 254}, 254, 1, first(r, 4)))
	})
}
