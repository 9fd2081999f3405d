package call

import (
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/engine"
)

// A primitive takes any slice of any buffer. One that its kernels cannot use where it lies, since it
// starts between two words or the output would overwrite it, travels through the Scratch.

// A Word carries the bits of any type of its size.
type Word interface{ uint32 | uint64 }

// SizeOf returns the bytes in a T.
func SizeOf[T any]() int {
	var x T
	return int(unsafe.Sizeof(x))
}

func regionOf[T any](b acc.Buffer[T]) engine.Region { return engine.Elements[T](b).Region() }

// Aligned reports whether b can be read as elements of type W.
func Aligned[W Word, T any](b acc.Buffer[T]) bool { return regionOf(b).Aligned(SizeOf[W]()) }

// Overlap reports whether two buffers have a byte in common.
func Overlap[T, U any](a acc.Buffer[T], b acc.Buffer[U]) bool {
	return regionOf(a).Overlaps(regionOf(b))
}

// spareCopy returns a copy of b in the Scratch.
func spareCopy[T any](c *Call, b acc.Buffer[T]) acc.Buffer[T] {
	spare := Take[T](c, b.Len())
	acc.Copy(c.Stream, spare, b)
	return spare
}

// Apart returns src, or a copy of it if dst overlaps it.
func Apart[T, U any](c *Call, src acc.Buffer[T], dst acc.Buffer[U]) acc.Buffer[T] {
	if Overlap(src, dst) {
		return spareCopy(c, src)
	}
	return src
}

// AsWords returns b as words, or a copy of it if it is not aligned.
func AsWords[W Word, T any](c *Call, b acc.Buffer[T]) acc.Buffer[W] {
	if !Aligned[W](b) {
		b = spareCopy(c, b)
	}
	return acc.Cast[W](b)
}

// CopyBack gives an output what was written to its AsWords.
func CopyBack[W Word, T any](c *Call, b acc.Buffer[T], words acc.Buffer[W]) {
	if !Aligned[W](b) {
		acc.Copy(c.Stream, b, acc.Cast[T](words))
	}
}
