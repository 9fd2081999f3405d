package views

import (
	"context"
	"fmt"
	"io"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/npy"
	"github.com/suri/suri/stream"
)

// WriteNPY writes the cells of src to w as a NumPy array of the same shape, in stream order: leave w
// alone until a later event completes. T is a number, a bool or a device.Float16. An error of w
// fails the stream.
func WriteNPY[T any](s stream.Stream, w io.Writer, src acc.View[T]) {
	_, layout := src.Raw()
	values := make([]T, src.Len())
	Download(s, values, src)
	s.HostFunc(func(context.Context) error {
		if err := npy.WriteArray(w, layout.Dims[:layout.Rank], values); err != nil {
			return fmt.Errorf("views.WriteNPY: %w", err)
		}
		return nil
	})
}

// ReadNPY reads a NumPy array from r, and returns it in new memory, as in
// ReadNPY[acc.View3[float64]](s, r). It is done with r when it returns. As with [acc.AllocOn], the
// cells are for work enqueued on s from now on.
//
// The array must have as many axes as a V, and elements of T's type, in either byte order; for a
// float32 or float64, floats of any size will do. One in Fortran order gives a column-major view.
func ReadNPY[V interface {
	acc.Buffer[T] | acc.View2[T] | acc.View3[T] | acc.View4[T]
	acc.View[T]
}, T any](s stream.Stream, r io.Reader) (V, error) {
	var v V
	_, layout := v.Raw()
	array, err := npy.ReadArray[T](r, layout.Rank)
	if err != nil {
		return v, fmt.Errorf("views.ReadNPY: %w", err)
	}
	b := acc.AllocOn[T](s, len(array.Values))
	acc.Upload(s, b, array.Values)

	dims, strides := array.Shape, []int(nil)
	if array.ColumnMajor {
		strides = columnMajor(dims)
	}
	switch v := any(&v).(type) {
	case *acc.Buffer[T]:
		*v = b
	case *acc.View2[T]:
		*v = acc.View2Of(b, dims[0], dims[1], strides...)
	case *acc.View3[T]:
		*v = acc.View3Of(b, dims[0], dims[1], dims[2], strides...)
	case *acc.View4[T]:
		*v = acc.View4Of(b, dims[0], dims[1], dims[2], dims[3], strides...)
	}
	return v, nil
}

func columnMajor(dims []int) []int {
	strides := make([]int, len(dims))
	for k, stride := 0, 1; k < len(dims); k++ {
		strides[k], stride = stride, stride*dims[k]
	}
	return strides
}
