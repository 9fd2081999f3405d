package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// A Scratch holds the temporary device memory of calls, and grows to what the largest needs. The
// zero Scratch is ready for use.
//
// Calls that share a Scratch must not overlap, on the host or on the device, so keep one for each
// stream. Growing frees the old memory: give a recorded graph a Scratch of its own, and warm it
// with one call before recording.
type Scratch call.Scratch

// Size returns the bytes of device memory that w holds.
func (w *Scratch) Size() (bytes int) { return (*call.Scratch)(w).Size() }

// Free releases the memory, which is safe while calls are still queued. w may be used again.
func (w *Scratch) Free() { (*call.Scratch)(w).Free() }

func (w *Scratch) check() error { return (*call.Scratch)(w).Check() }

func (w *Scratch) begin(s stream.Stream) *call.Call { return call.Begin(s, (*call.Scratch)(w)) }

// tileGrid sizes a launch for so many tiles of a size. A block on the CPU takes enough of them to hide
// the cost of starting it.
func tileGrid(c *call.Call, tiles, tile int) acc.Grid {
	const blockItems = 32 << 10
	return acc.Blocks(ceilDiv(tiles, c.Tune(ceilDiv(blockItems, tile), 1))).Threads(blockThreads)
}
