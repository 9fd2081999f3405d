package acc

import "github.com/suri/suri/acc/device"

// A View3 is a [View2] with three axes.
type View3[T any] struct {
	buffer Buffer[T]
	cells  device.View3[place]
}

// View3Of is [View2Of] for three axes.
func View3Of[T any](b Buffer[T], planes, rows, cols int, strides ...int) View3[T] {
	return View3[T]{b, device.View3Of(b.places(), planes, rows, cols, strides...)}
}

// Alloc3 is [Alloc] for three axes in row-major order.
func Alloc3[T any](a Accelerator, planes, rows, cols int) (View3[T], error) {
	b, err := allocCells[T](a, planes, rows, cols)
	if err != nil {
		return View3[T]{}, err
	}
	return View3Of(b, planes, rows, cols), nil
}

// Dims returns the length of each axis.
func (v View3[T]) Dims() (planes, rows, cols int) { return v.cells.Dims() }

// Len returns the number of cells.
func (v View3[T]) Len() int { return v.cells.Len() }

// Slice keeps the indices lo to hi-1 of one axis, and numbers them from 0.
func (v View3[T]) Slice(axis, lo, hi int) View3[T] {
	return View3[T]{v.buffer, v.cells.Slice(axis, lo, hi)}
}

// Step keeps the indices 0, step, 2*step and so on of one axis.
func (v View3[T]) Step(axis, step int) View3[T] { return View3[T]{v.buffer, v.cells.Step(axis, step)} }

// Interior leaves out the first and last halo indices of every axis.
func (v View3[T]) Interior(halo int) View3[T] { return View3[T]{v.buffer, v.cells.Interior(halo)} }

// Select returns the cells that have the given index on one axis, as a view without that axis.
func (v View3[T]) Select(axis, index int) View2[T] {
	return View2[T]{v.buffer, v.cells.Select(axis, index)}
}

// Transpose reverses the order of the axes.
func (v View3[T]) Transpose() View3[T] { return View3[T]{v.buffer, v.cells.Transpose()} }

// Raw returns the elements from v's first cell to its last, and where the cells lie among them.
func (v View3[T]) Raw() (Buffer[T], device.Layout) { return v.buffer.spanned(v.cells.Raw()) }

// Host returns the host's view of v if that lies in a buffer from [AllocPinned], and otherwise one
// without cells. See [Buffer.Host].
func (v View3[T]) Host() device.View3[T] {
	if b, l := v.Raw(); b.Host() != nil {
		return device.View3Of(b.Host(), l.Dims[0], l.Dims[1], l.Dims[2], l.Strides[:3]...)
	}
	return device.View3[T]{}
}

// Free gives back the whole allocation that v lies in. See [Buffer.Free].
func (v View3[T]) Free() { v.buffer.Free() }
