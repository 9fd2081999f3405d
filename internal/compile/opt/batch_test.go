package opt_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/stream"
)

// accumulate is a loop whose loads a GPU makes for several rounds at once. out may be x.
//
//suri:kernel
func accumulate(t *device.Thread, out, x, y []int32, total []int64) {
	var sum int64
	for i := range t.Grid(len(out)) {
		out[i] = x[i] + y[2*i]
		sum += int64(x[i])
	}
	device.AtomicAdd(&total[0], sum)
}

func TestBatchedRoundsComputeTheSameAndStillFault(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		const n = 1000
		s, grid := acctest.Stream(t, a), acc.Over(n).Threads(32).MaxBlocks(3)
		x, y := acctest.Upload(t, s, slices.Repeat([]int32{5}, n)), acctest.Upload(t, s, slices.Repeat([]int32{2, 9}, n))
		total := acctest.Alloc[int64](t, a, 1)
		launchAccumulate(s, grid, x, x, y, total)
		require.Equal(t, slices.Repeat([]int32{7}, n), acctest.Download(t, s, x))
		require.Equal(t, []int64{7 * n}, acctest.Download(t, s, total))

		launchAccumulate(s, grid, x, x, y.Slice(0, 2*n-2), total)
		var fault *acc.Fault
		require.ErrorAs(t, s.Close(), &fault)
		require.Equal(t, [2]int{2*n - 2, 2*n - 2}, [2]int{fault.Index, fault.Length})
	})
}

//suri:kernel
func markLast(t *device.Thread, x [][2]int32) {
	var last *int32
	for i := range t.Grid(len(x)) {
		last = &x[i][1]
	}
	if last != nil {
		*last = 1
	}
}

func TestBatchingTellsAnAddressFromALoad(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, x := acctest.Stream(t, a), acctest.Alloc[[2]int32](t, a, 256)
		launchMarkLast(s, acc.Blocks(1).Threads(32), x)
		require.Equal(t, [2]int32{0, 1}, acctest.Download(t, s, x)[255])
	})
}

// A box is a grid's planes, rows and columns.
type box [3]int

var boxes = []box{{1, 1, 1}, {1, 1, 300}, {2, 4, 32}, {3, 7, 37}, {5, 2, 33}, {2, 90, 3}, {1, 8, 128}}

// squares returns an input for the slope kernels, and what they add to out.
func squares(b box) (x, slopes []int32) {
	slopes = make([]int32, b[0]*b[1]*b[2])
	for i := range len(slopes) + b[2] {
		x = append(x, int32(i*i))
	}
	for i := range slopes {
		slopes[i] = x[i+b[2]] - x[i]
	}
	return x, slopes
}

// slope1, slope2 and slope3 add to each cell of out the difference down a column of x.
//
//suri:kernel
func slope1(t *device.Thread, out, x []int32, b box) {
	for i := range t.Grid(b[0] * b[1] * b[2]) {
		out[i] += x[i+b[2]] - x[i]
	}
}

//suri:kernel
func slope2(t *device.Thread, out, x []int32, b box) {
	for row, col := range t.Grid2(b[0]*b[1], b[2]) {
		out[row*b[2]+col] += x[(row+1)*b[2]+col] - x[row*b[2]+col]
	}
}

//suri:kernel
func slope3(t *device.Thread, out, x []int32, b box) {
	for c := range t.Grid3(b[0], b[1], b[2]) {
		i := (c.Plane*b[1]+c.Row)*b[2] + c.Col
		out[i] += x[i+b[2]] - x[i]
	}
}

func TestBatchesVisitEveryCellOnceAndStillFault(t *testing.T) {
	for _, k := range []*kernel.Kernel{registered(suriKernel_slope1), registered(suriKernel_slope2), registered(suriKernel_slope3)} {
		require.Equal(t, kernel.Batch, k.Unroll, "%s is not batched", k.Name)
	}
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, b := range boxes {
			in, want := squares(b)
			cells := len(want)
			for dims, launch := range []func(stream.Stream, acc.Grid, acc.Buffer[int32], acc.Buffer[int32], box){launchSlope1, launchSlope2, launchSlope3} {
				s := acctest.Stream(t, a)
				out, x := acctest.Alloc[int32](t, a, cells), acctest.Upload(t, s, in)
				for _, grid := range []acc.Grid{acc.Over(cells), acc.Over(cells).Threads(32).MaxBlocks(3)} {
					acc.Fill(s, out, 0)
					launch(s, grid, out, x, b)
					require.Equal(t, want, acctest.Download(t, s, out), "slope%d over %v", dims+1, b)
				}

				launch(s, acc.Over(cells), out, x.Slice(0, len(in)-1), b)
				require.ErrorIs(t, s.Close(), acc.ErrOutOfRange, "slope%d over %v", dims+1, b)
			}
		}
	})
}

// owners has one loop that can be batched and one that cannot.
//
//suri:kernel
func owners(t *device.Thread, first, second []int) {
	me := t.Block()*t.BlockSize() + t.Index()
	for i := range t.Grid(len(first)) {
		first[i] += me
	}
	for i := range t.Grid(len(first)) {
		if second[i] == 0 {
			second[i] = me
		}
	}
}

func TestLoopsOverOneRangeGiveAThreadTheSameIndices(t *testing.T) {
	require.Equal(t, kernel.Batch, registered(suriKernel_owners).Unroll)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, first, second := acctest.Stream(t, a), acctest.Alloc[int](t, a, 1000), acctest.Alloc[int](t, a, 1000)
		launchOwners(s, acc.Blocks(3).Threads(32), first, second)
		got := acctest.Download(t, s, first)
		require.Equal(t, got, acctest.Download(t, s, second))
		require.Positive(t, slices.Max(got))
	})
}

func TestOnlyLightLoopsOverTheLaunchAreBatched(t *testing.T) {
	p := pass{"cuda", "batch-rounds"}
	assert.Contains(t, p.changes(t, "copies"), "to suri_rounds() by 1 unrolled")
	p.leavesAlone(t, "gathers", "numbered")
}
