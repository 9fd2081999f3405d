package completion

import "github.com/suri/suri/internal/runtime/driver"

// ahead is an event's place on a device. With it, another queue of the device
// can wait for the event without a round trip through the host.
type ahead struct {
	mark   driver.Mark
	placed chan struct{} // made on demand; closed when mark is set
}

// Place records the event's mark, which must stay valid until it completes.
func (e *Event) Place(mark driver.Mark) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ahead.mark = mark
	if e.ahead.placed != nil {
		close(e.ahead.placed)
	}
}

// Placed returns nil if the event has a mark or has completed, and otherwise a
// channel that is closed if it gets a mark.
func (e *Event) Placed() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.completed || e.ahead.mark != nil {
		return nil
	}
	if e.ahead.placed == nil {
		e.ahead.placed = make(chan struct{})
	}
	return e.ahead.placed
}

// Hold makes q wait for the mark of a placed event. It does nothing if the
// event has completed since.
func (e *Event) Hold(q driver.AsyncQueue) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ahead.mark == nil {
		return nil
	}
	return q.After(e.ahead.mark)
}
