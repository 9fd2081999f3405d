package hpc

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
)

var stencilBaseline = harness.Program{Name: "stencil"}

func init() {
	harness.Register(harness.Workload{Name: "hpc/stencil", Builds: stencilBaseline.Builds(), Setup: setupStencil})
}

// stencil sets each inner cell of an n by n grid to the mean of that cell of in
// and its four neighbours.
//
//suri:kernel
func stencil(t *device.Thread, out, in []float32, n int) {
	for row, col := range t.Grid2(n-2, n-2) {
		i := (row+1)*n + col + 1
		out[i] = 0.2 * (in[i-n] + in[i-1] + in[i] + in[i+1] + in[i+n])
	}
}

func setupStencil(env *harness.Env) (harness.Case, error) {
	n := env.Size(4096, 70)
	grid, want := harness.Uniform[float32](env, n*n), make([]float32, n*n)
	for row := 1; row < n-1; row++ {
		for i := row*n + 1; i < (row+1)*n-1; i++ {
			want[i] = 0.2 * (grid[i-n] + grid[i-1] + grid[i] + grid[i+1] + grid[i+n])
		}
	}
	check := func(got []float32) error { return harness.Equal(got, want) }

	out, in := harness.Alloc[float32](env, n*n), harness.Upload(env, grid)
	return harness.Case{
		Ours: harness.BusyKernel(env, func() { launchStencil(env.Stream, acc.Over2(n-2, n-2), out, in, n) }, out, check),
		Baseline: harness.Native(env, stencilBaseline,
			harness.Values{"n": n}, harness.Values{"in": grid}, n*n, check),
		Bytes: int64(2 * 4 * n * n),
	}, nil
}
