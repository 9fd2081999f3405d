package kernel

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/runtime/interval"
)

// Kernels whose arguments are their columns, rows and planes. Assumption 2 is that each column has a thread.
const (
	matrix = "int 0 8,int 8 8,extent 1 1,extent 0 0,size 3 0,sub 4 0,need 2 5"
	box    = "int 0 8,int 8 8,int 16 8,extent 2 2,extent 1 1,extent 0 0,size 3 0,sub 6 0,need 2 7"
)

func specialise(t *testing.T, k *Kernel, g Grid, extents [3]int) (Variant, [3]int) {
	t.Helper()
	var err error
	k.program, err = interval.Parse(k.Assumptions)
	require.NoError(t, err)
	l := &Launch{Kernel: k, Grid: g, Params: []uint64{0, 0, uint64(extents[0]), uint64(extents[1]), uint64(extents[2])}}
	shape, err := l.Shape(Machine{Model: GPU, Processors: 2, WarpSize: 32})
	require.NoError(t, err)
	return l.Specialise(shape, new(interval.Machine))
}

func TestTilesFillTheirBlocksAndCoverTheGrid(t *testing.T) {
	sizes := []int{1, 2, 3, 31, 33, 100, 1000}
	for _, threads := range []int{32, 96, 256, 1024} {
		for _, cols := range []int{8, 64, 256} {
			for i := range len(sizes) * len(sizes) * 3 {
				extents, program := [3]int{sizes[i%len(sizes)], sizes[i/len(sizes)%len(sizes)], sizes[i/len(sizes)/len(sizes)*2]}, box
				if extents[2] == 1 {
					program = matrix
				}
				k := &Kernel{TileCols: cols, Unroll: Batch, Assumptions: program}
				v, blocks := specialise(t, k, NewGrid(PerThread, extents[:]...).With(Threads, threads), extents)
				tile := v.tile()
				require.Equal(t, threads, tile[0]*tile[1]*tile[2], "%v as %+v", extents, v)
				if program == matrix { // a second plane of threads would do the work twice
					require.Equal(t, 1, tile[2]*blocks[2], "%v as %+v", extents, v)
					tile[1] *= v.Rounds
				} else {
					tile[2] *= v.Rounds
				}
				for axis, n := range extents {
					require.Less(t, (blocks[axis]-1)*tile[axis], n, "%v as %+v has idle blocks", extents, v)
				}
				require.Equal(t, blocks[0]*tile[0] >= extents[0], v.Assumed == 1<<2, "%v as %+v", extents, v)
			}
		}
	}
}

func TestTilesKeepToTheLimitsOfCUDAAndOfTheLaunch(t *testing.T) {
	k := &Kernel{TileCols: 32, Assumptions: box}
	for _, extents := range [][3]int{{1, 1 << 30, 1}, {1, 1, 1 << 30}, {1 << 40, 2, 2}, {0, 5, 5}, {-1, math.MinInt, 3}, {math.MaxInt, math.MaxInt, math.MaxInt}} {
		_, blocks := specialise(t, k, NewGrid(PerThread, 1<<40), extents)
		assert.Positive(t, min(blocks[0], blocks[1], blocks[2]), "%v", extents)
		assert.LessOrEqual(t, blocks[0], math.MaxInt32, "%v", extents)
		assert.LessOrEqual(t, max(blocks[1], blocks[2]), maxOuterBlocks, "%v", extents)

		for _, g := range []Grid{NewGrid(PerThread, 1<<40).With(MaxBlocks, 7), NewGrid(PerBlock, 7)} {
			v, blocks := specialise(t, k, g, extents)
			assert.LessOrEqual(t, blocks[0]*blocks[1]*blocks[2], 7, "%v", extents)
			assert.Equal(t, extents[0] <= 1 && extents[0] >= -1, v.Assumed != 0, "%v", extents)
		}
	}
}

func TestAKernelWithoutTilesKeepsItsShape(t *testing.T) {
	v, blocks := specialise(t, &Kernel{Assumptions: "size 0 0,size 1 0,mul 0 1,int 0 8,sub 2 3,need 5 4"}, NewGrid(PerThread, 1000), [3]int{1024})
	assert.Equal(t, Variant{Threads: 256, Rounds: 1, TileCols: 256, TileRows: 1, Assumed: 1 << 5}, v)
	assert.Equal(t, [3]int{4, 1, 1}, blocks)
}

func TestVariantsAreFewAndNeverAssumeTooMuch(t *testing.T) {
	var variants Variants
	chosen := make(map[uint64]bool)
	for i := range uint64(200) {
		hold := (63 + 37*i) % 64
		assumed := variants.Choose(hold)
		require.Zero(t, assumed&^hold)
		if chosen[assumed] = true; i%64 < maxVariants {
			require.Equal(t, hold, assumed)
		}
	}
	assert.Len(t, chosen, maxVariants+1)
}
