package comm

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/views"
	"github.com/suri/suri/stream"
)

// flat is views.Flat, and quick for a buffer.
func flat[T any](v acc.View[T]) (acc.Buffer[T], bool) {
	if b, ok := v.(acc.Buffer[T]); ok {
		return b, true
	}
	return views.Flat(v)
}

// packed returns the cells of a source side by side, and what to call once the call that reads
// them is enqueued. Most sources need no packing.
func packed[T any](s stream.Stream, src acc.View[T]) (cells acc.Buffer[T], done func()) {
	if cells, ok := flat(src); ok {
		return cells, func() {}
	}
	cells = acc.AllocOn[T](s, src.Len())
	views.Copy(s, cells, src)
	return cells, cells.Free
}

// unpacked is the same for a destination, which done fills.
func unpacked[T any](s stream.Stream, dst acc.View[T]) (cells acc.Buffer[T], done func()) {
	if cells, ok := flat(dst); ok {
		return cells, func() {}
	}
	cells = acc.AllocOn[T](s, dst.Len())
	return cells, func() {
		views.Copy(s, dst, cells)
		cells.Free()
	}
}

// flatten does both.
func flatten[T any](s stream.Stream, dstView, srcView acc.View[T]) (dst, src acc.Buffer[T], done func()) {
	src, read := packed(s, srcView)
	dst, written := unpacked(s, dstView)
	return dst, src, func() {
		written()
		read()
	}
}
