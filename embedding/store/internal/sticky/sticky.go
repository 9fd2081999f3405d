package sticky

import "context"

// Error is an error that is set once. Make one with [New].
type Error struct {
	state context.Context
	set   context.CancelCauseFunc
}

// New returns an Error that is not set.
func New() Error {
	state, set := context.WithCancelCause(context.Background())
	return Error{state, set}
}

// Set records err unless it is nil or an error is set already. It returns nil
// for nil, and otherwise the first error, which is the cause of later ones.
func (e Error) Set(err error) error {
	if err == nil {
		return nil
	}
	e.set(err)
	return e.Err()
}

// Err returns the error that was set, or nil.
func (e Error) Err() error { return context.Cause(e.state) }

// Done returns a channel that is closed when the error is set.
func (e Error) Done() <-chan struct{} { return e.state.Done() }

// AfterFunc runs f on its own goroutine once the error is set, unless stop is
// called first.
func (e Error) AfterFunc(f func()) (stop func() bool) { return context.AfterFunc(e.state, f) }

// Context returns a context that is cancelled when the error is set.
func (e Error) Context() context.Context { return e.state }
