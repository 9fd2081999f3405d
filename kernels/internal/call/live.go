package call

import (
	"fmt"

	"github.com/suri/suri/acc/device"
)

// ErrCount is exported by package kernels.
var ErrCount = DataError("count out of range", "the count on the device is %d, want 0 to %d")

// LiveItems returns how many of n items a kernel is to process, given the count of kernels.First or none.
func LiveItems(t *device.Thread, count []int32, n int) int {
	if len(count) == 0 {
		return n
	}
	live := int(count[0])
	if live < 0 || live > n {
		device.Fail(t, ErrCount, live, n)
	}
	return live
}

// DataError returns a new error for a kernel to raise, with two values.
func DataError(name, format string) error { return &dataError{name, format} }

type dataError struct{ name, format string }

func (e *dataError) Error() string { return e.name }

// Describe gives the message of the fault.
func (e *dataError) Describe(a, b int) string { return fmt.Sprintf(e.format, a, b) }
