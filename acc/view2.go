package acc

import "github.com/suri/suri/acc/device"

// A View2 is a matrix in a buffer: it is to [device.View2] what a [Buffer] is to a slice, and a
// launcher takes one wherever its kernel takes the other. Copies and sub-views share the elements.
// The zero View2 has no cells.
//
// Its methods are those of [device.View2]. Like [Buffer.Slice], they panic on an axis or bound that is
// out of range. Package views copies and fills views.
type View2[T any] struct {
	buffer Buffer[T]
	cells  device.View2[place]
}

// View2Of returns a view of b, in row-major order unless it is given a stride for each axis.
// Strides count elements: 1, rows is column-major order. It panics if any number is negative, or if
// b is too short.
func View2Of[T any](b Buffer[T], rows, cols int, strides ...int) View2[T] {
	return View2[T]{b, device.View2Of(b.places(), rows, cols, strides...)}
}

// Alloc2 is [Alloc] for a matrix in row-major order.
func Alloc2[T any](a Accelerator, rows, cols int) (View2[T], error) {
	b, err := allocCells[T](a, rows, cols)
	if err != nil {
		return View2[T]{}, err
	}
	return View2Of(b, rows, cols), nil
}

// Dims returns the length of each axis.
func (v View2[T]) Dims() (rows, cols int) { return v.cells.Dims() }

// Len returns the number of cells.
func (v View2[T]) Len() int { return v.cells.Len() }

// Slice keeps the indices lo to hi-1 of one axis, and numbers them from 0.
func (v View2[T]) Slice(axis, lo, hi int) View2[T] {
	return View2[T]{v.buffer, v.cells.Slice(axis, lo, hi)}
}

// Step keeps the indices 0, step, 2*step and so on of one axis.
func (v View2[T]) Step(axis, step int) View2[T] { return View2[T]{v.buffer, v.cells.Step(axis, step)} }

// Interior leaves out the first and last halo indices of every axis.
func (v View2[T]) Interior(halo int) View2[T] { return View2[T]{v.buffer, v.cells.Interior(halo)} }

// Transpose reverses the order of the axes.
func (v View2[T]) Transpose() View2[T] { return View2[T]{v.buffer, v.cells.Transpose()} }

// Raw returns the elements from v's first cell to its last, and where the cells lie among them.
func (v View2[T]) Raw() (Buffer[T], device.Layout) { return v.buffer.spanned(v.cells.Raw()) }

// Host returns the host's view of v if that lies in a buffer from [AllocPinned], and otherwise one
// without cells. See [Buffer.Host].
func (v View2[T]) Host() device.View2[T] {
	if b, l := v.Raw(); b.Host() != nil {
		return device.View2Of(b.Host(), l.Dims[0], l.Dims[1], l.Strides[:2]...)
	}
	return device.View2[T]{}
}

// Free gives back the whole allocation that v lies in. See [Buffer.Free].
func (v View2[T]) Free() { v.buffer.Free() }
