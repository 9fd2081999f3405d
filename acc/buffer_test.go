package acc_test

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/internal/probe"
)

// The behaviour that all back ends share is tested in acc/acctest.

func host(t *testing.T) acc.Accelerator {
	t.Helper()
	return acctest.Open(t, acctest.Targets()[0])
}

func allocError[T any](a acc.Accelerator, n int) error {
	_, err := acc.Alloc[T](a, n)
	return err
}

func TestAllocRefusesWhatAKernelCannotHold(t *testing.T) {
	a := host(t)
	for _, err := range []error{
		allocError[*int](a, 1),
		allocError[string](a, 1),
		allocError[any](a, 1),
		allocError[unsafe.Pointer](a, 1),
		allocError[struct{ A [2]struct{ B []int } }](a, 1),
		allocError[struct{}](a, 1),
		allocError[int](a, -1),
	} {
		require.ErrorIs(t, err, acc.ErrArgument)
	}
	require.NoError(t, allocError[struct {
		A [2]complex128
		B bool
	}](a, 1))
}

func TestSliceChecksItsBounds(t *testing.T) {
	x := acctest.Alloc[int32](t, host(t), 10).Slice(2, 6)
	require.Equal(t, 4, x.Len())
	for _, bounds := range [][2]int{{-1, 2}, {3, 2}, {0, 5}} {
		require.Panics(t, func() { x.Slice(bounds[0], bounds[1]) }, "%v", bounds)
	}
}

func TestCast(t *testing.T) {
	s := acctest.Stream(t, host(t))
	x := acctest.Upload(t, s, []float32{1, -2, 3})
	require.Equal(t, []uint32{0x3f800000, 0xc0000000}, acctest.Download(t, s, acc.Cast[uint32](x.Slice(0, 2))))
	require.Equal(t, 1, acc.Cast[[2]float32](x).Len())
	require.Panics(t, func() { acc.Cast[uint32](acc.Cast[uint8](x).Slice(1, 9)) })
	require.Panics(t, func() { acc.Cast[*int](x) })
}

func TestWrapSharesTheSlice(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		xs := []uint64{1, 2, 3}
		x, err := acc.Wrap(a, xs[1:])
		if a.Info().Backend != "cpu" {
			require.ErrorContains(t, err, "use acc.AllocPinned")
			return
		}
		require.NoError(t, err)
		s := acctest.Stream(t, a)
		probe.LaunchMix(s, acc.Over(2), x, 5)
		require.NoError(t, s.Sync(t.Context()))
		require.Equal(t, []uint64{1, probe.Next(2, 5), probe.Next(3, 5)}, xs)
	})
}

func TestTuneFollowsTheExecutor(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		want := map[string]int{"native": 1, "go": 1, "simt": 2, "cuda": 2}[a.Info().Executor]
		require.Equal(t, want, acc.Tune(a, 1, 2))
	})
}
