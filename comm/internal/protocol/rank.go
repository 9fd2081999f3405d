package protocol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/stream"
)

// Open returns the first communicator on a link. Closing it closes the rest, and the link.
func Open(link transport.Link) *Comm {
	c := newEndpoint(link).next()
	c.owner = true
	return c
}

// Run is the life of one rank: it calls f, closes everything and waits for the other ranks.
// If f fails, failed hears of it before the wait. At the end, done gets the error of f or, if that
// is not the cause, of a rank that is. Both happen even if f ends its goroutine, as t.FailNow does.
func Run(ctx context.Context, link transport.Link, f func(*Comm) error, failed, done func(error)) {
	e := newEndpoint(link)
	c := e.next()
	defer context.AfterFunc(ctx, func() { e.fail(context.Cause(ctx)) })()

	err := errors.New("its goroutine was ended by runtime.Goexit")
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v\n\n%s", stream.ErrPanic, value, debug.Stack())
		}
		if err != nil {
			failed(err)
		}
		done(e.end(err))
	}()
	err = f(c)
}

// open takes e.mu, and returns this rank's open communicators.
func (e *endpoint) open() []*Comm {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(e.comms)), func(c *Comm) bool { return c.id > e.made })
}

// fail takes e.mu, and fails every communicator, even one that is made later.
func (e *endpoint) fail(err error) {
	e.mu.Lock()
	e.cause = cmp.Or(e.cause, err)
	e.mu.Unlock()
	for _, c := range e.open() {
		c.Fail(err)
	}
}

// end takes e.mu, and ends a rank whose own result is err. Each rank listens until it has every
// farewell, so no note is left in the network.
func (e *endpoint) end(err error) error {
	e.ending.Do(func() {
		e.fail(err)
		for _, c := range e.open() {
			_ = c.close() // the streams have reported it
		}
		e.fail(errClosed)

		e.mu.Lock()
		for to := range e.Size {
			e.post(to, blame(farewell, e.Rank, err))
		}
		e.ended = true
		e.mu.Unlock()
		broken := e.await(patiently, func() bool { return len(e.farewells) == e.Size && len(e.outbox) == 0 })
		e.flusher.Wait()
		e.result = cmp.Or(e.verdict(err), broken, e.hangUp())
	})
	return e.result
}

// verdict takes e.mu, and returns the best explanation of how the job ended.
func (e *endpoint) verdict(own error) error {
	if own != nil && !errors.Is(own, ErrPeer) {
		return own
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	var hearsay error
	for rank := range e.Size {
		switch n := e.farewells[rank]; {
		case n == nil || !n.troubled():
		case n.origin == rank:
			return peerError{n}
		case hearsay == nil:
			hearsay = peerError{n}
		}
	}
	return cmp.Or(own, hearsay)
}

// hangUp takes e.mu, and closes the link.
func (e *endpoint) hangUp() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, t := range append(e.outbox, e.inbox) { // only a broken link has notes left to send
		t.Cancel()
	}
	for !e.settled(e.inbox) {
		yield()
	}
	return e.link.Close(e.troubled || e.broken != nil)
}
