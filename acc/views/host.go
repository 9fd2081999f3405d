package views

import (
	"context"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// Host is the host's end of a copy: a view of its own memory, or a slice that holds the cells in
// row-major order.
type Host[T any] interface {
	[]T | device.View2[T] | device.View3[T] | device.View4[T]
}

// Upload is [Copy] from the host. It reads src in stream order: leave its cells alone until a later
// event completes. If there are gaps between them, a host function gathers them first.
func Upload[T any, H Host[T]](s stream.Stream, dst acc.View[T], src H) {
	d, dstLayout := dst.Raw()
	xs, srcLayout := raw[T](src)
	list, err := pair(dstLayout, srcLayout)
	if failed(s, "views.Upload", err) {
		return
	}
	list = list.ordered(from)
	n := list.cells()
	if !list.isPacked(from) {
		run := make([]T, n)
		moveOnHost(s, run, xs, list.packed(to))
		xs = run
	}
	if list.isPacked(to) {
		acc.Upload(s, d, xs[:n])
		return
	}
	spare := acc.AllocOn[T](s, n)
	acc.Upload(s, spare, xs[:n])
	move(s, d, spare, list.packed(from))
	spare.Free()
}

// Download is [Copy] to the host. It writes dst in stream order: leave its cells alone until a later
// event completes. If there are gaps between them, a host function spreads them out.
func Download[T any, H Host[T]](s stream.Stream, dst H, src acc.View[T]) {
	xs, dstLayout := raw[T](dst)
	x, srcLayout := src.Raw()
	list, err := pair(dstLayout, srcLayout)
	if failed(s, "views.Download", err) {
		return
	}
	n := list.cells()
	if !list.isPacked(from) {
		spare := acc.AllocOn[T](s, n)
		defer spare.Free()
		move(s, spare, x, list.packed(to))
		x = spare
	}
	if list.isPacked(to) {
		acc.Download(s, xs[:n], x)
		return
	}
	run := make([]T, n)
	acc.Download(s, run, x)
	moveOnHost(s, xs, run, list.packed(from))
}

func raw[T any](host any) ([]T, device.Layout) {
	if v, ok := host.(interface{ Raw() ([]T, device.Layout) }); ok {
		return v.Raw()
	}
	xs, _ := host.([]T)
	return xs, device.Layout{Rank: 1, Dims: [8]int{len(xs)}, Strides: [8]int{1}}
}

func moveOnHost[T any](s stream.Stream, dst, src []T, list axes) {
	s.HostFunc(func(context.Context) error {
		copySlices(dst, src, list)
		return nil
	})
}

func copySlices[T any](dst, src []T, list axes) {
	switch a := list[0]; {
	case len(list) > 1:
		for i := range a.n {
			copySlices(dst[i*a.stride[to]:], src[i*a.stride[from]:], list[1:])
		}
	case a.stride == [2]int{1, 1}:
		copy(dst[:a.n], src)
	default:
		for i := range a.n {
			dst[i*a.stride[to]] = src[i*a.stride[from]]
		}
	}
}
