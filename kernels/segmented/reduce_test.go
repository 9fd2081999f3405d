package segmented_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/segmented"
)

func reduceInGo[T kernels.Number](xs []T, offsets []int32, op kernels.Op, none T) (results []T) {
	for lo, hi := range segments(offsets) {
		result := none
		for _, x := range xs[lo:hi] {
			result = [...]T{kernels.Sum: result + x, kernels.Min: min(result, x), kernels.Max: max(result, x)}[op]
		}
		results = append(results, result)
	}
	return results
}

func testReduce[T kernels.Number](r rig, offsets []int32, least, greatest T) {
	xs := small[T](r, items(offsets))
	src, cuts := up(r, xs), up(r, offsets)
	for op, none := range map[kernels.Op]T{kernels.Sum: 0, kernels.Min: greatest, kernels.Max: least} {
		dst := poisoned[T](r, len(offsets)-1)
		segmented.Reduce(r.s, r.w, dst, src, cuts, op)
		requireSame(r, reduceInGo(xs, offsets, op, none), dst, "results")
	}
}

func TestReduce(t *testing.T) {
	run(t, func(r rig) {
		for _, offsets := range r.layouts() {
			testReduce[int32](r, offsets, math.MinInt32, math.MaxInt32)
		}
		offsets := offsetsOf(0, 5, r.scale(600, 20_000, 100_000), 40)
		testReduce[uint32](r, offsets, 0, math.MaxUint32)
		testReduce[int64](r, offsets, math.MinInt64, math.MaxInt64)
		testReduce[uint64](r, offsets, 0, math.MaxUint64)
		testReduce(r, offsets, float32(math.Inf(-1)), float32(math.Inf(1)))
		testReduce(r, offsets, math.Inf(-1), math.Inf(1))
	})
}

func TestMinAndMaxRespectNaNAndTheSignOfZero(t *testing.T) {
	run(t, func(r rig) {
		minusZero := math.Copysign(0, -1)
		for _, n := range []int{2, 50} {
			xs := make([]float64, 3*n)
			xs[1], xs[n+1] = minusZero, math.NaN()
			copy(xs[2*n:], slices.Repeat([]float64{minusZero}, n))
			for op, negative := range map[kernels.Op]bool{kernels.Min: true, kernels.Max: false} {
				dst := poisoned[float64](r, 3)
				segmented.Reduce(r.s, r.w, dst, up(r, xs), up(r, offsetsOf(n, n, n)), op)
				got := down(r, dst)
				require.Equal(r, []bool{negative, true, true}, []bool{math.Signbit(got[0]), math.IsNaN(got[1]), math.Signbit(got[2])})
			}
		}
	})
}

func TestReduceTheGroupsThatUniqueFinds(t *testing.T) {
	run(t, func(r rig) {
		keys, values, grouped := up(r, []int64{7, 3, 7, 7, 3}), up(r, []float32{1, 2, 4, 8, 16}), poisoned[float32](r, 5)
		groups := kernels.Groups[int64]{Count: poisoned[int32](r, 1), Order: poisoned[int32](r, 5), Offsets: poisoned[int32](r, 6)}
		sums := poisoned[float32](r, 5)
		kernels.Unique(r.s, r.w, groups, keys, kernels.KeyBits(3))
		kernels.Gather(r.s, grouped, values, groups.Order, 1)
		segmented.Reduce(r.s, r.w, sums, grouped, groups.Offsets, kernels.Sum, kernels.First(groups.Count))
		requireSame(r, padded([]float32{18, 13}, 5), sums, "sums")
	})
}

// testByKey gives neighbouring segments different keys, of which there are only three.
func testByKey[K kernels.Number](r rig, offsets []int32, unused int, inPlace bool) {
	offsets = slices.Compact(slices.Clone(offsets))
	n := items(offsets) + unused
	keys, values := make([]K, n), small[int64](r, n)
	var distinct []K
	for lo, hi := range segments(offsets) {
		distinct = append(distinct, K(len(distinct)%3-1))
		copy(keys[lo:], slices.Repeat(distinct[len(distinct)-1:], int(hi-lo)))
	}
	srcKeys, srcValues, count := up(r, keys), up(r, values), up(r, []int32{int32(n - unused)})
	dstKeys, dstValues := srcKeys, srcValues
	wantKeys, wantValues := slices.Clone(keys), slices.Clone(values)
	if !inPlace {
		dstKeys, dstValues, wantKeys, wantValues = poisoned[K](r, n), poisoned[int64](r, n), padded[K](nil, n), padded[int64](nil, n)
	}
	copy(wantKeys, distinct)
	copy(wantValues, reduceInGo(values, offsets, kernels.Sum, 0))
	var limit kernels.Option
	if unused > 0 {
		limit = kernels.First(count)
	}
	segmented.ReduceByKey(r.s, r.w, dstKeys, dstValues, count, srcKeys, srcValues, kernels.Sum, limit)
	requireSame(r, []int32{int32(len(distinct))}, count, "count")
	requireSame(r, wantKeys, dstKeys, "keys")
	requireSame(r, wantValues, dstValues, "values")
}

func TestReduceByKey(t *testing.T) {
	run(t, func(r rig) {
		for _, offsets := range r.layouts() {
			testByKey[int32](r, offsets, 0, false)
		}
		testByKey[float64](r, r.mixture(4200, 9), 50, true)
		testByKey[uint64](r, offsetsOf(slices.Repeat([]int{1}, 130)...), 0, false)
	})
}

func TestKeysAreEqualIfTheirBitsAre(t *testing.T) {
	run(t, func(r rig) {
		offsets := offsetsOf(7, 9, r.scale(600, 20_000, 100_000), 4)
		var keys []float32
		for i, key := range []float64{0, math.Copysign(0, -1), math.NaN(), 1} {
			keys = append(keys, slices.Repeat([]float32{float32(key)}, int(offsets[i+1]-offsets[i]))...)
		}
		values := small[float32](r, len(keys))
		for op, none := range map[kernels.Op]float32{kernels.Min: math.MaxFloat32, kernels.Max: -math.MaxFloat32} {
			b := up(r, keys)
			segmented.ReduceByKey(r.s, r.w, acc.Buffer[float32]{}, b, poisoned[int32](r, 1), b, up(r, values), op)
			requireSame(r, reduceInGo(values, offsets, op, none), b.Slice(0, 4), "results, over the keys")
		}
	})
}
