package thread

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/race"
)

// A Grid is the state that all threads of a launch share.
type Grid struct {
	Shape kernel.Shape
	Body  func(*Thread)

	Workspace unsafe.Pointer // to the slice, if the kernel has a kernel.Workspace

	WarpSize     int
	SharedMemory int // the most bytes of scratch regions in a simulated block

	tickets atomic.Int64
	fault   atomic.Pointer[kernel.Fault]
}

// A Thread is one thread of a launch.
type Thread struct {
	grid    *Grid
	block   int
	index   int
	regions *regions // the block's scratch slices
	taken   int      // how many of them this thread has asked for
	bytes   int      // their sizes, each rounded up as compiled code does
	sim     *simThread
}

// RunBlocks runs blocks lo to hi-1, each with one thread, on the calling goroutine.
func (g *Grid) RunBlocks(lo, hi int) {
	defer g.catch()
	t := &Thread{grid: g, regions: new(regions)}
	for t.block = lo; t.block < hi && !g.failed(); t.block++ {
		t.taken = 0
		g.Body(t)
	}
}

// Block returns the index of t's block, and the number of blocks.
func (t *Thread) Block() (index, count int) { return t.block, t.grid.Shape.Blocks }

// Index returns the index of t in its block, and the number of threads there.
func (t *Thread) Index() (index, count int) { return t.index, t.grid.Shape.Threads }

// WarpSize returns the number of lanes in a warp.
func (t *Thread) WarpSize() int { return t.grid.WarpSize }

// Simulated reports whether t runs under SIMT.
func (t *Thread) Simulated() bool { return t.sim != nil }

// Ticket returns 0 to its first caller in the launch, 1 to the next, and so on. It orders nothing.
func (t *Thread) Ticket() int {
	race.Disable()
	defer race.Enable()
	return int(t.grid.tickets.Add(1) - 1)
}

// Arrive returns how many calls of it the launch has made, and orders the caller after the earlier ones.
// A kernel has either this or Ticket.
func (t *Thread) Arrive() int { return int(t.grid.tickets.Add(1)) }

// Workspace returns the address of the launch's workspace, which is a slice.
func (t *Thread) Workspace() unsafe.Pointer { return t.grid.Workspace }

// Pause lets other threads run. It does not return if the launch has failed.
func (t *Thread) Pause() {
	if t.grid.failed() {
		panic(abandoned{})
	}
	runtime.Gosched()
	if t.sim != nil {
		t.sim.stepAside()
	}
}

// Scratch returns the block's next scratch region. Calls are matched between threads by their order.
func (t *Thread) Scratch(bytes int) unsafe.Pointer {
	const align = 64
	if t.sim != nil {
		if t.bytes += (bytes + align - 1) &^ (align - 1); t.bytes > t.grid.SharedMemory {
			panic(fmt.Errorf("the Shared slices need %d bytes for a block, but there is room for %d", t.bytes, t.grid.SharedMemory))
		}
	}
	t.taken++
	return t.regions.get(t.taken-1, bytes)
}

// regions holds a block's scratch memory. Its threads take turns, and to the race detector
// handing out a region is neither an access nor an ordering.
type regions struct {
	words []uint64
	next  *regions
}

// poison fills new scratch memory, so that a kernel that counts on zeros fails here as on a GPU.
const poison = 0x7ff5a5a5_7fa5a5a5

//go:norace
func (r *regions) get(i, bytes int) unsafe.Pointer {
	for range i {
		r = r.next
	}
	if r.next == nil {
		r.next = new(regions)
	}
	if n := bytes/8 + 1; len(r.words) < n {
		r.words = make([]uint64, n)
		for j := range r.words {
			r.words[j] = poison
		}
	}
	return unsafe.Pointer(&r.words[0])
}
