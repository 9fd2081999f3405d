package opt_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/abi"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/race"
)

// registered returns what the runtime knows of a generated kernel.
func registered(k *abi.Kernel) *kernel.Kernel {
	all := kernel.All()
	return all[slices.IndexFunc(all, func(r *kernel.Kernel) bool { return r.Name == k.Name })]
}

// atEachLevel runs one block of a kernel natively at each vector level of this processor, and calls check after each.
func atEachLevel[Args any](t *testing.T, generated *abi.Kernel, args Args, check func(level executor.Level)) {
	t.Helper()
	if !executor.HasNative {
		t.Skip("this build has no Native executor")
	}
	k := registered(generated)
	require.NoError(t, k.Ready())
	l := &kernel.Launch{Kernel: k, Grid: kernel.NewGrid(kernel.PerBlock, 1), Params: make([]uint64, 64)}
	*(*Args)(l.Args()) = args
	for level := range executor.BestLevel() + 1 {
		var run executor.Run
		require.NoError(t, run.Start(executor.Target{Kind: executor.Native, Level: level}, l))
		run.Exec(0, 1)
		require.NoError(t, run.Err())
		check(level)
	}
	runtime.KeepAlive(args)
}

func noise(n int) []float32 {
	random, x := rand.New(rand.NewPCG(3, 4)), make([]float32, n)
	for i := range x {
		x[i] = float32(random.NormFloat64() * math.Exp(random.NormFloat64()))
	}
	return x
}

// sums adds up x twice: in any order, and in Go's. With a short spare, the first loop cannot hoist its checks.
//
//suri:kernel
func sums(t *device.Thread, out, x, spare []float32) {
	var spread, serial float32
	for i := range t.Grid(len(x)) {
		spread += x[i]
		if i == 0 {
			spare[i] = 1
		}
	}
	for _, v := range x {
		serial += v
	}
	out[0], out[1] = spread, serial
}

func TestSumsHaveOneOrderAtEveryLevelAndInTheCheckedLoop(t *testing.T) {
	x, out := noise(1003), make([]float32, 2)
	var parts [16]float32
	var serial float32
	for i, v := range x {
		parts[i%16] += v
		serial += v
	}
	for width := 8; width > 0; width /= 2 {
		for i := range width {
			parts[i] += parts[i+width]
		}
	}
	require.NotEqual(t, serial, parts[0], "the input does not tell the two orders apart")
	four := make([]float32, 4)
	atEachLevel(t, suriKernel_moments, suriArgs_moments{four, x}, func(level executor.Level) {
		require.Equal(t, []float32{parts[0], 2 * parts[0], parts[0], 2 * parts[0]}, four, level)
	})
	for _, spare := range []int{len(x), 1} {
		atEachLevel(t, suriKernel_sums, suriArgs_sums{out, x, make([]float32, spare)}, func(level executor.Level) {
			require.Equal(t, []float32{parts[0], serial}, out, "%v, spare %d", level, spare)
		})
	}
}

type moment struct{ sum float32 }

func (m *moment) add(x float32) { m.sum += x }

//suri:kernel
func moments(t *device.Thread, out, x []float32) {
	var each [2]moment
	var plain [2]float32
	for i := range t.Grid(len(x)) {
		for k := range each {
			each[k].add(x[i] * float32(k+1))
		}
		for k := range plain {
			plain[k] += x[i] * float32(k+1)
		}
	}
	out[0], out[1], out[2], out[3] = each[0].sum, each[1].sum, plain[0], plain[1]
}

// butterfly has a product added and subtracted side by side, which some C compilers fuse unasked.
func butterfly(out, x []float32) {
	for i := range len(x) / 2 {
		a, b := x[2*i], x[2*i+1]
		out[2*i], out[2*i+1] = a*a-b, b*b+a
	}
}

//suri:kernel
func exact(_ *device.Thread, out, x []float32) { butterfly(out, x) }

//suri:kernel fastmath
func fast(_ *device.Thread, out, x []float32) { butterfly(out, x) }

func TestOnlyFastMathFusesMultiplyAndAdd(t *testing.T) {
	x := noise(256)
	out, want := make([]float32, len(x)), make([]float32, len(x))
	for i := 0; i < len(x); i += 2 {
		want[i], want[i+1] = float32(x[i]*x[i])-x[i+1], float32(x[i+1]*x[i+1])+x[i]
	}
	atEachLevel(t, suriKernel_exact, suriArgs_exact{out, x}, func(level executor.Level) { require.Equal(t, want, out, level) })
	atEachLevel(t, suriKernel_fast, suriArgs_fast{out, x}, func(level executor.Level) {
		require.InDeltaSlice(t, want, out, 1e-3)
		if level > executor.Baseline && !race.Enabled { // under which the C is hardly optimised
			require.NotEqual(t, want, out, level)
		}
	})
}
