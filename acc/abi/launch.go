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

// Enqueue hands the launch to its stream. Neither may be used afterwards.
func (l *Launch) Enqueue(args interface{ Run(*device.Thread) }) {
	(*engine.Op)(l).EnqueueLaunch(args)
}
