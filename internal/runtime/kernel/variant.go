package kernel

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/suri/suri/internal/runtime/interval"
)

// A Variant is all that a kernel's CUDA is compiled for, besides the device.
type Variant struct {
	Threads, Rounds    int
	TileCols, TileRows int    // of a block, whose other threads lie along the planes
	Assumed            uint64 // a bit for each of the kernel's assumptions that holds
}

// Macros returns the definitions by which the source learns of v, besides SURI_THREADS.
func (v Variant) Macros() []string {
	return []string{
		fmt.Sprint("SURI_ROUNDS=", v.Rounds),
		fmt.Sprint("SURI_TILE_COLS=", v.TileCols), fmt.Sprint("SURI_TILE_ROWS=", v.TileRows), fmt.Sprintf("SURI_ASSUMED=%#xull", v.Assumed),
	}
}

const (
	maxOuterBlocks = 65535 // CUDA's limit on the second and third dimensions of a grid
	spareBlocks    = 1024  // that a tiled launch may have beyond one for each item
)

// Specialise returns the variant that suits l in the given shape, and its blocks along the columns,
// rows and planes. m is only working memory.
func (l *Launch) Specialise(s Shape, m *interval.Machine) (v Variant, blocks [3]int) {
	v, blocks = Variant{Threads: s.Threads, Rounds: 1, TileCols: s.Threads, TileRows: 1}, [3]int{s.Blocks, 1, 1}
	if l.Kernel.Unroll > 0 {
		v.Rounds = s.Rounds
	}
	if l.Kernel.TileCols > 0 {
		m.Sizes[interval.Threads] = int64(s.Threads)
		blocks = l.tile(&v, m.Extents(l.Kernel.program, l.Args()))
	}
	m.Sizes[interval.Blocks], m.Sizes[interval.Threads], m.Sizes[interval.Rounds] = int64(blocks[0]), int64(v.Threads), int64(v.Rounds)
	for axis, n := range v.tile() {
		m.Sizes[interval.Strides+axis] = int64(blocks[axis] * n)
	}
	v.Assumed = m.Assumptions(l.Kernel.program, l.Args())
	return v, blocks
}

func (v Variant) tile() [3]int {
	return [3]int{v.TileCols, v.TileRows, v.Threads / v.TileCols / v.TileRows}
}

// tile fits v's blocks to a grid, and returns how many cover it, as far as the launch allows.
func (l *Launch) tile(v *Variant, extents []int64) (blocks [3]int) {
	size := [3]int{1, 1, 1}
	for axis, n := range extents {
		size[axis] = int(max(n, 1))
	}
	slowest := len(extents) - 1
	if size[slowest] < 2*v.Rounds {
		v.Rounds = 1
	}
	size[slowest] = ceilDiv(size[slowest], v.Rounds)

	// A side is halved while that spares a quarter of the threads from idling beyond the edge.
	fit := func(side, n int) int {
		for side%2 == 0 && (side >= 2*n || side > 16 && n < 1<<20 && 4*n <= 3*ceilDiv(n, side)*side) {
			side /= 2
		}
		return side
	}
	v.TileCols = fit(min(l.Kernel.TileCols, v.Threads&-v.Threads), size[0])
	v.TileRows = fit(v.Threads/v.TileCols, size[1])
	planes := v.tile()[2]
	v.TileCols *= planes / fit(planes, size[2])

	// The extents are wild if the kernel is about to refuse them, so the launch's own size has a say.
	budget := min(cmp.Or(l.Grid.options[MaxBlocks], math.MaxInt32), min(l.Grid.items, math.MaxInt32)+spareBlocks)
	if l.Grid.unit == PerBlock {
		budget = min(budget, l.Grid.items)
	}
	for axis, side := range v.tile() {
		blocks[axis] = min(ceilDiv(size[axis], side), budget)
		if axis > 0 {
			blocks[axis] = min(blocks[axis], maxOuterBlocks)
		}
		budget /= blocks[axis]
	}
	return blocks
}

// maxVariants bounds the times that a kernel is compiled for one shape of block, apart from once
// with no assumptions.
const maxVariants = 4

// Variants remembers the assumptions for which a kernel has been compiled in one shape.
type Variants struct {
	mu      sync.Mutex
	assumed []uint64
}

// Choose returns the assumptions to compile for, in a launch where the given ones hold. That is all
// of them, until there have been too many variants.
func (v *Variants) Choose(hold uint64) (best uint64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.assumed) < maxVariants && !slices.Contains(v.assumed, hold) {
		v.assumed = append(v.assumed, hold)
	}
	for _, assumed := range v.assumed {
		if assumed&^hold == 0 && bits.OnesCount64(assumed) > bits.OnesCount64(best) {
			best = assumed
		}
	}
	return best
}
