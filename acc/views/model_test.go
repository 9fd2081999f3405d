package views_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
)

func TestMain(m *testing.M) { acctest.Main(m) }

type index = [4]int

// A model is a part of a row-major array, as the flat index of each of its cells. It knows no strides.
type model struct {
	dims index
	flat func(index) int
}

// elements returns the flat indices of m's cells, in row-major order.
func (m model) elements() (list []int) {
	for at := range m.dims[0] * m.dims[1] * m.dims[2] * m.dims[3] {
		var i index
		for k := 3; k >= 0; k-- {
			i[k], at = at%m.dims[k], at/m.dims[k]
		}
		list = append(list, m.flat(i))
	}
	return list
}

// A cut takes a part of an array: along each axis, dims indices from lo on, step apart.
type cut struct {
	whole, lo, step, dims index
	transpose             bool // the array, first
}

// randomCut returns a cut with the given shape. Half have a last stride of 1.
func randomCut(r *rand.Rand, dims index) cut {
	c, plain := cut{dims: dims}, r.IntN(2) == 0
	for k, n := range dims {
		c.step[k] = 1
		if r.IntN(2) == 0 {
			c.lo[k], c.step[k], c.whole[k] = r.IntN(2), 1+r.IntN(2), r.IntN(2)
		}
		if plain && k == 3 {
			c.step[k] = 1
		}
		c.whole[k] += c.lo[k] + n*c.step[k]
	}
	if c.transpose = !plain && r.IntN(2) == 0; c.transpose {
		slices.Reverse(c.whole[:])
	}
	return c
}

func (c cut) size() int { return c.whole[0] * c.whole[1] * c.whole[2] * c.whole[3] }

func (c cut) model() model {
	return model{c.dims, func(i index) int {
		for k := range i {
			i[k] = c.lo[k] + i[k]*c.step[k]
		}
		if c.transpose {
			slices.Reverse(i[:])
		}
		return ((i[0]*c.whole[1]+i[1])*c.whole[2]+i[2])*c.whole[3] + i[3]
	}}
}

// apply takes the cut of a view of the whole array, on the host or in a kernel.
func apply[V interface {
	Transpose() V
	Slice(axis, lo, hi int) V
	Step(axis, step int) V
}](c cut, v V) V {
	if c.transpose {
		v = v.Transpose()
	}
	for k := range 4 {
		v = v.Slice(k, c.lo[k], c.lo[k]+c.dims[k]*c.step[k]).Step(k, c.step[k])
	}
	return v
}

func cutOf[T any](c cut, b acc.Buffer[T]) acc.View4[T] {
	return apply(c, acc.View4Of(b, c.whole[0], c.whole[1], c.whole[2], c.whole[3]))
}

func hostCutOf[T any](c cut, xs []T) device.View4[T] {
	return apply(c, device.View4Of(xs, c.whole[0], c.whole[1], c.whole[2], c.whole[3]))
}

// randomDims returns a small shape, at times with no cells.
func randomDims(r *rand.Rand) index {
	dims := index{1 + r.IntN(2), 1 + r.IntN(3), 1 + r.IntN(4), 1 + r.IntN(5)}
	if r.IntN(12) == 0 {
		dims[r.IntN(4)] = 0
	}
	return dims
}

// numbered returns n values, made of first and the numbers after it.
func numbered[T any](n, first int, value func(int) T) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = value(first + i)
	}
	return xs
}

func asInt32(i int) int32 { return int32(i) }

// copied returns dst with src's elements at from stored at to.
func copied[T any](dst []T, to []int, src []T, from []int) []T {
	dst = slices.Clone(dst)
	for i := range to {
		dst[to[i]] = src[from[i]]
	}
	return dst
}
