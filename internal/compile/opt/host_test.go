package opt_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/hostcuda"
	"github.com/suri/suri/stream"
)

// No CPU executor runs what the passes for the GPU make, so these tests run the CUDA itself on the host.

type boxKernel = func(s stream.Stream, g acc.Grid, out, x acc.Buffer[int32], b box)

// overBox returns what a kernel leaves in the cells of a box.
func overBox(t *testing.T, a acc.Accelerator, launch boxKernel, blocks int, b box, x []int32) ([]int32, error) {
	t.Helper()
	s, cells := acctest.Stream(t, a), make([]int32, b[0]*b[1]*b[2])
	out := acctest.Upload(t, s, cells)
	launch(s, acc.Blocks(blocks).Threads(32), out, acctest.Upload(t, s, x), b)
	acc.Download(s, cells, out)
	return cells, s.Close()
}

func TestBatchedCUDAVisitsEveryCellOnceAndStillFaults(t *testing.T) {
	a := hostcuda.ForTest(t)
	for dims, launch := range []boxKernel{launchSlope1, launchSlope2, launchSlope3} {
		for _, b := range boxes {
			x, slopes := squares(b)
			for _, blocks := range []int{1, 3, 100} {
				got, err := overBox(t, a, launch, blocks, b, x)
				require.NoError(t, err)
				require.Equal(t, slopes, got, "slope%d over %v in %d blocks", dims+1, b, blocks)
				_, err = overBox(t, a, launch, blocks, b, x[:len(x)-1])
				require.ErrorIs(t, err, acc.ErrOutOfRange, "slope%d over %v in %d blocks", dims+1, b, blocks)
			}
		}
	}
}

// skewed has a check that block 0 is sure to pass and block 1 is not.
//
//suri:kernel
func skewed(t *device.Thread, out, x []int32, b box) {
	skew := t.Block()
	for row, col := range t.Grid2(b[1], b[2]) {
		out[row*b[2]+col] += min(x[row-skew], 0) + 1
	}
}

func TestThreadsThatDifferOnAGuardStillShareOutTheCells(t *testing.T) {
	require.NotZero(t, registered(suriKernel_skewed).Unroll)
	got, err := overBox(t, hostcuda.ForTest(t), launchSkewed, 2, box{1, 8, 32}, make([]int32, 8))
	require.NoError(t, err)
	require.Equal(t, slices.Repeat([]int32{1}, 8*32), got)
}

//suri:kernel
func noColumns(t *device.Thread, out, x []int32, b box) {
	for row, col := range t.Grid2(b[1], 0) {
		out[row+col] = x[row]
	}
}

func TestGridOfAConstantZeroColumnsDoesNothing(t *testing.T) {
	got, err := overBox(t, hostcuda.ForTest(t), launchNoColumns, 1, box{1, 3, 1}, []int32{1, 2, 3})
	require.NoError(t, err)
	require.Equal(t, []int32{0, 0, 0}, got)
}
