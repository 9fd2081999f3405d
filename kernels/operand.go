package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/engine"
)

// A primitive takes any slice of any buffer. One that its kernels cannot use where it lies, since it
// starts between two words or the output would overwrite it, travels through the Scratch.

func regionOf[T any](b acc.Buffer[T]) engine.Region { return engine.Elements[T](b).Region() }

// aligned reports whether b can be read as elements of type W.
func aligned[W word, T any](b acc.Buffer[T]) bool { return regionOf(b).Aligned(sizeOf[W]()) }

func overlap[T, U any](a acc.Buffer[T], b acc.Buffer[U]) bool {
	return regionOf(a).Overlaps(regionOf(b))
}

// spareCopy returns a copy of b in the Scratch.
func spareCopy[T any](c *call, b acc.Buffer[T]) acc.Buffer[T] {
	spare := take[T](c, b.Len())
	acc.Copy(c.s, spare, b)
	return spare
}

// apart returns src, or a copy of it if dst overlaps it.
func apart[T, U any](c *call, src acc.Buffer[T], dst acc.Buffer[U]) acc.Buffer[T] {
	if overlap(src, dst) {
		return spareCopy(c, src)
	}
	return src
}

// asWords returns b as words, or a copy of it if it is not aligned.
func asWords[W word, T any](c *call, b acc.Buffer[T]) acc.Buffer[W] {
	if !aligned[W](b) {
		b = spareCopy(c, b)
	}
	return acc.Cast[W](b)
}

// copyBack gives an output what was written to its asWords.
func copyBack[W word, T any](c *call, b acc.Buffer[T], words acc.Buffer[W]) {
	if !aligned[W](b) {
		acc.Copy(c.s, b, acc.Cast[T](words))
	}
}
