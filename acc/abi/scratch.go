package abi

import (
	"unsafe"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/kernel"
)

// Kernel.Scratch is written with the functions in this file.

// Region returns the bytes that n elements of the given size take in a block's scratch memory.
// A length that the kernel itself will refuse takes none, and a huge one takes more than a block
// may have.
func Region(n int64, size int) int {
	const align = 64
	if n <= 0 || size == 0 {
		return 0
	}
	if n > int64(kernel.MaxScratch/size) {
		return kernel.MaxScratch + align
	}
	return (int(n)*size + align - 1) &^ (align - 1)
}

// Arg returns the argument at an offset in the block.
func Arg[T device.Integer](args unsafe.Pointer, offset int) T { return *(*T)(unsafe.Add(args, offset)) }

// Quo is a / b, or 0 where the kernel itself will fault.
func Quo[T device.Integer](a, b T) T {
	if b == 0 {
		return 0
	}
	return a / b
}

// Rem is a % b, or a where the kernel itself will fault.
func Rem[T device.Integer](a, b T) T { return a - Quo(a, b)*b }

// Min is the built-in min, which the kernel's package may have given another meaning.
func Min[T device.Integer](a, b T) T { return min(a, b) }

// Max is the built-in max.
func Max[T device.Integer](a, b T) T { return max(a, b) }
