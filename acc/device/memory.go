package device

import (
	"unsafe"

	"github.com/suri/suri/internal/runtime/kernel"
)

// Shared returns n elements of scratch memory that all threads of the block see. Their contents
// are undefined at first. Each call is a distinct slice. It must stand outside loops and
// branches, and n must be made of constants and the kernel's arguments.
func Shared[T any](t *Thread, n int) []T {
	checkLength(n)
	var element T
	return unsafe.Slice((*T)(t.state().Scratch(n*int(unsafe.Sizeof(element)))), n)
}

// Private returns zeroed room for one T for each of n items of a block, for state that must
// outlive a barrier. Each thread sees only its own items, at the slots that [Thread.Slots] gives.
// The rules for the call are those of [Shared]. With a constant n, a GPU keeps it in registers.
func Private[T any](t *Thread, n int) []T {
	checkLength(n)
	if t.state().Simulated() {
		return make([]T, (n+t.BlockSize()-1)/t.BlockSize())
	}
	slots := Shared[T](t, n)
	clear(slots)
	return slots
}

func checkLength(n int) {
	if uint(n) > kernel.MaxScratch {
		panic(kernel.NewFault(kernel.SiteSlice, n, kernel.MaxScratch, nil))
	}
}

// Prefetch hints that x[i] will be needed soon. It never faults, whatever i is.
func Prefetch[T any](x []T, i int) { _, _ = x, i }

// A Vector is an array that [Load] and [Store] move at once.
type Vector[T Number] interface {
	~[2]T | ~[4]T | ~[8]T | ~[16]T
}

// Load returns the elements of x from i on, as in Load[[4]float32](x, i). A GPU reads them in
// loads of up to 16 bytes if their address is a multiple of that size, and singly if not.
func Load[V Vector[T], T Number](x []T, i int) V {
	var v V
	return *(*V)(window(x, i, len(v)))
}

// Store writes v to the elements of x from i on, in the way that [Load] reads them.
func Store[V Vector[T], T Number](x []T, i int, v V) {
	*(*V)(window(x, i, len(v))) = v
}

// window returns the address of x[i], having checked it and x[i+n-1].
func window[T any](x []T, i, n int) unsafe.Pointer {
	first := &x[i]
	_ = &x[i+n-1]
	return unsafe.Pointer(first)
}
