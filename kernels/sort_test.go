package kernels_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
)

// argsort returns the positions of keys, sorted stably.
func argsort[K kernels.Number](keys []K) []int32 {
	order := make([]int32, len(keys))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	return order
}

func permuted[T any](xs []T, order []int32) []T {
	out := make([]T, len(order))
	for i, from := range order {
		out[i] = xs[from]
	}
	return out
}

// repetitive returns n keys among which many are equal.
func repetitive[K any](r rig, n int, next func() K) []K {
	pool := generate(n/3+1, next)
	return generate(n, func() K { return pool[r.rand.IntN(len(pool))] })
}

func testSortPairs[K, V kernels.Number](r rig, sizes []int, next func() K) {
	for _, n := range sizes {
		keys, values := repetitive(r, n, next), exact[V](r, n)
		dstKeys, dstValues, src := poisoned[K](r, n), poisoned[V](r, n), up(r, keys)
		kernels.SortPairs(r.s, r.w, dstKeys, dstValues, src, up(r, values))
		order := argsort(keys)
		requireSame(r, permuted(keys, order), down(r, dstKeys), "keys")
		requireSame(r, permuted(values, order), down(r, dstValues), "values")
		requireSame(r, keys, down(r, src), "input")
	}
}

func TestSortPairsIsStable(t *testing.T) {
	run(t, func(r rig) {
		testSortPairs[uint32, uint64](r, r.sizes(r.tiles.Sort), r.rand.Uint32)
		sizes := []int{r.scale(100, r.tiles.Sort+5, 1<<20)}
		testSortPairs[uint64, uint32](r, sizes, r.rand.Uint64)
		testSortPairs[int32, int32](r, sizes, func() int32 { return int32(r.rand.Uint32()) })
		testSortPairs[int64, int64](r, sizes, func() int64 { return int64(r.rand.Uint64()) })
		testSortPairs[float32, int32](r, sizes, func() float32 { return float32(r.rand.NormFloat64()) })
		testSortPairs[uint32, uint32](r, sizes, func() uint32 { return math.MaxUint32 })
	})
}

// Small sorts start all their tiles at once, so later ones look back at a first that has not finished.
func TestSortOfAFewTilesDoesNotDependOnTiming(t *testing.T) {
	run(t, func(r rig) {
		keys := generate(r.scale(2, 5, 5)*r.tiles.Sort, func() uint32 { return r.rand.Uint32N(256) })
		want, src, dst := slices.Sorted(slices.Values(keys)), up(r, keys), poisoned[uint32](r, len(keys))
		for range r.scale(5, 20, 50) {
			kernels.Sort(r.s, r.w, dst, src, kernels.KeyBits(8))
			requireSame(r, want, down(r, dst), "keys")
		}
	})
}

func TestSortPutsFloatsInTotalOrder(t *testing.T) {
	run(t, func(r rig) {
		want := []float64{
			math.Copysign(math.NaN(), -1), math.Inf(-1), -2, -1.5, -math.SmallestNonzeroFloat64,
			math.Copysign(0, -1), 0, 1.5, 2, math.Inf(1), math.NaN(),
		}
		keys := slices.Clone(want)
		r.rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		b := up(r, keys)
		kernels.Sort(r.s, r.w, b, b)
		require.Equal(r, down(r, acc.Cast[uint64](up(r, want))), down(r, acc.Cast[uint64](b)))
	})
}

func TestSortByLowBitsOfTheFirstKeysInPlace(t *testing.T) {
	run(t, func(r rig) {
		const n, count = 300, 200
		for _, bits := range []int{0, 3, 8, 13, 17, 32} {
			keys := exact[int32](r, n)
			low := make([]uint32, count)
			for i := range low {
				low[i] = uint32(keys[i]) & (1<<bits - 1)
			}
			b, positions, order := up(r, keys), poisoned[int32](r, n), argsort(low)
			kernels.SortPairs(r.s, r.w, b, positions, b, acc.Buffer[int32]{}, kernels.KeyBits(bits), first(r, count))
			requireSame(r, padded(order, n), down(r, positions), "positions")
			requireSame(r, append(permuted(keys, order), keys[count:]...), down(r, b), "keys")
		}
	})
}

