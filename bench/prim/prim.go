package prim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/kernels"
)

const quickItems = 1000

func init() {
	builds := []harness.Build{{Source: "cuda/cub.cu"}}
	harness.Register(harness.Workload{Name: "prim/reduce", Setup: reduce, Builds: builds})
	harness.Register(harness.Workload{Name: "prim/scan", Setup: scan, Builds: builds})
	harness.Register(harness.Workload{Name: "prim/sort", Setup: sortPairs, Builds: builds})
	harness.Register(harness.Workload{Name: "prim/unique", Setup: unique})
}

func reduce(env *harness.Env) (harness.Case, error) {
	values, want := random(env, 1<<28, env.Rand.Uint32), []uint32{0}
	plain := func() {
		var sum uint32
		for _, x := range values {
			sum += x
		}
		want[0] = sum
	}
	plain()
	w, src, dst := scratch(env), harness.Upload(env, values), harness.Alloc[uint32](env, 1)
	check := func(got []uint32) error { return harness.Equal(got, want) }
	return harness.Case{
		Ours:     harness.Kernel(env, func() { kernels.Reduce(env.Stream, w, dst, src, kernels.Sum) }, dst, check),
		Baseline: choose(env, cub(env, "reduce", nil, values, 1, check), "Go loop", plain),
		Bytes:    4 * int64(len(values)),
	}, nil
}

func scan(env *harness.Env) (harness.Case, error) {
	values := random(env, 1<<26, env.Rand.Uint32)
	want := make([]uint32, len(values))
	plain := func() {
		var sum uint32
		for i, x := range values {
			want[i], sum = sum, sum+x
		}
	}
	plain()
	w, src, dst := scratch(env), harness.Upload(env, values), harness.Alloc[uint32](env, len(values))
	check := func(got []uint32) error { return harness.Equal(got, want) }
	return harness.Case{
		Ours:     harness.Kernel(env, func() { kernels.ExclusiveScan(env.Stream, w, dst, src) }, dst, check),
		Baseline: choose(env, cub(env, "scan", nil, values, len(values), check), "Go loop", plain),
		Bytes:    8 * int64(len(values)),
	}, nil
}

// sortPairs gives each key its position as its value, so that the values alone prove the result.
func sortPairs(env *harness.Env) (harness.Case, error) {
	type pair struct {
		key   uint64
		value uint32
	}
	keys := random(env, 1<<24, env.Rand.Uint64)
	n := len(keys)
	values := make([]uint32, n)
	for i := range values {
		values[i] = uint32(i)
	}
	var pairs []pair
	plain := func() {
		pairs = slices.Grow(pairs[:0], n)
		for i, key := range keys {
			pairs = append(pairs, pair{key, values[i]})
		}
		slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	}
	check := func(order []uint32) error {
		for i := 1; i < n; i++ {
			a, b := order[i-1], order[i]
			if int(max(a, b)) >= n || cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) >= 0 {
				return fmt.Errorf("the pairs at %d and %d are out of order", i-1, i)
			}
		}
		return nil
	}
	w, srcKeys, srcValues := scratch(env), harness.Upload(env, keys), harness.Upload(env, values)
	dstKeys, dstValues := harness.Alloc[uint64](env, n), harness.Alloc[uint32](env, n)
	enqueue := func() { kernels.SortPairs(env.Stream, w, dstKeys, dstValues, srcKeys, srcValues) }
	return harness.Case{
		Ours:     harness.Kernel(env, enqueue, dstValues, check),
		Baseline: choose(env, cub(env, "sort", keys, values, n, check), "slices.SortFunc", plain),
	}, nil
}

// unique groups a batch of keys as an embedding table does. It has no baseline.
func unique(env *harness.Env) (harness.Case, error) {
	const bits = 24
	keys := random(env, 1<<20, func() uint32 { return env.Rand.Uint32N(1 << bits) })
	n, distinct := len(keys), slices.Compact(slices.Sorted(slices.Values(keys)))
	want := make([]int32, n)
	for i, key := range keys {
		group, _ := slices.BinarySearch(distinct, key)
		want[i] = int32(group)
	}
	w, src := scratch(env), harness.Upload(env, keys)
	out := kernels.Groups[uint32]{
		Count: harness.Alloc[int32](env, 1), Keys: harness.Alloc[uint32](env, n), Inverse: harness.Alloc[int32](env, n),
		Order: harness.Alloc[int32](env, n), Offsets: harness.Alloc[int32](env, n+1),
	}
	enqueue := func() { kernels.Unique(env.Stream, w, out, src, kernels.KeyBits(bits)) }
	return harness.Case{
		Ours: harness.Kernel(env, enqueue, out.Inverse, func(got []int32) error { return harness.Equal(got, want) }),
	}, nil
}

func random[T any](env *harness.Env, n int, next func() T) []T {
	xs := make([]T, env.Size(n, quickItems))
	for i := range xs {
		xs[i] = next()
	}
	return xs
}

func scratch(env *harness.Env) *kernels.Scratch {
	w := new(kernels.Scratch)
	env.Cleanup(w.Free)
	return w
}

// choose returns the baseline for env's back end.
func choose(env *harness.Env, gpu func() harness.Contender, name string, plain func()) harness.Contender {
	if env.CUDA() {
		return gpu()
	}
	return harness.Contender{Name: name, Run: harness.WallTime(func() error { plain(); return nil }), Check: harness.IsReference}
}

func cub(env *harness.Env, op string, keys []uint64, values []uint32, results int, check func([]uint32) error) func() harness.Contender {
	return func() harness.Contender {
		out := make([]uint32, results)
		return env.Peer(harness.Peer{
			Name: "CUB", Source: "cuda/cub.cu",
			Params:  map[string]any{"op": op, "n": len(values)},
			Inputs:  map[string]any{"keys": keys, "values": values},
			Outputs: map[string]any{"out": out},
			Check:   func() error { return check(out) },
		})
	}
}
