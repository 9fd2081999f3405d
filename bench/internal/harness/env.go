package harness

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// An Env is what one workload runs in. All of it is released afterwards.
type Env struct {
	Ctx     context.Context
	Acc     acc.Accelerator
	Stream  stream.Stream
	Rand    *rand.Rand // seeded alike in every run
	Quick   bool       // inputs should be tiny: only the results matter
	OneCore bool       // see [Workload.OneCore]

	peers    *toolchain
	dir      string
	cleanups []func()
}

// CUDA reports whether the accelerator is a GPU.
func (e *Env) CUDA() bool { return e.Acc.Info().Backend == "cuda" }

// Size returns full, or quick in a quick run.
func (e *Env) Size(full, quick int) int {
	if e.Quick {
		return quick
	}
	return full
}

// Cleanup registers f to be called after the workload, last registered first.
func (e *Env) Cleanup(f func()) { e.cleanups = append(e.cleanups, f) }

// Closing returns c, which is closed after the workload.
func Closing[T io.Closer](e *Env, c T) T {
	e.Cleanup(func() { c.Close() })
	return c
}

// TempDir returns a new folder that is removed after the workload.
func (e *Env) TempDir() string {
	dir := Must(os.MkdirTemp(e.dir, ""))
	e.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func (e *Env) release() {
	for _, f := range slices.Backward(e.cleanups) {
		f()
	}
}

// Timed returns a Run that times the work that enqueue puts on e.Stream: between
// two events on a GPU, and until the caller has woken again on the CPU.
func (e *Env) Timed(enqueue func()) func() (time.Duration, error) {
	if !e.CUDA() {
		return WallTime(func() error {
			enqueue()
			return e.Stream.Sync(e.Ctx)
		})
	}
	return func() (time.Duration, error) {
		start := e.Stream.RecordTimed()
		enqueue()
		end := e.Stream.RecordTimed()
		if err := end.Wait(e.Ctx); err != nil {
			return 0, err
		}
		return event.Elapsed(start, end)
	}
}

// TimedBusy is like [Env.Timed], except that on a GPU an untimed run goes first.
// The host's time to enqueue hides behind it, so the figure is the kernels' own.
// A baseline does the same with peer_busy_ms.
func (e *Env) TimedBusy(enqueue func()) func() (time.Duration, error) {
	timed := e.Timed(enqueue)
	if !e.CUDA() {
		return timed
	}
	return func() (time.Duration, error) {
		enqueue()
		return timed()
	}
}

// Alloc returns a zeroed buffer that is freed after the workload. A failure
// fails e.Stream, and so the workload.
func Alloc[T any](e *Env, n int) acc.Buffer[T] {
	b, err := acc.Alloc[T](e.Acc, n)
	if err != nil {
		e.Stream.Fail(err)
	}
	e.Cleanup(b.Free)
	return b
}

// Upload is like [Alloc], for a copy of xs. Leave xs alone until a run has ended.
func Upload[T any](e *Env, xs []T) acc.Buffer[T] {
	b := Alloc[T](e, len(xs))
	acc.Upload(e.Stream, b, xs)
	return b
}

// Download returns what b holds after the work on e.Stream.
func Download[T any](e *Env, b acc.Buffer[T]) ([]T, error) {
	xs := make([]T, b.Len())
	acc.Download(e.Stream, xs, b)
	return xs, e.Stream.Sync(e.Ctx)
}

// Holds is [Equal] for what b holds after the work on e.Stream.
func Holds[T comparable](e *Env, b acc.Buffer[T], want []T) error {
	return Equal(Must(Download(e, b)), want)
}

// Uniform returns n random numbers in [0, 1).
func Uniform[T float32 | float64](e *Env, n int) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = T(e.Rand.Float32())
	}
	return xs
}
