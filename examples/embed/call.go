//go:build cgo

package main

import (
	"cmp"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/stream"
)

// An array is the caller's, in memory that the tables' device can address.
type array struct {
	pointer uintptr
	length  int
}

// A call is one of a step. The tables use their arguments only on the call's stream, so the caller
// may reuse an array in that stream's order, as PyTorch's allocator does, and needs no notice.
type call struct {
	tables  *embedding.Tables
	stream  stream.Stream
	buffers []interface{ Free() }
	err     error // of the first array that was refused
}

// wrap returns an array as a buffer that lasts for the call.
func wrap[T any](c *call, name string, a array) acc.Buffer[T] {
	b, err := acc.WrapPointer[T](acc.Of(c.stream), a.pointer, a.length, nil)
	if err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("%s: %w", name, err))
	}
	c.buffers = append(c.buffers, b)
	return b
}

func (c *call) free() {
	for _, b := range c.buffers {
		b.Free()
	}
}

func (c *call) prefetch(ids, offsets, weights array) error {
	batch := embedding.Batch{
		IDs: wrap[int64](c, "ids", ids), Offsets: wrap[int32](c, "offsets", offsets), Weights: wrap[float32](c, "weights", weights),
	}
	if c.err != nil {
		return c.err
	}
	return c.tables.Prefetch(c.stream, batch)
}

func (c *call) forward(out array) error {
	output := wrap[float32](c, "out", out)
	if c.err != nil {
		return c.err
	}
	return c.tables.Forward(c.stream, output)
}

func (c *call) weightGradients(out, grad array) error {
	output, gradient := wrap[float32](c, "out", out), wrap[float32](c, "grad", grad)
	if c.err != nil {
		return c.err
	}
	return c.tables.WeightGradients(c.stream, output, gradient)
}

func (c *call) backward(grad array) error {
	gradient := wrap[float32](c, "grad", grad)
	if c.err != nil {
		return c.err
	}
	return c.tables.Backward(c.stream, gradient)
}
