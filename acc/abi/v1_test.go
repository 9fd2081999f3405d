package abi_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	v1 "github.com/suri/suri/acc/abi/testdata/v1"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func tabulate[T any](n int, f func(i int) T) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = f(i)
	}
	return xs
}

func TestVersion1CodeStillRuns(t *testing.T) {
	const rows, width, n = 10, 300, 3000
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		floats := acctest.Upload(t, s, tabulate(n, func(i int) float32 { return float32(i) }))
		floatSum, wholeSum := acctest.Alloc[float32](t, a, 1), acctest.Alloc[int64](t, a, 1)
		v1.LaunchSum(s, acc.Over(n), floats, floatSum)
		v1.LaunchSum(s, acc.Over(2), acctest.Upload(t, s, []int64{1 << 60, 1}), wholeSum)
		assert.Equal(t, []float32{n * (n - 1) / 2}, acctest.Download(t, s, floatSum))
		assert.Equal(t, []int64{1<<60 + 1}, acctest.Download(t, s, wholeSum))

		y := acctest.Alloc[float32](t, a, n)
		v1.LaunchEvaluate(s, acc.Over(n), y, v1.LineBuffers{Negate: true, X: floats, A: 2, B: 3})
		assert.Equal(t, tabulate(n, func(i int) float32 { return float32(-2*i - 3) }), acctest.Download(t, s, y))

		want := tabulate(n, func(i int) int32 { return int32(i) })
		image := acctest.Upload(t, s, want)
		v1.LaunchFlip(s, acc.Blocks(rows), image, rows)
		for row := range slices.Chunk(want, width) {
			slices.Reverse(row)
		}
		assert.Equal(t, want, acctest.Download(t, s, image))

		for range 2 { // the second launch draws its tickets afresh
			counts := acctest.Alloc[int32](t, a, rows)
			v1.LaunchCount(s, acc.Blocks(rows), counts)
			assert.Equal(t, tabulate(rows, func(i int) int32 { return int32(i + 1) }), acctest.Download(t, s, counts))
		}

		bits := acctest.Alloc[uint32](t, a, n)
		v1.LaunchDraw(s, acc.Over(n), bits)
		draw := func(i int) uint32 { return device.Philox([4]uint32{uint32(i)}, [2]uint32{1, 2})[0] }
		assert.Equal(t, tabulate(n, draw), acctest.Download(t, s, bits))
	})
}

func TestVersion1CodeStillReportsFaults(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for way, want := range []struct {
			cause   error
			message string
		}{
			{acc.ErrOutOfRange, "98: index -2 is out of range for length 3"},
			{acc.ErrOutOfRange, "100: slice bound 5 is out of range: the limit is 3"},
			{acc.ErrDivideByZero, "102: integer divide by zero"},
			{acc.ErrNegativeShift, "104: negative shift amount"},
			{acc.ErrNilPointer, "110: nil pointer dereference"},
			{acc.ErrKernelPanic, "112: panic: broken"},
			{v1.ErrAsked, "114: asked for (6, -2)"},
		} {
			s := acctest.Stream(t, a)
			v1.LaunchBreak(s, acc.Over(1), acctest.Alloc[int](t, a, 3), way, -2)
			err := s.Close()
			require.ErrorIs(t, err, want.cause)
			assert.EqualError(t, err, "kernel v1.Break: kernels.go:"+want.message)
		}
	})
}