func testUnique[K kernels.Number](r rig, keys []K, count int, opts ...kernels.Option) {
	n, order := len(keys), argsort(keys[:count])
	distinct := slices.Compact(permuted(keys, order))
	inverse, counts := make([]int32, count), make([]int32, len(distinct))
	for i := range inverse {
		g, _ := slices.BinarySearch(distinct, keys[i])
		inverse[i] = int32(g)
		counts[g]++
	}

	all := kernels.Groups[K]{
		Count: poisoned[int32](r, 1), Keys: poisoned[K](r, n), Counts: poisoned[int32](r, n),
		Inverse: poisoned[int32](r, n), Order: poisoned[int32](r, n), Offsets: poisoned[int32](r, n+1),
	}
	some := kernels.Groups[K]{Count: poisoned[int32](r, 1), Counts: poisoned[int32](r, n), Inverse: poisoned[int32](r, n)}
	for _, out := range []kernels.Groups[K]{all, some} {
		kernels.Unique(r.s, r.w, out, up(r, keys), opts...)
		require.Equal(r, []int32{int32(len(distinct))}, down(r, out.Count))
		requireSame(r, padded(counts, n), down(r, out.Counts), "Counts")
		requireSame(r, padded(inverse, n), down(r, out.Inverse), "Inverse")
	}
	requireSame(r, padded(distinct, n), down(r, all.Keys), "Keys")
	requireSame(r, padded(order, n), down(r, all.Order), "Order")
	requireSame(r, padded(offsetsOf(counts), n+1), down(r, all.Offsets), "Offsets")
}

func TestUnique(t *testing.T) {
	run(t, func(r rig) {
		for _, n := range r.sizes(r.tiles.Light) {
			testUnique(r, repetitive(r, n, func() uint32 { return r.rand.Uint32N(1 << 14) }), n, kernels.KeyBits(14))
		}
		testUnique(r, repetitive(r, 90, func() int64 { return int64(r.rand.Uint64()) }), 70, first(r, 70))
		testUnique(r, []float32{3, 1}, 0, first(r, 0))
	})
}

func testDescending[K kernels.Number](r rig, next func() K, rank func(K) K, opts ...kernels.Option) {
	keys := repetitive(r, r.scale(100, r.tiles.Sort+5, 1<<20), next)
	order := argsort(make([]K, len(keys)))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(rank(keys[b]), rank(keys[a])) })
	b, positions := up(r, keys), poisoned[int32](r, len(keys))
	kernels.SortPairs(r.s, r.w, b, positions, b, acc.Buffer[int32]{}, append(opts, kernels.Descending())...)
	requireSame(r, order, down(r, positions), "positions")
	requireSame(r, permuted(keys, order), down(r, b), "keys")
}

func TestDescendingSortIsStable(t *testing.T) {
	run(t, func(r rig) {
		testDescending(r, func() int32 { return int32(r.rand.Uint32()) }, func(k int32) int32 { return k })
		testDescending(r, func() float32 { return float32(r.rand.NormFloat64()) }, func(k float32) float32 { return k })
		testDescending(r, func() int64 { return int64(r.rand.Uint64()) }, func(k int64) int64 { return k & 0x7ff }, kernels.KeyBits(11))

		groups := kernels.Groups[uint32]{Count: poisoned[int32](r, 1), Keys: poisoned[uint32](r, 4)}
		kernels.Unique(r.s, r.w, groups, up(r, []uint32{2, 9, 2, 0}), kernels.Descending())
		require.Equal(r, []uint32{9, 2, 0, poison}, down(r, groups.Keys))
		r.requireRefused(acc.ErrArgument, "inclusive scan: bad argument: Descending applies only to sorting and searching", func(r rig) {
			kernels.InclusiveScan(r.s, r.w, groups.Keys, groups.Keys, kernels.Descending())
		})
	})
}
