package acc

import "github.com/suri/suri/internal/runtime/kernel"

// A Grid is the size of a launch. It is a hint: a kernel's loops cover their whole range on any
// grid, so a count that only the device knows can be launched with an upper bound. The one
// exception is a grid of size zero, which runs nothing. A negative size fails the stream.
//
// A kernel without a loop over the launch, which finds its item from t.Block() as in CUDA, gets a
// thread, warp or block for every item. Where that cannot be, the launch fails.
type Grid kernel.Grid

// Over sizes a launch for a loop over t.Grid(n): a thread to an item.
func Over(n int) Grid { return Grid(kernel.NewGrid(kernel.PerThread, n)) }

// Over2 sizes a launch for a loop over t.Grid2(rows, cols).
func Over2(rows, cols int) Grid { return Grid(kernel.NewGrid(kernel.PerThread, rows, cols)) }

// Over3 sizes a launch for a loop over t.Grid3(planes, rows, cols).
func Over3(planes, rows, cols int) Grid {
	return Grid(kernel.NewGrid(kernel.PerThread, planes, rows, cols))
}

// Warps sizes a launch for a loop over t.Warps(n): a warp to an item.
func Warps(n int) Grid { return Grid(kernel.NewGrid(kernel.PerWarp, n)) }

// Blocks sizes a launch for a loop over t.Blocks(n): a block to an item.
func Blocks(n int) Grid { return Grid(kernel.NewGrid(kernel.PerBlock, n)) }

// Threads asks for k threads in a block, from 1 to 1024; the default is 256. It is rounded up to
// whole warps, so no block ends in a partial one. The Native and Go executors have one thread in a
// block. For a kernel that takes its item from t.Block()*t.BlockSize() + t.Index(), they run k blocks
// for each that [Blocks] asks for.
func (g Grid) Threads(k int) Grid { return Grid(kernel.Grid(g).With(kernel.Threads, k)) }

// Cost says that an item takes about ops simple operations, in place of the compiler's estimate.
// The CPU uses it to choose how many items make a block.
func (g Grid) Cost(ops int) Grid { return Grid(kernel.Grid(g).With(kernel.Cost, ops)) }

// MaxBlocks caps the launch at n blocks, which leaves the rest of the device to other streams.
func (g Grid) MaxBlocks(n int) Grid { return Grid(kernel.Grid(g).With(kernel.MaxBlocks, n)) }
