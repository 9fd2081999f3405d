package engine

import (
	"errors"
	"fmt"
)

// Packages stream and acc export and document these.
var (
	ErrClosed    = errors.New("closed")
	ErrQueueFull = errors.New("stream queue is full")
	ErrAbandoned = errors.New("stream was shut down with work outstanding")
	ErrPanic     = errors.New("host function panicked")
	ErrFreed     = errors.New("buffer was freed")
	ErrForeign   = errors.New("memory belongs to another accelerator")
	ErrArgument  = errors.New("bad argument")
)

var errGoexit = fmt.Errorf("%w: it called runtime.Goexit", ErrPanic)
