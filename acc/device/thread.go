package device

import (
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/thread"
)

// A Thread is a kernel's handle on its place in the launch. It may be passed to helpers, but not
// stored.
type Thread thread.Thread

func (t *Thread) state() *thread.Thread { return (*thread.Thread)(t) }

// Block returns the index of t's block in the launch.
func (t *Thread) Block() int {
	index, _ := t.state().Block()
	return index
}

// NumBlocks returns the number of blocks in the launch.
func (t *Thread) NumBlocks() int {
	_, count := t.state().Block()
	return count
}

// Index returns the index of t in its block.
func (t *Thread) Index() int {
	index, _ := t.state().Index()
	return index
}

// BlockSize returns the number of threads in a block, which is a whole number of warps.
// Compiled code knows it as a constant.
func (t *Thread) BlockSize() int {
	_, count := t.state().Index()
	return count
}

// Tune returns cpu on the Native and Go executors, and gpu on a GPU and under SIMT.
// With constant arguments it is a constant in compiled code, fit for the size of a tile.
func (t *Thread) Tune(cpu, gpu int) int {
	if t.state().Simulated() {
		return gpu
	}
	return cpu
}

// WarpSize returns the number of lanes in a warp. Compiled code knows it as a constant.
func (t *Thread) WarpSize() int { return t.state().WarpSize() }

// Warp returns the index of t's warp in its block.
func (t *Thread) Warp() int { return t.Index() / t.WarpSize() }

// Lane returns the index of t in its warp.
func (t *Thread) Lane() int { return t.Index() % t.WarpSize() }

// FirstInGrid is true in one thread of the launch.
func (t *Thread) FirstInGrid() bool { return t.Block() == 0 && t.Index() == 0 }

// FirstInBlock is true in one thread of each block.
func (t *Thread) FirstInBlock() bool { return t.Index() == 0 }

// FirstInWarp is true in one thread of each warp.
func (t *Thread) FirstInWarp() bool { return t.Lane() == 0 }

// Sync is the block's barrier: it waits until every thread of the block has reached it, and
// each then sees what the others wrote before it.
func (t *Thread) Sync() { t.meet(thread.BlockBarrier, thread.Value{}, nil) }

// SyncWarp is the warp's barrier.
func (t *Thread) SyncWarp() { t.meet(thread.WarpBarrier, thread.Value{}, nil) }

// meet is thread.Meet for a group of any size, including one.
func (t *Thread) meet(scope thread.Scope, v thread.Value, combine func([]thread.Value)) thread.Value {
	if t.state().Simulated() {
		return t.state().Meet(scope, v, combine)
	}
	return v
}

// Fail ends the thread and fails the stream with an *acc.Fault that wraps err and holds a and b.
// err must be a package-level variable. If it has a method Describe(a, b int) string, that gives
// the fault's message. Other threads may run on, but no later event or host function of the
// stream succeeds.
func Fail(_ *Thread, err error, a, b int) {
	panic(kernel.NewFault(kernel.SiteFail, a, b, err))
}
