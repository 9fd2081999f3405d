package segmented_test

import (
	"iter"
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

func TestMain(m *testing.M) { acctest.Main(m) }

// A rig is what a test needs on one accelerator. Its calls share one Scratch, so each finds there what
// the last left behind.
type rig struct {
	*testing.T
	s    stream.Stream
	w    *kernels.Scratch
	rand *rand.Rand
}

func run(t *testing.T, test func(r rig)) {
	t.Helper()
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		test(rig{t, acctest.Stream(t, a), new(kernels.Scratch), rand.New(rand.NewPCG(1, 2))})
	})
}

// scale returns the amount of work that suits the executor.
func (r rig) scale(simt, cpu, gpu int) int {
	switch info := acc.Of(r.s).Info(); {
	case info.Backend != "cpu":
		return gpu
	case info.WarpSize > 1:
		return simt
	default:
		return cpu
	}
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

// small returns whole numbers, whose sums are exact in any order.
func small[T kernels.Number](r rig, n int) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = T(r.rand.IntN(201) - 100)
	}
	return xs
}

func offsetsOf(lengths ...int) []int32 {
	offsets := []int32{0}
	for i, length := range lengths {
		offsets = append(offsets, offsets[i]+int32(length))
	}
	return offsets
}

// mixture returns the offsets of about n items, in segments of every magnitude up to 1<<maxBits.
func (r rig) mixture(n, maxBits int) []int32 {
	var lengths []int
	for ; n > 0; n -= lengths[len(lengths)-1] {
		lengths = append(lengths, min(n, r.rand.IntN(1<<r.rand.IntN(maxBits+1))))
	}
	return offsetsOf(lengths...)
}

// layouts returns offsets that meet the edges of the parts that a warp takes.
func (r rig) layouts() [][]int32 {
	part := acc.Tune(acc.Of(r.s), 16<<10, 512)
	all := [][]int32{
		offsetsOf(),
		offsetsOf(0, 0),
		offsetsOf(part-1, part, 0, 1, 32, 33, part-66, 2*part+1, 0),
		offsetsOf(slices.Concat([]int{3}, make([]int, 2*part), []int{5}, make([]int, part))...),
		r.mixture(r.scale(2*part, 4*part, 5_000_000), r.scale(8, 13, 20)),
	}
	if r.scale(0, 1, 1) == 1 {
		all = append(all, offsetsOf(1, 34*part, 2)) // more tails than a lane takes
	}
	return all
}

func items(offsets []int32) int { return int(offsets[len(offsets)-1]) }

// segments yields the bounds of each.
func segments(offsets []int32) iter.Seq2[int32, int32] {
	return func(yield func(lo, hi int32) bool) {
		for s := 1; s < len(offsets); s++ {
			if !yield(offsets[s-1], offsets[s]) {
				return
			}
		}
	}
}

// requireSame is require.Equal for long slices: it names only the first difference.
func requireSame[T comparable](r rig, want []T, b acc.Buffer[T], name string) {
	r.Helper()
	got := down(r, b)
	require.Len(r, got, len(want), name)
	for i := range want {
		if got[i] != want[i] {
			require.Equal(r, want[i], got[i], "%s[%d] of %d", name, i, len(want))
		}
	}
}
