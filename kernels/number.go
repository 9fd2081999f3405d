package kernels

import (
	"math"
	"unsafe"
)

// Number is any type that can be added up or sorted.
type Number interface {
	int32 | uint32 | int64 | uint64 | float32 | float64
}

// Integer is any type of ids, lengths or indices.
type Integer interface{ int32 | int64 }

// A word carries the bits of any type of its size. Kernels that do not care what the bits mean are
// compiled for words alone.
type word interface{ uint32 | uint64 }

func sizeOf[T any]() int {
	var x T
	return int(unsafe.Sizeof(x))
}

func isFloat[T Number | uint8]() bool {
	one := T(1)
	return one/2 != 0
}

func isSigned[T Number]() bool {
	one := T(1)
	return -one < 0
}

// extremes returns the least and the greatest T.
func extremes[T Number]() (least, greatest T) {
	if isFloat[T]() {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	ones := uint64(math.MaxUint64) >> (64 - 8*sizeOf[T]())
	if isSigned[T]() {
		return -T(ones>>1) - 1, T(ones >> 1)
	}
	return 0, T(ones)
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
