package device

// A View3 is a [View2] with three axes.
type View3[T any] struct{ rank3 strided[T] }

// View3Of is [View2Of] for three axes.
func View3Of[T any](data []T, planes, rows, cols int, strides ...int) View3[T] {
	return View3[T]{stridedOf(data, 3, planes, rows, cols, 1, strides)}
}

// Dims returns the length of each axis.
func (v View3[T]) Dims() (planes, rows, cols int) { return v.rank3.d0.n, v.rank3.d1.n, v.rank3.d2.n }

// Len returns the number of cells.
func (v View3[T]) Len() int { return v.rank3.d0.n * v.rank3.d1.n * v.rank3.d2.n }

// At returns a cell.
func (v View3[T]) At(k, j, i int) T { return loadCell(v.rank3.data, v.offset(k, j, i)) }

// Set stores x in a cell.
func (v View3[T]) Set(k, j, i int, x T) { storeCell(v.rank3.data, v.offset(k, j, i), x) }

// Ptr returns the address of a cell.
func (v View3[T]) Ptr(k, j, i int) *T { return addressOfCell(v.rank3.data, v.offset(k, j, i)) }

func (v View3[T]) offset(k, j, i int) int {
	return v.rank3.d0.offset(0, k) + v.rank3.d1.offset(1, j) + v.rank3.d2.offset(2, i)
}

// Each spreads the cells over all threads of the launch, as a loop over [Thread.Grid3].
func (v View3[T]) Each(t *Thread, visit func(k, j, i int)) { v.EachInterior(t, 0, visit) }

// EachInterior is Each without the first and last halo indices of every axis. The indices are still v's.
func (v View3[T]) EachInterior(t *Thread, halo int, visit func(k, j, i int)) {
	planes, rows, cols := v.Dims()
	rim := v.rank3.rim(halo)
	for c := range t.Grid3(planes-rim, rows-rim, cols-rim) {
		visit(c.Plane+halo, c.Row+halo, c.Col+halo)
	}
}

// Slice keeps the indices lo to hi-1 of one axis, and numbers them from 0.
func (v View3[T]) Slice(axis, lo, hi int) View3[T] { return View3[T]{v.rank3.slice(3, axis, lo, hi)} }

// Step keeps the indices 0, step, 2*step and so on of one axis.
func (v View3[T]) Step(axis, step int) View3[T] { return View3[T]{v.rank3.step(3, axis, step)} }

// Interior leaves out the first and last halo indices of every axis.
func (v View3[T]) Interior(halo int) View3[T] {
	return View3[T]{v.rank3.trim(0, halo).trim(1, halo).trim(2, halo)}
}

// Select returns the cells that have the given index on one axis, as a view without that axis.
func (v View3[T]) Select(axis, index int) View2[T] { return View2[T]{v.rank3.at(3, axis, index)} }

// Transpose reverses the order of the axes.
func (v View3[T]) Transpose() View3[T] {
	s := v.rank3
	return View3[T]{strided[T]{data: s.data, d0: s.d2, d1: s.d1, d2: s.d0}}
}

// Raw returns the elements from v's first cell on, and where the cells lie among them.
func (v View3[T]) Raw() ([]T, Layout) {
	s := v.rank3
	return s.data, Layout{3, [8]int{s.d0.n, s.d1.n, s.d2.n}, [8]int{s.d0.stride, s.d1.stride, s.d2.stride}}
}
