package acc

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// Alloc returns n zeroed elements in a's memory, aligned to 64 bytes, that any
// of its streams may use at once.
func Alloc[T any](a Accelerator, n int) (Buffer[T], error) {
	return alloc[T]("acc.Alloc", n, func(size int) (engine.Region, error) {
		return engine.DeviceOf(a).Alloc(size, driver.Global)
	})
}

// AllocPinned returns n zeroed elements of host memory that a's kernels can
// address, and that copies reach at full speed. [Buffer.Host] gives the host's
// view. Pinning is slow: allocate once.
func AllocPinned[T any](a Accelerator, n int) (Buffer[T], error) {
	return alloc[T]("acc.AllocPinned", n, func(size int) (engine.Region, error) {
		return engine.DeviceOf(a).Alloc(size, driver.Pinned)
	})
}

// AllocOn returns n elements with unspecified contents, for work enqueued on s
// from now on. Another stream must first wait for a later event of s.
//
// It suits scratch memory. A buffer that is freed while work on s still uses it
// makes room for the next AllocOn on s, of any size, so a loop that allocates,
// enqueues and frees needs the memory of its largest iteration.
//
// If the allocation fails, so does s, and the result is a buffer of length n
// that fails any stream with the same error, or an empty one if n itself is at
// fault. A request that needs the room of queued work can fail only when s
// reaches it.
func AllocOn[T any](s stream.Stream, n int) Buffer[T] {
	inner := engine.StreamOf(s)
	b, err := alloc[T]("acc.AllocOn", n, inner.Alloc)
	if err != nil {
		s.Fail(err)
		size, _ := bytesOf[T](n)
		return bufferIn[T](inner.Device().Placeholder(size, err))
	}
	return b
}

// Wrap returns a buffer over the elements of xs, without copying them. Only the
// CPU can do that. Events order the host's use of xs with that of kernels.
func Wrap[T any](a Accelerator, xs []T) (Buffer[T], error) {
	return alloc[T]("acc.Wrap", len(xs), func(size int) (engine.Region, error) {
		return engine.DeviceOf(a).Wrap(unsafe.Pointer(unsafe.SliceData(xs)), size)
	})
}

// WrapPointer returns a buffer over n elements that another library has
// allocated, without copying them or waiting. On the CPU that is C's memory. On
// CUDA it is memory of a's GPU, managed memory or pinned host memory, and the
// driver is asked whether the pointer and its length are such. For Go's own
// memory use [Wrap].
//
// The memory stays its owner's to free. Release, if not nil, says when: it is
// called once, on a goroutine of its own, after the buffer has been freed and
// queued work is done with it. Closing a waits for it. After an error it is not
// called.
func WrapPointer[T any](a Accelerator, pointer uintptr, n int, release func()) (Buffer[T], error) {
	return alloc[T]("acc.WrapPointer", n, func(size int) (engine.Region, error) {
		return engine.DeviceOf(a).Borrow(pointer, size, reflect.TypeFor[T]().Align(), release)
	})
}

func alloc[T any](name string, n int, get func(size int) (engine.Region, error)) (Buffer[T], error) {
	var r engine.Region
	size, err := bytesOf[T](n)
	if err == nil {
		r, err = get(size)
	}
	if err != nil {
		return Buffer[T]{}, fmt.Errorf("%s[%v] of %d elements: %w", name, reflect.TypeFor[T](), n, err)
	}
	return bufferIn[T](r), nil
}

// bytesOf returns the size of n elements, if a buffer can hold them.
func bytesOf[T any](n int) (int, error) {
	switch t, size := reflect.TypeFor[T](), sizeOf[T](); {
	case size == 0 || hasPointers(t):
		return 0, fmt.Errorf("%w: elements must be numbers or booleans, or arrays or structs of them, but %v is not", ErrArgument, t)
	case n < 0:
		return 0, fmt.Errorf("%w: the length is negative", ErrArgument)
	case n > math.MaxInt/size:
		return 0, fmt.Errorf("%w: the size in bytes overflows int", ErrOutOfMemory)
	default:
		return n * size, nil
	}
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	default:
		return t.Kind() > reflect.Complex128 // the kinds up to there are booleans and numbers
	}
}
