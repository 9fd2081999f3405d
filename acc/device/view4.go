package device

// A View4 is a [View2] with four axes.
type View4[T any] struct{ rank4 strided[T] }

// View4Of is [View2Of] for four axes.
func View4Of[T any](data []T, boxes, planes, rows, cols int, strides ...int) View4[T] {
	return View4[T]{stridedOf(data, 4, boxes, planes, rows, cols, strides)}
}

// Dims returns the length of each axis.
func (v View4[T]) Dims() (boxes, planes, rows, cols int) {
	return v.rank4.d0.n, v.rank4.d1.n, v.rank4.d2.n, v.rank4.d3.n
}

// Len returns the number of cells.
func (v View4[T]) Len() int { return v.rank4.d0.n * v.rank4.d1.n * v.rank4.d2.n * v.rank4.d3.n }

// At returns a cell.
func (v View4[T]) At(l, k, j, i int) T { return loadCell(v.rank4.data, v.offset(l, k, j, i)) }

// Set stores x in a cell.
func (v View4[T]) Set(l, k, j, i int, x T) { storeCell(v.rank4.data, v.offset(l, k, j, i), x) }

// Ptr returns the address of a cell.
func (v View4[T]) Ptr(l, k, j, i int) *T { return addressOfCell(v.rank4.data, v.offset(l, k, j, i)) }

func (v View4[T]) offset(l, k, j, i int) int {
	return v.rank4.d0.offset(0, l) + v.rank4.d1.offset(1, k) + v.rank4.d2.offset(2, j) + v.rank4.d3.offset(3, i)
}

// Each spreads the cells over all threads of the launch, as a loop over [Thread.Grid3] whose
// planes are those of all the boxes.
func (v View4[T]) Each(t *Thread, visit func(l, k, j, i int)) { v.EachInterior(t, 0, visit) }

// EachInterior is Each without the first and last halo indices of every axis. The indices are still v's.
func (v View4[T]) EachInterior(t *Thread, halo int, visit func(l, k, j, i int)) {
	boxes, planes, rows, cols := v.Dims()
	rim := v.rank4.rim(halo)
	divisor := max(planes-rim, 1)
	for c := range t.Grid3(max(boxes-rim, 0)*max(planes-rim, 0), rows-rim, cols-rim) {
		visit(c.Plane/divisor+halo, c.Plane%divisor+halo, c.Row+halo, c.Col+halo)
	}
}

// Slice keeps the indices lo to hi-1 of one axis, and numbers them from 0.
func (v View4[T]) Slice(axis, lo, hi int) View4[T] { return View4[T]{v.rank4.slice(4, axis, lo, hi)} }

// Step keeps the indices 0, step, 2*step and so on of one axis.
func (v View4[T]) Step(axis, step int) View4[T] { return View4[T]{v.rank4.step(4, axis, step)} }

// Interior leaves out the first and last halo indices of every axis.
func (v View4[T]) Interior(halo int) View4[T] {
	return View4[T]{v.rank4.trim(0, halo).trim(1, halo).trim(2, halo).trim(3, halo)}
}

// Select returns the cells that have the given index on one axis, as a view without that axis.
func (v View4[T]) Select(axis, index int) View3[T] { return View3[T]{v.rank4.at(4, axis, index)} }

// Transpose reverses the order of the axes.
func (v View4[T]) Transpose() View4[T] {
	s := v.rank4
	return View4[T]{strided[T]{s.data, s.d3, s.d2, s.d1, s.d0}}
}

// Raw returns the elements from v's first cell on, and where the cells lie among them.
func (v View4[T]) Raw() ([]T, Layout) {
	s := v.rank4
	return s.data, Layout{4, [8]int{s.d0.n, s.d1.n, s.d2.n, s.d3.n}, [8]int{s.d0.stride, s.d1.stride, s.d2.stride, s.d3.stride}}
}
