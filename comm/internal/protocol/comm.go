package protocol

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

var errClosed = fmt.Errorf("the communicator is %w", stream.ErrClosed)

// A Comm underlies comm.Comm, which documents it.
type Comm struct {
	e      *endpoint
	id     int
	owner  bool          // closing it ends the endpoint
	halted chan struct{} // closed when err is set
	turn   sync.Mutex    // held by the call that is running

	queue struct {
		sync.Mutex
		closed bool
		stream stream.Stream // of the latest call
		last   event.Event   // its end
		staged bool          // all device memory goes through stages
		stages map[*engine.Device]engine.Region
	}

	// These are guarded by e.mu.
	err         error // why this rank makes no more calls
	announced   bool  // the others have been told
	running     bool
	collectives int         // completed
	meetings    map[int]int // completed, by peer
	rounds      mail
	greetings   mail
	stops       map[int]*note
	horizon     *note // the stop with the fewest collectives
}

// mail holds notes by sender, oldest first.
type mail map[int][]*note

func (m mail) take(from int) *note {
	notes := m[from]
	if len(notes) == 0 {
		return nil
	}
	if m[from] = notes[1:]; len(notes) == 1 {
		delete(m, from)
	}
	return notes[0]
}

// comm returns the communicator of a number, which it makes if need be.
func (e *endpoint) comm(id int) *Comm {
	c := e.comms[id]
	if c == nil {
		c = &Comm{e: e, id: id, halted: make(chan struct{}),
			meetings: make(map[int]int), rounds: mail{}, greetings: mail{}, stops: make(map[int]*note)}
		c.queue.staged = os.Getenv("SURI_COMM") == "staged"
		c.queue.stages = make(map[*engine.Device]engine.Region)
		for _, n := range e.farewells {
			c.deliver(n)
		}
		e.comms[id] = c
	}
	return c
}

// next takes e.mu, and returns this rank's next communicator.
func (e *endpoint) next() *Comm {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.made++
	c := e.comm(e.made)
	if e.cause != nil {
		c.halt(e.cause)
	}
	return c
}

func (c *Comm) deliver(n *note) {
	switch {
	case n.kind == round:
		c.rounds[n.from] = append(c.rounds[n.from], n)
	case n.kind == greeting:
		c.greetings[n.from] = append(c.greetings[n.from], n)
	case c.stops[n.from] == nil:
		c.stops[n.from] = n
		if c.horizon == nil || n.collectives < c.horizon.collectives {
			c.horizon = n
		}
	}
}

// Info describes this rank.
func (c *Comm) Info() transport.Info { return c.e.Info }

// Dup implements comm.Comm.
func (c *Comm) Dup() *Comm { return c.e.next() }

// Stage does for c what SURI_COMM=staged does.
func (c *Comm) Stage() {
	c.queue.Lock()
	defer c.queue.Unlock()
	c.queue.staged = true
}

// Fail implements comm.Comm.
func (c *Comm) Fail(err error) {
	if err != nil {
		c.e.mu.Lock()
		defer c.e.mu.Unlock()
		c.halt(err)
	}
}

// halt ends this rank's calls. One that is running notices, and tells the others itself.
// The caller holds e.mu.
func (c *Comm) halt(err error) {
	if c.err == nil {
		c.err = err
		close(c.halted)
	}
	if !c.running {
		c.announce()
	}
}

// announce sends every rank a stop, once. The caller holds e.mu, and no receive is pending.
func (c *Comm) announce() {
	if c.announced || c.e.ended {
		return
	}
	c.announced = true
	n := blame(stop, c.e.Rank, c.failure())
	n.comm, n.collectives = c.id, c.collectives
	for to := range c.e.Size {
		n.meetings = c.meetings[to]
		c.e.post(to, n)
	}
	c.e.flush()
}

// failure returns c.err, unless it says only that c is closed. The caller holds e.mu.
func (c *Comm) failure() error {
	if c.err == errClosed { //nolint:errorlint // wrapped, it is a call on another communicator that failed
		return nil
	}
	return c.err
}

// Close implements comm.Comm.
func (c *Comm) Close() error {
	err := c.close()
	if c.owner {
		return cmp.Or(err, c.e.end(nil))
	}
	return err
}

// close waits for c's calls, unless it has failed, and stops it.
func (c *Comm) close() error {
	q := &c.queue
	q.Lock()
	q.closed = true
	last := q.last
	for _, stage := range q.stages {
		stage.Free()
	}
	q.Unlock()

	if last != nil {
		select {
		case <-last.Done():
			c.Fail(last.Wait(context.Background()))
		case <-c.halted:
		}
	}
	c.turn.Lock()
	defer c.turn.Unlock()
	c.e.mu.Lock()
	defer c.e.mu.Unlock()
	c.halt(errClosed)
	delete(c.e.comms, c.id)
	return c.failure()
}
