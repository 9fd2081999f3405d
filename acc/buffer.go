package acc

import (
	"fmt"
	"unsafe"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
)

// A Buffer is a run of elements in an accelerator's memory. Like a slice, it is
// a small value whose copies share the elements. T must hold no pointers.
//
// The zero Buffer is empty, and valid on every accelerator.
type Buffer[T any] engine.Elements[T]

func bufferIn[T any](r engine.Region) Buffer[T] { return Buffer[T](engine.ElementsIn[T](r)) }

func (b Buffer[T]) region() engine.Region { return engine.Elements[T](b).Region() }

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// Len returns the number of elements.
func (b Buffer[T]) Len() int { return b.region().Size() / max(1, sizeOf[T]()) }

// Slice returns elements lo to hi-1, without copying. Like a slice expression,
// it panics unless 0 <= lo <= hi <= b.Len().
func (b Buffer[T]) Slice(lo, hi int) Buffer[T] {
	if lo < 0 || lo > hi || hi > b.Len() {
		panic(fmt.Sprintf("acc: slice bounds [%d:%d] are out of range for a buffer of length %d", lo, hi, b.Len()))
	}
	return bufferIn[T](b.region().Sub(lo*sizeOf[T](), (hi-lo)*sizeOf[T]()))
}

// Host returns the elements of a buffer in pinned memory, such as one from
// [AllocPinned], and nil for any other. The slice is valid until the buffer is
// freed or its accelerator closed. Events order the host's use of it with that
// of kernels and copies.
func (b Buffer[T]) Host() []T {
	address := b.region().Address()
	if address.Space != driver.Pinned {
		return nil
	}
	return unsafe.Slice((*T)(address.Host), b.Len())
}

// Free gives back the whole allocation that b lies in, once queued work is done
// with it. It does not wait. New work on any slice of it fails with [ErrFreed],
// and freeing it again does nothing.
//
// Free is optional: closing the accelerator frees every buffer, and the garbage
// collector frees unreachable ones that are not pinned.
func (b Buffer[T]) Free() { b.region().Free() }

// Check returns [ErrFreed] or [ErrForeign] if work on b would fail a stream of
// a. It is for a library that must refuse a call before it enqueues any of it.
func (b Buffer[T]) Check(a Accelerator) error { return b.region().Check(engine.DeviceOf(a)) }

// Cast returns the bytes of b as elements of type U, leaving out any remainder.
// It panics if U holds pointers, or if b does not start at a multiple of U's
// alignment.
func Cast[U, T any](b Buffer[T]) Buffer[U] {
	if _, err := bytesOf[U](0); err != nil {
		panic(fmt.Sprintf("acc.Cast: %v", err))
	}
	var element U
	r, align := b.region(), int(unsafe.Alignof(element))
	if r.Offset()%align != 0 {
		panic(fmt.Sprintf("acc.Cast: the buffer starts at byte %d, but %T needs a multiple of %d", r.Offset(), element, align))
	}
	return bufferIn[U](r.Sub(0, r.Size()-r.Size()%sizeOf[U]()))
}
