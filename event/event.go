package event

import (
	"context"
	"errors"
	"time"

	"github.com/suri/suri/internal/runtime/completion"
)

var (
	// ErrSelfWait is returned to a host function that waits, with the context
	// it was given, for its own stream or a later event of that stream, and to
	// one that closes its own stream or accelerator.
	ErrSelfWait = completion.ErrSelfWait

	// ErrNotTimed is returned by [Elapsed] for an event without a time.
	ErrNotTimed = errors.New("event: Elapsed needs events from Stream.RecordTimed")

	// ErrPending is returned by [Elapsed] for an event that has not completed.
	ErrPending = errors.New("event: Elapsed needs completed events; wait for the later one first")
)

// An Event completes once, with or without an error. It is safe for concurrent
// use. Only this module implements the interface.
type Event interface {
	// Done returns a channel that is closed when the event completes.
	Done() <-chan struct{}

	// Err returns the error that the event completed with. It is nil while the
	// event is pending.
	Err() error

	// Wait parks until the event completes and returns its error. If ctx ends
	// first, Wait returns the context's error and the work goes on.
	Wait(ctx context.Context) error

	completion.Handle
}

// New returns an event and the function that completes it. Calls after the
// first have no effect.
func New() (e Event, complete func(error)) {
	gate := completion.New(nil)
	return gate, func(err error) { gate.Complete(err, time.Time{}) }
}

// AfterFunc calls f once, on its own goroutine, with the error that e completes
// with. It holds no stream. Calling stop prevents the call, and reports whether
// it did.
func AfterFunc(e Event, f func(error)) (stop func() bool) {
	return completion.Of(e).Watch(func() { go f(e.Err()) })
}

// Elapsed returns the device time between two completed events that come from
// RecordTimed. If either failed, it returns that error.
func Elapsed(start, end Event) (time.Duration, error) {
	from, to := completion.Of(start), completion.Of(end)
	for _, e := range []*completion.Event{from, to} {
		switch {
		case e.Err() != nil:
			return 0, e.Err()
		case !e.Timed:
			return 0, ErrNotTimed
		case !e.Completed():
			return 0, ErrPending
		}
	}
	return to.Time().Sub(from.Time()), nil
}
