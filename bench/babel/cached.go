package babel

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
)

func init() {
	harness.Register(harness.Workload{Name: "babel/triad-in-cache/float32", Backend: "cpu", Setup: cachedTriad})
}

// cachedTriad shows what the vector units gain over a Go loop. The arrays fit in
// cache and the launch has one block, so neither memory nor more cores count.
func cachedTriad(env *harness.Env) (harness.Case, error) {
	const n = 16 << 10
	repeats := env.Size(500, 1)
	xs, ys, want := harness.Uniform[float32](env, n), harness.Uniform[float32](env, n), make([]float32, n)
	out, x, y := harness.Alloc[float32](env, n), harness.Upload(env, xs), harness.Upload(env, ys)

	launches := func() {
		for range repeats {
			launchTriad(env.Stream, acc.Over(n).MaxBlocks(1), out, x, y, scalar)
		}
	}
	loops := func() error {
		for range repeats {
			plainTriad(want, xs, ys)
		}
		return nil
	}
	return harness.Case{
		Ours:     harness.Kernel(env, launches, out, func(got []float32) error { return harness.Equal(got, want) }),
		Baseline: harness.Contender{Name: "Go loop", Run: harness.WallTime(loops), Check: harness.IsReference},
		Bytes:    int64(repeats) * 3 * n * 4,
	}, nil
}

// plainTriad is as fast as Go makes it: the reslicing removes the index checks.
func plainTriad(out, x, y []float32) {
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		out[i] = x[i] + float32(scalar*y[i])
	}
}
