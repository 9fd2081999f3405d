package views

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/stream"
)

// Copy copies each cell of src to the same indices of dst, which has the same shape. Either may
// instead be a buffer with as many elements, which holds the cells in row-major order: that packs
// or unpacks a face. Both belong to the stream's accelerator. If they overlap, dst gets what src
// held before.
func Copy[T any](s stream.Stream, dst, src acc.View[T]) {
	d, dstLayout := dst.Raw()
	x, srcLayout := src.Raw()
	list, err := pair(dstLayout, srcLayout)
	switch {
	case failed(s, "views.Copy", err):
	case mayShare(d, x, list):
		spare := acc.AllocOn[T](s, list.cells())
		move(s, spare, x, list.packed(to))
		move(s, d, spare, list.packed(from))
		spare.Free()
	default:
		move(s, d, x, list)
	}
}

// Fill sets every cell of dst to value.
func Fill[T any](s stream.Stream, dst acc.View[T], value T) {
	d, layout := dst.Raw()
	list, err := pair(layout, layout)
	if failed(s, "views.Fill", err) {
		return
	}
	// The first run of elements is filled, and then repeated along each axis in turn.
	run := len(list)
	if run > 0 && list[run-1].stride[to] == 1 {
		run--
	}
	acc.Fill(s, d.Slice(0, list[run:].cells()), value)
	for k, a := range slices.Backward(list[:run]) {
		others := slices.Concat(axes{{a.n - 1, [2]int{a.stride[to], 0}}}, list[k+1:])
		move(s, d.Slice(a.stride[to], d.Len()), d, others)
	}
}

// Flat returns the cells of v as a buffer, if they lie side by side in row-major order. If they do
// not, [Copy] packs them into one.
func Flat[T any](v acc.View[T]) (b acc.Buffer[T], ok bool) {
	b, layout := v.Raw()
	if list, err := pair(rowMajor(layout), layout); err != nil || !list.alike() {
		return acc.Buffer[T]{}, false
	}
	return b, true
}

// failed fails s unless err is nil, and reports whether it has.
func failed(s stream.Stream, name string, err error) bool {
	if err != nil {
		s.Fail(fmt.Errorf("%s: %w", name, err))
	}
	return err != nil
}

func regionOf[T any](b acc.Buffer[T]) engine.Region { return engine.Elements[T](b).Region() }

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// mayShare reports whether a copy may write a cell that it also reads. It is exact for two parts of
// one array that have the same strides, such as a halo and the face that fills it.
func mayShare[T any](dst, src acc.Buffer[T], list axes) bool {
	if !regionOf(dst).Overlaps(regionOf(src)) {
		return false
	}
	a, b := regionOf(dst).Address().Device, regionOf(src).Address().Device
	gap := int(max(a, b) - min(a, b))
	return !list.alike() || gap%sizeOf[T]() != 0 || list.meet(gap/sizeOf[T]())
}

// move copies cells between views that begin where the buffers do, and share none.
func move[T any](s stream.Stream, dst, src acc.Buffer[T], list axes) {
	if list = list.ordered(to); list.isPacked(to) && list.alike() {
		acc.Copy(s, dst.Slice(0, list.cells()), src.Slice(0, list.cells()))
		return
	}
	fits := func(word int) bool {
		return sizeOf[T]()%word == 0 && regionOf(dst).Aligned(word) && regionOf(src).Aligned(word)
	}
	switch {
	case fits(8):
		moveWords[uint64](s, dst, src, list)
	case fits(4):
		moveWords[uint32](s, dst, src, list)
	default:
		moveWords[uint8](s, dst, src, list)
	}
}

// A word is what the kernel moves, whatever the cells are.
type word interface{ uint8 | uint32 | uint64 }

// moveWords is move with the words of a cell as one more axis.
func moveWords[W word, T any](s stream.Stream, dst, src acc.Buffer[T], list axes) {
	words := sizeOf[T]() / sizeOf[W]()
	for k, a := range list {
		list[k].stride = [2]int{a.stride[to] * words, a.stride[from] * words}
	}
	list = append(list, axis{words, [2]int{1, 1}}).ordered(to)
	list = slices.Concat(slices.Repeat(axes{{n: 1}}, kernel.MaxRank+1-len(list)), list)

	// Five axes take a launch for each index of the shortest.
	shortest := slices.Index(list, slices.MinFunc(list, func(a, b axis) int { return a.n - b.n }))
	outer := list[shortest]
	list = slices.Delete(list, shortest, shortest+1)
	for i := range outer.n {
		view := func(b acc.Buffer[T], end int) acc.View4[W] {
			data, first := acc.Cast[W](b), i*outer.stride[end]
			return acc.View4Of(data.Slice(first, first+list.reach(end)+1), list[0].n, list[1].n, list[2].n, list[3].n,
				list[0].stride[end], list[1].stride[end], list[2].stride[end], list[3].stride[end])
		}
		launchCopyCells(s, acc.Over(list.cells()), view(dst, to), view(src, from))
	}
}

//suri:kernel
func copyCells[W word](t *device.Thread, dst, src device.View4[W]) {
	dst.Each(t, func(l, k, j, i int) { dst.Set(l, k, j, i, src.At(l, k, j, i)) })
}
