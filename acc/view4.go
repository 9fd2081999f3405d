package acc

import "github.com/suri/suri/acc/device"

// A View4 is a [View2] with four axes.
type View4[T any] struct {
	buffer Buffer[T]
	cells  device.View4[place]
}

// View4Of is [View2Of] for four axes.
func View4Of[T any](b Buffer[T], boxes, planes, rows, cols int, strides ...int) View4[T] {
	return View4[T]{b, device.View4Of(b.places(), boxes, planes, rows, cols, strides...)}
}

// Alloc4 is [Alloc] for four axes in row-major order.
func Alloc4[T any](a Accelerator, boxes, planes, rows, cols int) (View4[T], error) {
	b, err := allocCells[T](a, boxes, planes, rows, cols)
	if err != nil {
		return View4[T]{}, err
	}
	return View4Of(b, boxes, planes, rows, cols), nil
}

// Dims returns the length of each axis.
func (v View4[T]) Dims() (boxes, planes, rows, cols int) { return v.cells.Dims() }

// Len returns the number of cells.
func (v View4[T]) Len() int { return v.cells.Len() }

// Slice keeps the indices lo to hi-1 of one axis, and numbers them from 0.
func (v View4[T]) Slice(axis, lo, hi int) View4[T] {
	return View4[T]{v.buffer, v.cells.Slice(axis, lo, hi)}
}

// Step keeps the indices 0, step, 2*step and so on of one axis.
func (v View4[T]) Step(axis, step int) View4[T] { return View4[T]{v.buffer, v.cells.Step(axis, step)} }

// Interior leaves out the first and last halo indices of every axis.
func (v View4[T]) Interior(halo int) View4[T] { return View4[T]{v.buffer, v.cells.Interior(halo)} }

// Select returns the cells that have the given index on one axis, as a view without that axis.
func (v View4[T]) Select(axis, index int) View3[T] {
	return View3[T]{v.buffer, v.cells.Select(axis, index)}
}

// Transpose reverses the order of the axes.
func (v View4[T]) Transpose() View4[T] { return View4[T]{v.buffer, v.cells.Transpose()} }

// Raw returns the elements from v's first cell to its last, and where the cells lie among them.
func (v View4[T]) Raw() (Buffer[T], device.Layout) { return v.buffer.spanned(v.cells.Raw()) }

// Host returns the host's view of v if that lies in a buffer from [AllocPinned], and otherwise one
// without cells. See [Buffer.Host].
func (v View4[T]) Host() device.View4[T] {
	if b, l := v.Raw(); b.Host() != nil {
		return device.View4Of(b.Host(), l.Dims[0], l.Dims[1], l.Dims[2], l.Dims[3], l.Strides[:4]...)
	}
	return device.View4[T]{}
}

// Free gives back the whole allocation that v lies in. See [Buffer.Free].
func (v View4[T]) Free() { v.buffer.Free() }
