package prim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/segmented"
)

const segmentedPeer = "cuda/segmented.cu"

// lengths draw the length of a segment, which is at least 1.
var lengths = map[string]func(r *rand.Rand) int{
	"short":  func(r *rand.Rand) int { return 1 + r.IntN(31) },
	"medium": func(r *rand.Rand) int { return 500 + r.IntN(1001) },
	"long":   func(r *rand.Rand) int { return 32<<10 + r.IntN(64<<10) },
	// As in the rows of a web graph: one segment in k has k items or more.
	"skewed": func(r *rand.Rand) int { return int(1 / max(r.Float64(), 1.0/(1<<22))) },
}

func init() {
	ops := map[string]func(*harness.Env, layout) harness.Case{"reduce": reduceSegments, "scan": scanSegments, "sort": sortSegments, "bykey": reduceByKey}
	items := map[string]int{"reduce": 1 << 27, "scan": 1 << 26, "sort": 1 << 24, "bykey": 1 << 26}
	for op, setup := range ops {
		for name, length := range lengths {
			harness.Register(harness.Workload{
				Name: "prim/segmented/" + op + "/" + name, Builds: []harness.Build{{Source: segmentedPeer}},
				Setup: func(env *harness.Env) (harness.Case, error) {
					return setup(env, newLayout(env, op, items[op], length)), nil
				},
			})
		}
	}
}

// A layout is random values in segments.
type layout struct {
	op      string
	values  []uint32
	offsets []int32
}

func newLayout(env *harness.Env, op string, n int, length func(*rand.Rand) int) layout {
	l := layout{op, random(env, n, env.Rand.Uint32), []int32{0}}
	for end := 0; end < len(l.values); {
		end = min(end+length(env.Rand), len(l.values))
		l.offsets = append(l.offsets, int32(end))
	}
	return l
}

func (l layout) segments() int { return len(l.offsets) - 1 }

// numbered returns each item's segment.
func (l layout) numbered() []uint32 {
	keys := make([]uint32, len(l.values))
	for s := range l.segments() {
		for i := l.offsets[s]; i < l.offsets[s+1]; i++ {
			keys[i] = uint32(s)
		}
	}
	return keys
}

func (l layout) sumInGo(sums []uint32) {
	for s := range sums {
		var sum uint32
		for _, x := range l.values[l.offsets[s]:l.offsets[s+1]] {
			sum += x
		}
		sums[s] = sum
	}
}

// contest returns the case in which enqueue leaves its result in dst, and plain is the baseline on the CPU.
func (l layout) contest(env *harness.Env, keys []uint32, enqueue, plain func(), dst acc.Buffer[uint32], check func([]uint32) error) harness.Case {
	out := make([]uint32, dst.Len())
	peer := func() harness.Contender {
		return env.Peer(harness.Peer{
			Name: "CUB", Source: segmentedPeer,
			Params:  map[string]any{"op": l.op, "n": len(l.values), "segments": l.segments()},
			Inputs:  map[string]any{"keys": keys, "values": l.values, "offsets": l.offsets},
			Outputs: map[string]any{"out": out},
			Check:   func() error { return check(out) },
		})
	}
	return harness.Case{Ours: harness.Kernel(env, enqueue, dst, check), Baseline: choose(env, peer, "Go loop", plain)}
}

func equalTo(want []uint32) func([]uint32) error {
	return func(got []uint32) error { return harness.Equal(got, want) }
}

func reduceSegments(env *harness.Env, l layout) harness.Case {
	want := make([]uint32, l.segments())
	l.sumInGo(want)
	w, src, offsets, dst := scratch(env), harness.Upload(env, l.values), harness.Upload(env, l.offsets), harness.Alloc[uint32](env, len(want))
	return l.contest(env, nil, func() { segmented.Reduce(env.Stream, w, dst, src, offsets, kernels.Sum) }, func() { l.sumInGo(want) }, dst, equalTo(want))
}

func reduceByKey(env *harness.Env, l layout) harness.Case {
	n, keys, want := len(l.values), l.numbered(), make([]uint32, l.segments())
	plain := func() {
		clear(want)
		run := 0
		for i, x := range l.values {
			if i > 0 && keys[i] != keys[i-1] {
				run++
			}
			want[run] += x
		}
	}
	plain()
	w, srcKeys, src := scratch(env), harness.Upload(env, keys), harness.Upload(env, l.values)
	dstKeys, dst, count := harness.Alloc[uint32](env, n), harness.Alloc[uint32](env, n), harness.Alloc[int32](env, 1)
	enqueue := func() { segmented.ReduceByKey(env.Stream, w, dstKeys, dst, count, srcKeys, src, kernels.Sum) }
	return l.contest(env, keys, enqueue, plain, dst.Slice(0, len(want)), equalTo(want))
}

func scanSegments(env *harness.Env, l layout) harness.Case {
	want := make([]uint32, len(l.values))
	plain := func() {
		for s := range l.segments() {
			var sum uint32
			for i := l.offsets[s]; i < l.offsets[s+1]; i++ {
				sum += l.values[i]
				want[i] = sum
			}
		}
	}
	plain()
	w, src, offsets, dst := scratch(env), harness.Upload(env, l.values), harness.Upload(env, l.offsets), harness.Alloc[uint32](env, len(want))
	return l.contest(env, l.numbered(), func() { segmented.InclusiveScan(env.Stream, w, dst, src, offsets) }, plain, dst, equalTo(want))
}

// sortSegments gives each key its position as its value, so that the values alone prove the result.
func sortSegments(env *harness.Env, l layout) harness.Case {
	keys, n := l.values, len(l.values)
	l.values = make([]uint32, n)
	for i := range l.values {
		l.values[i] = uint32(i)
	}
	pairs := make([]uint64, n)
	plain := func() {
		for i, key := range keys {
			pairs[i] = uint64(key)<<32 | uint64(l.values[i])
		}
		for s := range l.segments() {
			slices.Sort(pairs[l.offsets[s]:l.offsets[s+1]])
		}
	}
	check := func(order []uint32) error {
		for s := range l.segments() {
			lo, hi := uint32(l.offsets[s]), uint32(l.offsets[s+1])
			for i := lo; i < hi; i++ {
				if b := order[i]; b < lo || b >= hi || i > lo && cmp.Or(cmp.Compare(keys[order[i-1]], keys[b]), cmp.Compare(order[i-1], b)) >= 0 {
					return fmt.Errorf("the pair at %d is out of order", i)
				}
			}
		}
		return nil
	}
	w, srcKeys, src, offsets := scratch(env), harness.Upload(env, keys), harness.Upload(env, l.values), harness.Upload(env, l.offsets)
	dstKeys, dst := harness.Alloc[uint32](env, n), harness.Alloc[uint32](env, n)
	return l.contest(env, keys, func() { segmented.SortPairs(env.Stream, w, dstKeys, dst, srcKeys, src, offsets) }, plain, dst, check)
}
