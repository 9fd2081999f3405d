package views

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
)

// The two ends of a copy.
const (
	to = iota
	from
)

// An axis of a copy has a length, and a stride at each end.
type axis struct {
	n      int
	stride [2]int
}

// axes pairs the cells of two views. Their order does not change which cell goes where.
type axes []axis

// pair returns the axes of a copy. A view of one axis holds the other's cells in row-major order.
func pair(dst, src device.Layout) (axes, error) {
	switch {
	case cells(dst) != cells(src):
	case dst.Rank == 1:
		dst = rowMajor(src)
	case src.Rank == 1:
		src = rowMajor(dst)
	}
	if dst.Rank != src.Rank || dst.Dims != src.Dims {
		return nil, fmt.Errorf("%w: the destination has the shape %v, but the source has %v", acc.ErrArgument, dst.Dims[:dst.Rank], src.Dims[:src.Rank])
	}
	list := make(axes, dst.Rank, dst.Rank+1)
	for k := range list {
		list[k] = axis{dst.Dims[k], [2]int{dst.Strides[k], src.Strides[k]}}
	}
	if cells(dst) == 0 {
		return axes{{0, [2]int{1, 1}}}, nil
	}
	if list = list.ordered(to); !list.nested(to) {
		return nil, fmt.Errorf("%w: cells of the destination may share an element, with the shape %v and the strides %v; each stride must step over the axes with smaller ones",
			acc.ErrArgument, dst.Dims[:dst.Rank], dst.Strides[:dst.Rank])
	}
	return list, nil
}

func cells(l device.Layout) int {
	n := 1
	for _, length := range l.Dims[:l.Rank] {
		n *= length
	}
	return n
}

// rowMajor returns l with its cells side by side.
func rowMajor(l device.Layout) device.Layout {
	for k, stride := l.Rank-1, 1; k >= 0; k-- {
		l.Strides[k], stride = stride, stride*l.Dims[k]
	}
	return l
}

// ordered returns the fewest axes that pair the same cells, by falling stride at one end.
func (list axes) ordered(end int) (merged axes) {
	list = slices.DeleteFunc(slices.Clone(list), func(a axis) bool { return a.n == 1 })
	slices.SortStableFunc(list, func(a, b axis) int { return cmp.Compare(b.stride[end], a.stride[end]) })
	for _, a := range list {
		if last := len(merged) - 1; last >= 0 && merged[last].stride == [2]int{a.n * a.stride[to], a.n * a.stride[from]} {
			merged[last] = axis{merged[last].n * a.n, a.stride}
		} else {
			merged = append(merged, a)
		}
	}
	return merged
}

// packed returns list with the cells side by side at one end.
func (list axes) packed(end int) axes {
	list = slices.Clone(list)
	for k, stride := len(list)-1, 1; k >= 0; k-- {
		list[k].stride[end], stride = stride, stride*list[k].n
	}
	return list
}

func (list axes) isPacked(end int) bool { return slices.Equal(list, list.packed(end)) }

func (list axes) cells() int {
	n := 1
	for _, a := range list {
		n *= a.n
	}
	return n
}

// reach returns how far the last cell lies from the first, at one end.
func (list axes) reach(end int) (elements int) {
	for _, a := range list {
		elements += (a.n - 1) * a.stride[end]
	}
	return elements
}

// nested reports whether each stride at one end steps over all later axes, so that no cells coincide.
func (list axes) nested(end int) bool {
	for k, a := range list {
		if a.stride[end] <= list[k+1:].reach(end) {
			return false
		}
	}
	return true
}

// alike reports whether the two ends have the same strides.
func (list axes) alike() bool {
	return !slices.ContainsFunc(list, func(a axis) bool { return a.stride[to] != a.stride[from] })
}

// meet reports whether two nested views that are alike, and begin gap elements apart, share a cell.
// Along each axis, only two shifts bring them near enough for the later axes to make up the rest.
func (list axes) meet(gap int) bool {
	if len(list) == 0 {
		return gap == 0
	}
	n, stride := list[0].n, list[0].stride[to]
	shift, rest := gap/stride, gap%stride
	return shift < n && list[1:].meet(rest) || shift+1 < n && list[1:].meet(stride-rest)
}
