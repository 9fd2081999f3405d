package device

import (
	"fmt"
	"unsafe"
)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is any integer or floating-point type.
type Number interface{ Integer | Float }

// BitCast returns the To that has the bits of x. The two types must be of one size.
func BitCast[To, From Number](x From) To {
	var to To
	if unsafe.Sizeof(to) != unsafe.Sizeof(x) {
		panic(fmt.Sprintf("BitCast from %T to %T, which differ in size", x, to))
	}
	return *(*To)(unsafe.Pointer(&x))
}

// pack and unpack carry any number in one word.
func pack[T Number](x T) (word uint64) {
	*(*T)(unsafe.Pointer(&word)) = x
	return word
}

func unpack[T Number](word uint64) T { return *(*T)(unsafe.Pointer(&word)) }
