package device

// A View2 is a matrix over the elements of a slice. Like a slice, it is a small value whose copies
// and sub-views share the elements. The zero View2 has no cells. A kernel's launcher takes an
// acc.View2 for it, and the host can use one over its own memory.
//
// Axes count from 0. Each index and bound is checked against its own axis, and one that is out of
// range is a fault in a kernel and a panic on the host. Kernels are fastest when neighbours along
// the last axis are neighbours in memory. docs/views.md has more.
type View2[T any] struct{ rank2 strided[T] }

// View2Of returns a view of data, in row-major order unless it is given a stride for each axis.
// Strides count elements: 1, rows is column-major order. It faults if any number is negative, or if
// data is too short.
func View2Of[T any](data []T, rows, cols int, strides ...int) View2[T] {
	return View2[T]{stridedOf(data, 2, rows, cols, 1, 1, strides)}
}

// Dims returns the length of each axis.
func (v View2[T]) Dims() (rows, cols int) { return v.rank2.d0.n, v.rank2.d1.n }

// Len returns the number of cells.
func (v View2[T]) Len() int { return v.rank2.d0.n * v.rank2.d1.n }

// At returns a cell.
func (v View2[T]) At(j, i int) T { return loadCell(v.rank2.data, v.offset(j, i)) }

// Set stores x in a cell.
func (v View2[T]) Set(j, i int, x T) { storeCell(v.rank2.data, v.offset(j, i), x) }

// Ptr returns the address of a cell, for an update in place or an atomic operation.
func (v View2[T]) Ptr(j, i int) *T { return addressOfCell(v.rank2.data, v.offset(j, i)) }

func (v View2[T]) offset(j, i int) int { return v.rank2.d0.offset(0, j) + v.rank2.d1.offset(1, i) }

// Each spreads the cells over all threads of the launch, and calls visit with the indices of each.
// It is a loop over [Thread.Grid2], and has the same rules.
func (v View2[T]) Each(t *Thread, visit func(j, i int)) { v.EachInterior(t, 0, visit) }

// EachInterior is Each without the first and last halo indices of every axis. The indices are still v's.
func (v View2[T]) EachInterior(t *Thread, halo int, visit func(j, i int)) {
	rows, cols := v.Dims()
	rim := v.rank2.rim(halo)
	for j, i := range t.Grid2(rows-rim, cols-rim) {
		visit(j+halo, i+halo)
	}
}

// Slice keeps the indices lo to hi-1 of one axis, and numbers them from 0.
func (v View2[T]) Slice(axis, lo, hi int) View2[T] { return View2[T]{v.rank2.slice(2, axis, lo, hi)} }

// Step keeps the indices 0, step, 2*step and so on of one axis. The step is at least 1.
func (v View2[T]) Step(axis, step int) View2[T] { return View2[T]{v.rank2.step(2, axis, step)} }

// Interior leaves out the first and last halo indices of every axis.
func (v View2[T]) Interior(halo int) View2[T] { return View2[T]{v.rank2.trim(0, halo).trim(1, halo)} }

// Transpose reverses the order of the axes, which turns row-major order into column-major.
func (v View2[T]) Transpose() View2[T] {
	s := v.rank2
	return View2[T]{strided[T]{data: s.data, d0: s.d1, d1: s.d0}}
}

// Raw returns the elements from v's first cell on, and where the cells lie among them.
func (v View2[T]) Raw() ([]T, Layout) {
	s := v.rank2
	return s.data, Layout{2, [8]int{s.d0.n, s.d1.n}, [8]int{s.d0.stride, s.d1.stride}}
}
