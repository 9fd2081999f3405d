package acc

import (
	"fmt"
	"unsafe"

	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// Upload copies src to a buffer of the same length. It reads src in stream
// order: leave the slice alone until a later event completes.
func Upload[T any](s stream.Stream, dst Buffer[T], src []T) {
	if name := "acc.Upload"; sameLength(s, name, dst.Len(), len(src)) {
		engine.StreamOf(s).Upload(name, dst.region(), unsafe.Pointer(unsafe.SliceData(src)))
	}
}

// Download copies src to a slice of the same length. It writes dst in stream
// order: leave the slice alone until a later event completes.
func Download[T any](s stream.Stream, dst []T, src Buffer[T]) {
	if name := "acc.Download"; sameLength(s, name, len(dst), src.Len()) {
		engine.StreamOf(s).Download(name, unsafe.Pointer(unsafe.SliceData(dst)), src.region())
	}
}

// Copy copies src to a buffer of the same length. Both belong to the stream's
// accelerator, and they must not overlap in part.
func Copy[T any](s stream.Stream, dst, src Buffer[T]) {
	if name := "acc.Copy"; sameLength(s, name, dst.Len(), src.Len()) {
		rows := engine.Rows{Count: 1, Width: dst.region().Size()}
		engine.StreamOf(s).Copy(name, dst.region(), src.region(), rows)
	}
}

// Transfer is like [Copy] for buffers of different accelerators. Between a GPU
// and the CPU, s must be a stream of the GPU. Work on the other accelerator is
// ordered with the copy by events.
func Transfer[T any](s stream.Stream, dst, src Buffer[T]) {
	if name := "acc.Transfer"; sameLength(s, name, dst.Len(), src.Len()) {
		engine.StreamOf(s).Transfer(name, dst.region(), src.region())
	}
}

// Copy2D copies a block of rows by cols elements between row-major matrices:
// dst[r*dstStride+c] = src[r*srcStride+c]. Slice the buffers to choose the
// corners. The two blocks may lie in one matrix, if they do not overlap in part.
func Copy2D[T any](s stream.Stream, dst Buffer[T], dstStride int, src Buffer[T], srcStride, rows, cols int) {
	const name = "acc.Copy2D"
	fits := func(which string, length, stride int) bool {
		switch {
		case rows < 0 || cols < 0 || stride < cols:
			s.Fail(fmt.Errorf("%s: %w: %d rows of %d elements with a %s stride of %d; sizes must not be negative, nor a stride shorter than a row",
				name, ErrArgument, rows, cols, which, stride))
		case rows > 0 && cols > 0 && (cols > length || rows-1 > (length-cols)/stride):
			s.Fail(fmt.Errorf("%s: %w: %d rows of %d elements, %d apart, do not fit in a %s of %d",
				name, ErrArgument, rows, cols, stride, which, length))
		default:
			return true
		}
		return false
	}
	if size := sizeOf[T](); fits("destination", dst.Len(), dstStride) && fits("source", src.Len(), srcStride) {
		shape := engine.Rows{Count: rows, Width: cols * size, DstPitch: dstStride * size, SrcPitch: srcStride * size}
		engine.StreamOf(s).Copy(name, dst.region(), src.region(), shape)
	}
}

// Fill sets every element of dst to value.
func Fill[T any](s stream.Stream, dst Buffer[T], value T) {
	engine.StreamOf(s).Fill("acc.Fill", dst.region(), unsafe.Slice((*byte)(unsafe.Pointer(&value)), sizeOf[T]()))
}

// sameLength fails s unless the lengths are equal.
func sameLength(s stream.Stream, name string, dst, src int) bool {
	if dst != src {
		s.Fail(fmt.Errorf("%s: %w: the destination has %d elements, but the source has %d; slice the longer one",
			name, ErrArgument, dst, src))
	}
	return dst == src
}
