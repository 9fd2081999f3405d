package abi

import (
	"unsafe"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/kernel"
)

// Version1 is referred to by code that was generated for version 1 of this interface, so that it
// does not build against a library that lacks it.
const Version1 = true

// The descriptions of compiled kernels.
type (
	// Package holds what the kernels of one Go package have in common.
	Package = kernel.Package
	// Decl names a declaration from which a kernel was compiled.
	Decl = kernel.Decl
	// Kernel is one compiled kernel.
	Kernel = kernel.Kernel
	// Generic lists the instances of a generic kernel.
	Generic = kernel.Generic
	// TypeArg is a type for which a generic kernel was compiled.
	TypeArg = kernel.TypeArg
	// Site is a place where a kernel can fault.
	Site = kernel.Site
)

// Panic returns the error that stands for a call of panic with a constant.
func Panic(message string) error { return kernel.Panic(message) }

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
