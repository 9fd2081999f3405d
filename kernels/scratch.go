package kernels

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// A Scratch holds the temporary device memory of calls, and grows to what the largest needs. The
// zero Scratch is ready for use.
//
// Calls that share a Scratch must not overlap, on the host or on the device, so keep one for each
// stream. Growing frees the old memory: give a recorded graph a Scratch of its own, and warm it
// with one call before recording.
type Scratch struct {
	blocks []acc.Buffer[byte]
}

// Size returns the bytes of device memory that w holds.
func (w *Scratch) Size() (bytes int) {
	for _, block := range w.blocks {
		bytes += block.Len()
	}
	return bytes
}

// Free releases the memory, which is safe while calls are still queued. w may be used again.
func (w *Scratch) Free() {
	for _, block := range w.blocks {
		block.Free()
	}
	w.blocks = nil
}

func (w *Scratch) check() error {
	if w == nil {
		return fmt.Errorf("%w: the Scratch is nil, want new(Scratch)", acc.ErrArgument)
	}
	return nil
}

// A call is one call's stream and its share of a Scratch.
type call struct {
	s     stream.Stream
	w     *Scratch
	taken int
}

func (c *call) tune(cpu, gpu int) int { return acc.Tune(acc.Of(c.s), cpu, gpu) }

// warps returns the warps in a block for which a GPU has so many threads.
func (c *call) warps(threads int) int { return c.tune(1, threads/acc.Of(c.s).Info().WarpSize) }

// fits reports whether a block has room for so many bytes of Shared slices, beside its collectives.
func (c *call) fits(bytes int) bool { return bytes+1<<10 <= acc.Of(c.s).Info().SharedMemory }

// grid sizes a launch for so many tiles of a size. A block on the CPU takes enough of them to hide
// the cost of starting it.
func (c *call) grid(tiles, tile int) acc.Grid {
	const blockItems = 32 << 10
	return acc.Blocks(ceilDiv(tiles, c.tune(ceilDiv(blockItems, tile), 1))).Threads(blockThreads)
}

// take returns n elements, of any value, that are c's until it ends. A call's k-th request gets
// the k-th block, so no call has to add up its needs first.
func take[T any](c *call, n int) acc.Buffer[T] {
	if c.taken == len(c.w.blocks) {
		c.w.blocks = append(c.w.blocks, acc.Buffer[byte]{})
	}
	block, size := &c.w.blocks[c.taken], n*sizeOf[T]()
	c.taken++
	if had := block.Len(); had < size {
		block.Free()
		*block = acc.AllocOn[byte](c.s, max(size, had+had/4))
		if c.s.Err() != nil { // it may stand for memory that ran out, and must not serve a later call
			defer func() {
				block.Free()
				*block = acc.Buffer[byte]{}
			}()
		}
	}
	return acc.Cast[T](block.Slice(0, size))
}

func takeZeroed[T word](c *call, n int) acc.Buffer[T] {
	b := take[T](c, n)
	acc.Fill(c.s, b, 0)
	return b
}
