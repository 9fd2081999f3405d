package acc

import (
	"context"
	"fmt"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// An Accelerator is a processor that runs kernels, with its memory and its
// streams. It is safe for concurrent use. Only this module implements the
// interface.
type Accelerator interface {
	// Info describes the accelerator.
	Info() Info

	// NewStream returns a new stream.
	NewStream(options ...stream.Option) (stream.Stream, error)

	// Sync parks until the work enqueued so far on every stream is done, and
	// returns the errors of the streams that have failed and are still open.
	Sync(ctx context.Context) error

	// Close waits for all work, closes every stream and frees all memory. It
	// does not repeat the streams' errors, but reports work that came too late
	// to be run. Closing again changes nothing.
	Close() error

	// Shutdown is like Close until ctx ends. Then it abandons the work that
	// has not started, and returns the context's error at once. Close waits
	// for what was still running.
	Shutdown(ctx context.Context) error

	engine.DeviceHandle
}

// Info describes an accelerator.
type Info struct {
	Backend string // "cpu" or "cuda"
	Device  string // the processor's model
	Ordinal int    // its number among the back end's devices

	Executor    string // on the CPU, "native", "go" or "simt"; else "cuda"
	Reason      string // on the CPU, why the executor is not "native"
	VectorLevel string // of the native executor, such as "avx2"; on CUDA the architecture, such as "sm_90"

	WarpSize   int   // lanes in a warp: 1 under the native and go executors
	Processors int   // CPU workers, or a GPU's multiprocessors
	Memory     int64 // bytes

	// SharedMemory is the bytes that one block can have for its device.Shared
	// slices. On a GPU, block collectives take up to 1 KiB of it.
	SharedMemory int
}

// String returns a short description, such as "cuda:0 NVIDIA H100".
func (i Info) String() string { return fmt.Sprintf("%s:%d %s", i.Backend, i.Ordinal, i.Device) }

// The causes of errors in this package, for use with [errors.Is].
var (
	// ErrArgument is a bad length, size, type or option.
	ErrArgument = engine.ErrArgument
	// ErrFreed is new work on a buffer or a graph that was freed.
	ErrFreed = engine.ErrFreed
	// ErrForeign is work on the memory of another accelerator.
	ErrForeign = engine.ErrForeign
	// ErrOutOfMemory is an allocation that does not fit. The accelerator goes on working.
	ErrOutOfMemory = driver.ErrOutOfMemory
)

// Of returns the accelerator that s belongs to.
func Of(s stream.Stream) Accelerator {
	a, _ := engine.StreamOf(s).Device().Public.(Accelerator)
	return a
}

// Tune returns the constant that t.Tune gives a kernel on a: gpu on CUDA and
// under SIMT, and otherwise cpu.
func Tune(a Accelerator, cpu, gpu int) int {
	if a.Info().WarpSize > 1 {
		return gpu
	}
	return cpu
}
