package device

import (
	"math"

	"github.com/suri/suri/internal/runtime/kernel"
)

// A Layout says where the cells of a view lie among its elements: cell (k, j, i) is element
// k*Strides[0] + j*Strides[1] + i*Strides[2]. Both arrays are zero from Rank on, and have room for
// more axes than any view has yet.
type Layout struct {
	Rank          int
	Dims, Strides [8]int
}

// A dim is one axis of a view.
type dim struct{ n, stride int }

// strided is a view of any rank. Every cell of it lies within data, so an access checks only its
// indices. Nothing here assigns to a field or indexes an array: compiled code then keeps each number
// apart, and sees through any chain of sub-views. Generated code and package abi rely on its layout.
type strided[T any] struct {
	data           []T
	d0, d1, d2, d3 dim
}

// stridedOf lays a view over data, in row-major order unless there are strides.
func stridedOf[T any](data []T, rank, n0, n1, n2, n3 int, strides []int) strided[T] {
	if len(strides) != 0 && len(strides) != rank {
		panic("a view takes a stride for each axis, or none")
	}
	axis := func(k, n, stride int) dim {
		atMost(kernel.SiteShape, k, n, math.MaxInt)
		if k >= len(strides) {
			return dim{n, stride}
		}
		atMost(kernel.SiteShape, k, strides[k], math.MaxInt)
		return dim{n, strides[k]}
	}
	d3, d2, d1, d0 := axis(3, n3, 1), axis(2, n2, n3), axis(1, n1, n2*n3), axis(0, n0, n1*n2*n3)
	span := (d0.reach() + d1.reach() + d2.reach() + d3.reach() + 1) * min(n0, n1, n2, n3, 1)
	atMost(kernel.SiteFit, 0, span, len(data))
	// With more cells Len could wrap round, and so could the row-major strides, from which span came.
	below(kernel.SiteCount, 0, times(times(times(n0, n1), n2), n3), far)
	return strided[T]{data[:len(data):len(data)], d0, d1, d2, d3}
}

// far is more elements than any memory holds, yet a few times it fits in an int.
const far = math.MaxInt / 8

// times returns the product of two numbers that are not negative, or far if that is less.
func times(a, b int) int { return min(min(a, far/max(b, 1)+1)*b, far) }

// reach returns how far the last index of d lies from the first.
func (d dim) reach() int { return times(max(d.n-1, 0), d.stride) }

// offset checks the index i of an axis, and returns how many elements it skips.
func (d dim) offset(axis, i int) int {
	below(kernel.SiteCell, axis, i, d.n)
	return i * d.stride
}

// pick returns one of four by its place. Unlike a switch, it leaves no trace when that is a constant.
func pick(k int, d0, d1, d2, d3 dim) dim {
	if k == 0 {
		return d0
	}
	if k == 1 {
		return d1
	}
	if k == 2 {
		return d2
	}
	return d3
}

func (v strided[T]) dim(rank, axis int) dim {
	below(kernel.SiteAxis, 0, axis, rank)
	return pick(axis, v.d0, v.d1, v.d2, v.d3)
}

// with returns v from its element first on, with d for one axis.
func (v strided[T]) with(first, axis int, d dim) strided[T] {
	return strided[T]{
		skip(v.data, first),
		pick(axis, d, v.d0, v.d0, v.d0), pick(axis, v.d1, d, v.d1, v.d1), pick(axis, v.d2, v.d2, d, v.d2), pick(axis, v.d3, v.d3, v.d3, d),
	}
}

func (v strided[T]) slice(rank, axis, lo, hi int) strided[T] {
	d := v.dim(rank, axis)
	atMost(kernel.SiteCut, axis, hi, d.n)
	atMost(kernel.SiteCut, axis, lo, hi)
	return v.with(lo*d.stride, axis, dim{hi - lo, d.stride})
}

func (v strided[T]) step(rank, axis, step int) strided[T] {
	d := v.dim(rank, axis)
	atMost(kernel.SiteShape, axis, step, math.MaxInt)
	below(kernel.SiteShape, axis, 0, step)
	return v.with(0, axis, dim{int((uint(d.n) + uint(step) - 1) / uint(step)), d.stride * min(step, max(d.n, 1))})
}

// trim leaves out halo cells at both ends of an axis.
func (v strided[T]) trim(axis, halo int) strided[T] {
	d := v.dim(4, axis)
	atMost(kernel.SiteCut, axis, halo, d.n>>1)
	return v.with(halo*d.stride, axis, dim{d.n - 2*halo, d.stride})
}

// rim returns how many indices of an axis lie in the halo at its two ends. Unlike trim, it takes a
// halo that leaves no cells.
func (v strided[T]) rim(halo int) int {
	if halo < 0 {
		atMost(kernel.SiteCut, 0, halo, v.d0.n>>1)
	}
	return 2 * min(halo, math.MaxInt/2)
}

// at drops an axis, and keeps the cells that have the index i on it.
func (v strided[T]) at(rank, axis, i int) strided[T] {
	first := v.dim(rank, axis).offset(axis, i)
	return strided[T]{
		skip(v.data, first),
		pick(axis, v.d1, v.d0, v.d0, v.d0), pick(axis, v.d2, v.d2, v.d1, v.d1), pick(axis, v.d3, v.d3, v.d3, v.d2), dim{},
	}
}

// The rest are intrinsics. Compiled code makes no check in the last four.

func below(kind kernel.SiteKind, axis, a, b int) {
	if uint(a) >= uint(b) {
		panic(kernel.NewFault(kind+kernel.SiteKind(axis), a, b, nil))
	}
}

func atMost(kind kernel.SiteKind, axis, a, b int) {
	if uint(a) > uint(b) {
		panic(kernel.NewFault(kind+kernel.SiteKind(axis), a, b, nil))
	}
}

// skip returns data from element n on. Only a view without cells begins beyond the end.
func skip[T any](data []T, n int) []T { return data[min(uint(n), uint(len(data))):] }

func loadCell[T any](data []T, i int) T       { return data[i] }
func storeCell[T any](data []T, i int, x T)   { data[i] = x }
func addressOfCell[T any](data []T, i int) *T { return &data[i] }
