package kernels_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/testing/simulated"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed later, overrides it
	acctest.Main(m)
}

// A rig is what a test needs on one accelerator. Its calls share one Scratch, so each finds there
// what the last left behind.
type rig struct {
	*testing.T
	a     acc.Accelerator
	s     stream.Stream
	w     *kernels.Scratch
	rand  *rand.Rand
	tiles kernels.Tiles
}

func run(t *testing.T, test func(r rig)) {
	t.Helper()
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) { test(newRig(t, a)) })
}

func newRig(t *testing.T, a acc.Accelerator) rig {
	t.Helper()
	return rig{t, a, acctest.Stream(t, a), new(kernels.Scratch), rand.New(rand.NewPCG(1, 2)), kernels.TilesOf(a)}
}

// scale returns the amount of work that suits the executor.
func (r rig) scale(simt, cpu, gpu int) int {
	switch info := r.a.Info(); {
	case info.Backend != "cpu":
		return gpu
	case info.WarpSize > 1:
		return simt
	default:
		return cpu
	}
}

// sizes returns lengths around the edges of a warp and a tile. The last has many tiles.
func (r rig) sizes(tile int) []int {
	if r.scale(1, 0, 0) == 1 {
		return []int{0, 33, tile + 1}
	}
	return []int{0, 1, 31, 32, 33, tile - 1, tile, tile + 1, r.scale(0, 3, 300)*tile + 77}
}

func up[T any](r rig, xs []T) acc.Buffer[T] { return acctest.Upload(r, r.s, xs) }

func down[T any](r rig, b acc.Buffer[T]) []T { return acctest.Download(r, r.s, b) }

// poison is what outputs hold before a call.
const poison = 77

func poisoned[T kernels.Number](r rig, n int) acc.Buffer[T] { return up(r, padded[T](nil, n)) }

// padded returns what an output of n elements holds after xs has been written to its front.
func padded[T kernels.Number](xs []T, n int) []T {
	return append(slices.Clone(xs), slices.Repeat([]T{poison}, n-len(xs))...)
}

func first(r rig, count int) kernels.Option { return kernels.First(up(r, []int32{int32(count)})) }

func generate[T any](n int, next func() T) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = next()
	}
	return xs
}

// requireSame is require.Equal for long slices: it names only the first difference.
func requireSame[T comparable](t require.TestingT, want, got []T, name string) {
	require.Equal(t, len(want), len(got), "length of %s", name)
	for i := range want {
		if got[i] != want[i] {
			require.Equal(t, want[i], got[i], "%s[%d] of %d", name, i, len(want))
		}
	}
}

// requireRefused checks that what call enqueues fails a new stream.
func (r rig) requireRefused(cause error, message string, call func(r rig)) {
	r.Helper()
	r.s, r.w = acctest.Stream(r, r.a), new(kernels.Scratch)
	call(r)
	err := r.s.Close()
	require.ErrorIs(r, err, cause)
	require.ErrorContains(r, err, message)
}
