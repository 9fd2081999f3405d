package call

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// Scratch underlies kernels.Scratch.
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

// Check checks that there is a Scratch.
func (w *Scratch) Check() error {
	if w == nil {
		return fmt.Errorf("%w: the Scratch is nil, want new(Scratch)", acc.ErrArgument)
	}
	return nil
}

// A Call is one call's stream and its share of a Scratch.
type Call struct {
	Stream stream.Stream
	w      *Scratch
	taken  int
}

// Begin returns a call on s. It needs a Scratch only to take memory.
func Begin(s stream.Stream, w *Scratch) *Call { return &Call{Stream: s, w: w} }

// Tune is [acc.Tune] for c's accelerator.
func (c *Call) Tune(cpu, gpu int) int { return acc.Tune(acc.Of(c.Stream), cpu, gpu) }

// Warps returns the warps in a block for which a GPU has so many threads.
func (c *Call) Warps(threads int) int { return c.Tune(1, threads/acc.Of(c.Stream).Info().WarpSize) }

// Fits reports whether a block has room for so many bytes of Shared slices, beside its collectives.
func (c *Call) Fits(bytes int) bool { return bytes+1<<10 <= acc.Of(c.Stream).Info().SharedMemory }

// Take returns n elements, of any value, that are c's until it ends. A call's k-th request gets
// the k-th block, so no call has to add up its needs first.
func Take[T any](c *Call, n int) acc.Buffer[T] {
	if c.taken == len(c.w.blocks) {
		c.w.blocks = append(c.w.blocks, acc.Buffer[byte]{})
	}
	block, size := &c.w.blocks[c.taken], n*SizeOf[T]()
	c.taken++
	if had := block.Len(); had < size {
		block.Free()
		*block = acc.AllocOn[byte](c.Stream, max(size, had+had/4))
		if c.Stream.Err() != nil { // it may stand for memory that ran out, and must not serve a later call
			defer func() {
				block.Free()
				*block = acc.Buffer[byte]{}
			}()
		}
	}
	return acc.Cast[T](block.Slice(0, size))
}

// TakeZeroed is Take for elements that start as zero.
func TakeZeroed[T Word](c *Call, n int) acc.Buffer[T] {
	b := Take[T](c, n)
	acc.Fill(c.Stream, b, 0)
	return b
}
