package abi_test

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	v2 "github.com/suri/suri/acc/abi/testdata/v2"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/testing/stderr"
)

func TestVersion2CodeStillRuns(t *testing.T) {
	const n = 3000
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		x, total := acctest.Alloc[int64](t, a, n), acctest.Alloc[int64](t, a, 1)
		v2.LaunchNumber(s, acc.Over(n), x)
		v2.LaunchTotal(s, acc.Over(n), total, x)
		v2.LaunchAccumulate(s, acc.Over(n), x)
		assert.Equal(t, []int64{n * (n - 1) / 2}, acctest.Download(t, s, total))
		assert.Equal(t, tabulate(n, func(i int) int64 { return int64(i * (i + 1) / 2) }), acctest.Download(t, s, x))

		whole, floats := acctest.Alloc[int32](t, a, 4), acctest.Alloc[float64](t, a, 4)
		u := acc.View2Of(acctest.Upload(t, s, tabulate(12, func(i int) int32 { return int32(i) })), 3, 4)
		v := acc.View2Of(acctest.Upload(t, s, tabulate(12, func(i int) float64 { return float64(i) })), 3, 4)
		v2.LaunchShift(s, acc.Over(4), acc.View2Of(whole, 2, 2), u, image.Pt(2, 1))
		v2.LaunchShift(s, acc.Over(4), acc.View2Of(floats, 2, 2), v.Transpose(), image.Pt(1, 2))
		assert.Equal(t, []int32{18, 21, 30, 33}, acctest.Download(t, s, whole))
		assert.Equal(t, []float64{18, 30, 21, 33}, acctest.Download(t, s, floats))
	})
}

func TestVersion2CodeStillPrints(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		assert.Equal(t, []string{"hello -7 true"}, stderr.Lines(t, func() {
			v2.LaunchGreet(s, acc.Over(1), -7, true)
			require.NoError(t, s.Sync(t.Context()))
		}))
	})
}

func TestVersion2CodeStillReportsFaults(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		out, u := acc.View2Of(acctest.Alloc[int32](t, a, 1), 1, 1), acc.View2Of(acctest.Alloc[int32](t, a, 12), 3, 4)
		v2.LaunchShift(s, acc.Over(1), out, u, image.Pt(4, 0))
		assert.EqualError(t, s.Close(), "kernel v2.Shift[int32]: kernels.go:18: index 4 is out of range for axis 1, of length 4")
	})
}
