package segmented

import (
	"errors"
	"fmt"
)

// ErrOffsets is the cause of an acc.Fault for offsets that do not cut the items into segments.
var ErrOffsets = errors.New("bad offsets")

var (
	errFirstOffset error = &offsetError{"offsets[%d] is %d, want 0"}
	errDecreasing  error = &offsetError{"offsets[%d] is %d, which is less than the one before"}
	errPastTheEnd  error = &offsetError{"offsets[%d] is %d, which is more than there are items"}
	errLastOffset  error = &offsetError{"the last offset is %d, but there are %d items"}
)

// An offsetError is a kind of ErrOffsets that a kernel raises, with two values.
type offsetError struct{ format string }

func (*offsetError) Error() string { return ErrOffsets.Error() }

func (*offsetError) Unwrap() error { return ErrOffsets }

// Describe gives the message of the fault.
func (e *offsetError) Describe(a, b int) string { return fmt.Sprintf(e.format, a, b) }
