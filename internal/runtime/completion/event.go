package completion

import (
	"context"
	"sync"
	"time"
)

// Handle seals the public interface: only an [Event] satisfies it.
type Handle interface{ event() *Event }

// Of returns the event behind a handle.
func Of(h Handle) *Event { return h.event() }

// An Event completes once, with or without an error.
type Event struct {
	// Origin identifies the stream that recorded the event, if one did.
	Origin any
	// Timed says that the event was recorded to measure time.
	Timed bool

	done chan struct{}
	err  error     // set before done is closed
	at   time.Time // likewise

	mu        sync.Mutex
	completed bool
	watchers  map[*func()]struct{}
	ahead     ahead
}

// New returns a pending event.
func New(origin any) *Event { return &Event{Origin: origin, done: make(chan struct{})} }

func (e *Event) event() *Event { return e }

// Complete completes the event. Only the first call has any effect.
func (e *Event) Complete(err error, at time.Time) {
	e.mu.Lock()
	if e.completed {
		e.mu.Unlock()
		return
	}
	e.completed, e.err, e.at = true, err, at
	watchers := e.watchers
	e.watchers, e.ahead = nil, ahead{}
	close(e.done)
	e.mu.Unlock()

	for f := range watchers {
		(*f)()
	}
}

// Done returns a channel that is closed on completion.
func (e *Event) Done() <-chan struct{} { return e.done }

// Completed reports whether the event has completed.
func (e *Event) Completed() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// Err returns the event's error, or nil while it is pending.
func (e *Event) Err() error {
	if !e.Completed() {
		return nil
	}
	return e.err
}

// Time returns the time given to Complete, which must have been called.
func (e *Event) Time() time.Time { return e.at }

// Wait parks until the event completes or ctx ends. Completion wins a tie.
func (e *Event) Wait(ctx context.Context) error {
	if e.Completed() {
		return e.err
	}
	if Holds(ctx, e.Origin) {
		return ErrSelfWait
	}
	if ctx.Done() == nil {
		<-e.done
		return e.err
	}
	select {
	case <-e.done:
		return e.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Watch calls f, which must not block, on completion. The result removes f
// and reports whether it did so in time.
func (e *Event) Watch(f func()) (stop func() bool) {
	e.mu.Lock()
	if e.completed {
		e.mu.Unlock()
		f()
		return func() bool { return false }
	}
	if e.watchers == nil {
		e.watchers = make(map[*func()]struct{})
	}
	e.watchers[&f] = struct{}{}
	e.mu.Unlock()

	return func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		_, waiting := e.watchers[&f]
		delete(e.watchers, &f)
		return waiting
	}
}
