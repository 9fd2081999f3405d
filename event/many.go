package event

import (
	"context"
	"errors"

	"github.com/suri/suri/internal/runtime/completion"
)

// All parks until every event has completed, and returns the error of the first
// in the list that failed. If ctx ends first, it returns the context's error.
func All(ctx context.Context, events ...Event) error {
	var first error
	for _, e := range events {
		err := e.Wait(ctx)
		if !completion.Of(e).Completed() {
			return err
		}
		if first == nil {
			first = e.Err()
		}
	}
	return first
}

// Any parks until one of the events has completed, and returns its index and
// its error. If ctx ends first, it returns -1 and the context's error.
func Any(ctx context.Context, events ...Event) (int, error) {
	if len(events) == 0 {
		return -1, errors.New("event: Any needs at least one event")
	}
	first := make(chan int, 1)
	stuck := true
	for i, handle := range events {
		e := completion.Of(handle)
		if e.Completed() {
			return i, e.Err()
		}
		stuck = stuck && completion.Holds(ctx, e.Origin)
		stop := e.Watch(func() {
			select {
			case first <- i:
			default:
			}
		})
		defer stop()
	}
	if stuck {
		return -1, ErrSelfWait
	}
	select {
	case i := <-first:
		return i, events[i].Err()
	case <-ctx.Done():
		return -1, ctx.Err()
	}
}
