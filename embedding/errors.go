package embedding

import (
	"errors"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/finite"
	"github.com/suri/suri/embedding/internal/input"
)

var (
	// ErrArgument is wrapped by the error of a bad configuration or argument. The call did nothing.
	ErrArgument = acc.ErrArgument
	// ErrOrder is wrapped by the error of a call out of order. The call did nothing.
	ErrOrder = errors.New("call out of order")
	// ErrBounds is wrapped by the error with which a bad id or offset fails a stream under [Fatal].
	ErrBounds = input.ErrBounds
	// ErrNonFinite is wrapped by the errors that [NonFinite] describes.
	ErrNonFinite = finite.ErrNonFinite
	// ErrClosed is the error of a call after Close.
	ErrClosed = errors.New("embedding: closed")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("embedding: %w: %s", ErrArgument, fmt.Sprintf(format, args...))
}

// usable says whether a caller's buffer can be used on a. Finding that out from a failed stream
// would be too late, as the failure would spread to the rows' own streams.
func usable[T any](a acc.Accelerator, name string, b acc.Buffer[T]) error {
	if err := b.Check(a); err != nil {
		return fmt.Errorf("embedding: %w: %s: %w", ErrArgument, name, err)
	}
	return nil
}

func outOfOrder(why string) error { return fmt.Errorf("embedding: %w: %s", ErrOrder, why) }
