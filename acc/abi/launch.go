package abi

import (
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/stream"
)

// A Launch is a call of a kernel, between [Begin] and [Launch.Enqueue].
type Launch engine.Op

// Begin starts a launch of k, and returns it with its zeroed arguments.
func Begin[A any](s stream.Stream, g acc.Grid, k *Kernel) (*Launch, *A) {
	var args *A
	op, block := engine.StreamOf(s).BeginLaunch(k.inner, kernel.Grid(g), unsafe.Sizeof(*args))
	return (*Launch)(op), (*A)(block)
}

// Bind makes arg, a slice among the launch's arguments, name the elements of b,
// which the launch keeps alive.
func Bind[S ~[]T, T any](l *Launch, arg *S, b acc.Buffer[T]) {
	// The address may be a device's, so it must never be handled as a pointer.
	address, n := uintptr((*engine.Op)(l).Bind(engine.Elements[T](b).Region())), uintptr(b.Len())
	*(*[3]uintptr)(unsafe.Pointer(arg)) = [3]uintptr{address, n, n}
}

// BindView is [Bind] for a view. It fixes the layout of one: a slice, and then a length and a stride
// for each of four axes.
func BindView[A device.View2[T] | device.View3[T] | device.View4[T], V acc.View[T], T any](l *Launch, arg *A, v V) {
	data, layout := v.Raw()
	view := (*struct {
		data []T
		axes [kernel.MaxRank][2]int
	})(unsafe.Pointer(arg))
	Bind(l, &view.data, data)
	for k := range layout.Rank {
		view.axes[k] = [2]int{layout.Dims[k], layout.Strides[k]}
	}
	if last := &view.axes[layout.Rank-1]; last[0] <= 1 {
		last[1] = 1 // any would do, and this one takes the fast path
	}
}

// Enqueue hands the launch to its stream. Neither may be used afterwards.
func (l *Launch) Enqueue(args interface{ Run(*device.Thread) }) {
	(*engine.Op)(l).EnqueueLaunch(args)
}
