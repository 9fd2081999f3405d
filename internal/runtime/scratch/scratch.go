package scratch

import (
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// Grow returns the first n elements of *b, having replaced it by a longer buffer if need be. The
// contents are then unspecified. If there is no memory, s fails.
func Grow[T any](s stream.Stream, b *acc.Buffer[T], n int) acc.Buffer[T] {
	if b.Len() < n {
		size := Capacity(b.Len(), n)
		b.Free()
		*b = acc.AllocOn[T](s, size)
	}
	return b.Slice(0, min(n, b.Len()))
}

// Capacity returns the length to allocate when n elements no longer fit in old. The first size is
// exact, as batches are often all alike. Later ones leave room, so that growth is rare.
func Capacity(old, n int) int {
	if old == 0 {
		return n
	}
	return n + n/8
}

// Free releases the buffers and leaves them empty.
func Free[T any](buffers ...*acc.Buffer[T]) {
	for _, b := range buffers {
		b.Free()
		*b = acc.Buffer[T]{}
	}
}

// A Mirror is a small array on the device that seldom changes. Its zero value is ready.
type Mirror[T comparable] struct {
	values []T
	buffer acc.Buffer[T]
}

// Set returns a buffer that holds values after the work on s so far.
func (m *Mirror[T]) Set(s stream.Stream, values []T) acc.Buffer[T] {
	b := Grow(s, &m.buffer, len(values))
	if !slices.Equal(m.values, values) {
		m.values = slices.Clone(values) // an upload still queued reads the old slice
		acc.Upload(s, b, m.values)
	}
	return b
}

// Free releases the buffer.
func (m *Mirror[T]) Free() {
	m.buffer.Free()
	*m = Mirror[T]{}
}
