//go:build !cuda

package main

import (
	"context"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

const library = "plain Go"

// A matrix is a slice, such as the data of a gonum matrix, and a buffer over the same memory.
type matrix struct {
	data   []float64
	buffer acc.Buffer[float64]
}

func newMatrix(s stream.Stream, n int) matrix {
	data := make([]float64, n*n)
	buffer, err := acc.Wrap(acc.Of(s), data)
	s.Fail(err)
	return matrix{data, buffer}
}

// multiply sets c to a b. As a host function, it runs after the kernels that
// were enqueued before it and ahead of those that follow.
func multiply(s stream.Stream, c, a, b matrix, n int) {
	s.HostFunc(func(context.Context) error {
		clear(c.data)
		for i := range n {
			for k := range n {
				for j := range n {
					c.data[i*n+j] += a.data[i*n+k] * b.data[k*n+j]
				}
			}
		}
		return nil
	})
}
