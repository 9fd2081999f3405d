package embedding

import (
	"errors"
	"fmt"

	"github.com/suri/suri/embedding/internal/input"
)

var (
	// ErrInvalid is wrapped by the error of a bad configuration or argument. The call did nothing.
	ErrInvalid = errors.New("invalid argument")
	// ErrOrder is wrapped by the error of a call out of order. The call did nothing.
	ErrOrder = errors.New("call out of order")
	// ErrBounds is wrapped by the error with which a bad id or offset fails a stream under [Fatal].
	ErrBounds = input.ErrBounds
	// ErrClosed is the error of a call after Close.
	ErrClosed = errors.New("embedding: closed")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("embedding: %w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

func outOfOrder(why string) error { return fmt.Errorf("embedding: %w: %s", ErrOrder, why) }
