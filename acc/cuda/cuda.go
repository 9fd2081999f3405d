package cuda

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// Open returns the GPU with the given number, counted from 0.
func Open(ordinal int) (acc.Accelerator, error) {
	a, err := open(ordinal)
	if err != nil {
		return nil, fmt.Errorf("cuda: %w", err)
	}
	return a, nil
}

// Devices describes the GPUs, in the order of their numbers.
func Devices() ([]acc.Info, error) {
	infos, err := devices()
	if err != nil {
		return nil, fmt.Errorf("cuda: %w", err)
	}
	return infos, nil
}

// WrapStream returns a stream of a whose work goes to a CUstream (or
// cudaStream_t) of another library, which must be in the primary context of a's
// GPU. The handle 0 is the legacy default stream. The CUDA stream keeps its own
// priority.
//
// Work enqueued on the result runs after all that the library has put on the
// CUDA stream before, and events and host functions wait for that too. In the
// other direction, call Flush before the library goes on: until then work may
// still be held on the host.
//
// The CUDA stream stays its owner's to destroy, after the result is closed.
func WrapStream(a acc.Accelerator, handle uintptr, options ...stream.Option) (stream.Stream, error) {
	const name = "cuda.WrapStream"
	device := engine.DeviceOf(a)
	gpu, ok := device.Driver().(interface {
		borrowQueue(handle uintptr) (driver.Queue, error)
	})
	if !ok {
		return nil, fmt.Errorf("%s: %w: the accelerator is %v", name, acc.ErrArgument, a.Info())
	}
	s, err := device.BorrowStream(engine.Configure(options), func() (driver.Queue, error) { return gpu.borrowQueue(handle) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

// A Pointer names a buffer for [Call].
type Pointer struct{ region engine.Region }

// PointerTo returns a pointer to the first element of b.
func PointerTo[T any](b acc.Buffer[T]) Pointer { return Pointer{engine.Elements[T](b).Region()} }

// Call lets a CUDA library work between Suri's kernels. It calls f in stream
// order, on a thread whose current context is the accelerator's, with the
// CUstream (or cudaStream_t) of s and the device address of each pointer.
//
// The function should give its work to that stream and return without waiting.
// The buffers stay alive until the work is done. An error or a panic fails s.
// In a graph, f is called once for each stream that replays it, to be captured.
func Call(s stream.Stream, f func(stream uintptr, addresses []uintptr) error, pointers ...Pointer) {
	const name = "cuda.Call"
	if info := acc.Of(s).Info(); info.Backend != "cuda" {
		s.Fail(fmt.Errorf("%s: %w: the stream belongs to %v", name, acc.ErrArgument, info))
		return
	}
	regions, addresses := make([]engine.Region, len(pointers)), make([]uintptr, len(pointers))
	for i, p := range pointers {
		regions[i], addresses[i] = p.region, uintptr(p.region.Address().Device)
	}
	engine.StreamOf(s).Native(name, func(handle uintptr) error { return f(handle, addresses) }, regions)
}
