package acc

import (
	"fmt"

	"github.com/suri/suri/internal/runtime/kernel"
)

// A Fault is the error with which a kernel fails its stream. Find it with errors.As on a *Fault.
type Fault struct { //nolint:errname // a fault, as hardware has them
	Kernel string // such as "blas.Dot"
	File   string // the Go file, without its folder
	Line   int

	Err     error  // the cause: one of the errors below, or what was given to device.Fail
	Message string // the cause in words, with its values

	Index, Length int    // if Err is [ErrOutOfRange]
	Values        [2]int // as given to device.Fail
}

// Error returns the kernel, the place and the message.
func (f *Fault) Error() string {
	return fmt.Sprintf("kernel %s: %s:%d: %s", f.Kernel, f.File, f.Line, f.Message)
}

// Unwrap returns f.Err.
func (f *Fault) Unwrap() error { return f.Err }

// The causes of a [Fault].
var (
	// ErrOutOfRange is a bad index or slice bound.
	ErrOutOfRange = kernel.ErrOutOfRange
	// ErrDivideByZero is an integer division or remainder by zero.
	ErrDivideByZero = kernel.ErrDivideByZero
	// ErrNegativeShift is a shift by a negative count.
	ErrNegativeShift = kernel.ErrNegativeShift
	// ErrNilPointer is the use of a nil pointer.
	ErrNilPointer = kernel.ErrNilPointer
	// ErrKernelPanic is a call of panic.
	ErrKernelPanic = kernel.ErrPanic
	// ErrDivergent is a barrier or collective that only some of its threads reached.
	// Only the SIMT executor reports it.
	ErrDivergent = kernel.ErrDivergent
)

// ErrStale fails the launch of a kernel whose source has changed since surigen last ran.
var ErrStale = kernel.ErrStale
