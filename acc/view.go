package acc

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/suri/suri/acc/device"
)

// A View is a [View2], [View3] or [View4], or a [Buffer] as a view of one axis. It is for functions
// that take any of them, such as those of package views.
type View[T any] interface {
	// Len returns the number of cells.
	Len() int

	// Raw returns the elements from the first cell to the last, and where the cells lie among them.
	Raw() (Buffer[T], device.Layout)

	view() // compiled code trusts what Raw says, so there are no other implementations
}

func (Buffer[T]) view() {} //nolint:unused // it seals View
func (View2[T]) view()  {} //nolint:unused // likewise
func (View3[T]) view()  {} //nolint:unused // likewise
func (View4[T]) view()  {} //nolint:unused // likewise

// Raw returns b, and its layout as a [View].
func (b Buffer[T]) Raw() (Buffer[T], device.Layout) {
	return b, device.Layout{Rank: 1, Dims: [8]int{b.Len()}, Strides: [8]int{1}}
}

// A place stands for an element of a buffer, and takes no memory. A view keeps its shape as a
// device view of places, so sub-views are worked out and checked as they are in a kernel.
type place struct{}

func (b Buffer[T]) places() []place { return make([]place, b.Len()) }

// spanned returns the part of b that a view covers, given the places from its first cell on.
func (b Buffer[T]) spanned(rest []place, l device.Layout) (Buffer[T], device.Layout) {
	first, span := b.Len()-len(rest), 1
	for k, n := range l.Dims[:l.Rank] {
		if n == 0 {
			return b.Slice(0, 0), l
		}
		span += (n - 1) * l.Strides[k]
	}
	return b.Slice(first, first+span), l
}

// allocCells allocates an element for each cell of a view.
func allocCells[T any](a Accelerator, dims ...int) (Buffer[T], error) {
	fail := func(cause error, why string) (Buffer[T], error) {
		return Buffer[T]{}, fmt.Errorf("acc.Alloc%d[%v] of shape %v: %w: %s", len(dims), reflect.TypeFor[T](), dims, cause, why)
	}
	if slices.Min(dims) < 0 {
		return fail(ErrArgument, "a length is negative")
	}
	cells := min(slices.Min(dims), 1)
	for _, n := range dims {
		if cells > math.MaxInt/max(n, 1) {
			return fail(ErrOutOfMemory, "the number of cells overflows int")
		}
		cells *= n
	}
	return Alloc[T](a, cells)
}
