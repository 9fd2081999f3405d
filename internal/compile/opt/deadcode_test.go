package opt_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/hostcuda"
)

// findOne sets variables in a loop that a CPU unrolls and in one that a GPU tiles. Neither reads them.
//
//suri:kernel
func findOne(t *device.Thread, found, x []int32, n int) {
	short, cell := 0, 0
	for i := range 3 {
		if x[i] == 1 {
			short = i
		}
	}
	for row, col := range t.Grid2(n, n) {
		if x[row*n+col] == 1 {
			cell = row*n + col
		}
	}
	if cell > 0 {
		found[0], found[1] = int32(short), int32(cell)
	}
}

func TestWhatALoopSetsForLaterIsKept(t *testing.T) {
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, found := acctest.Stream(t, a), acctest.Alloc[int32](t, a, 2)
		launchFindOne(s, acc.Over(4), found, acctest.Upload(t, s, []int32{0, 0, 1, 0}), 2)
		require.Equal(t, []int32{2, 2}, acctest.Download(t, s, found))
	})
}
