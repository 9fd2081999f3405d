package engine

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/suri/suri/internal/runtime/kernel"
)

// BeginLaunch returns a launch of k and its zeroed argument block.
func (s *Stream) BeginLaunch(k *kernel.Kernel, grid kernel.Grid, argBytes uintptr) (*Op, unsafe.Pointer) {
	if k.Workspace.Slot > 0 {
		argBytes = uintptr(k.Workspace.Offset + kernel.WorkspaceArg)
	}
	op, words := s.newOp(opLaunch), kernel.ParamWords(argBytes)
	params := slices.Grow(op.launch.Params, words)[:words]
	clear(params)
	op.launch = kernel.Launch{Kernel: k, Grid: grid, Params: params}
	if op.err = k.Ready(); op.err == nil && grid.Err() != nil {
		op.err = fmt.Errorf("kernel %s: %w: %w", k.Name, ErrArgument, grid.Err())
	}
	return op, op.launch.Args()
}

// Bind makes r an operand of a launch, and returns its address for the kernel.
func (op *Op) Bind(r Region) uint64 {
	address, err := op.local(r)
	if err != nil && op.err == nil {
		op.err = fmt.Errorf("kernel %s: %w", op.launch.Kernel.Name, err)
	}
	return address.Device
}

// EnqueueLaunch hands a launch to its stream.
func (op *Op) EnqueueLaunch(body any) {
	op.launch.Body = body
	if op.err == nil && op.launch.Kernel.Workspace.Slot > 0 {
		op.err = op.stream.workspace.bind(op)
	}
	op.stream.enqueue(op)
}

// Native calls f in stream order with the vendor's handle for the stream, and
// keeps the regions alive until the work that it submits is done.
func (s *Stream) Native(name string, f func(handle uintptr) error, regions []Region) {
	op := s.newOp(opNative)
	op.native = f
	var err error
	for i := 0; i < len(regions) && err == nil; i++ {
		_, err = op.local(regions[i])
	}
	s.enqueueAs(name, op, err)
}

// enqueueAs enqueues op, or fails the stream with err from the named function.
func (s *Stream) enqueueAs(name string, op *Op, err error) {
	if err != nil {
		op.err = fmt.Errorf("%s: %w", name, err)
	}
	s.enqueue(op)
}
