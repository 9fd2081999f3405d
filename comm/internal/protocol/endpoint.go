package protocol

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/suri/suri/comm/internal/transport"
)

// An endpoint is one rank's link, which its communicators share. It has no goroutine
// that listens: whichever call is waiting takes the notes for all.
type endpoint struct {
	transport.Info
	flusher sync.WaitGroup
	ending  sync.Once
	result  error // of the ending

	mu       sync.Mutex // guards the link, the rest, and most of each Comm
	link     transport.Link
	broken   error // notes no longer get through
	inbox    transport.Transfer
	incoming [maxNote]byte
	outbox   []transport.Transfer
	flushing bool

	comms     map[int]*Comm // those that are open, or that another rank has made first
	made      int           // the number of this rank's latest
	farewells map[int]*note
	troubled  bool  // some rank has failed
	cause     error // why a new communicator is of no use
	ended     bool  // the farewells have been posted
}

func newEndpoint(link transport.Link) *endpoint {
	e := &endpoint{Info: link.Info(), link: link, comms: make(map[int]*Comm), farewells: make(map[int]*note)}
	e.listen()
	return e
}

// Unless it says otherwise, a method of endpoint is called with e.mu held.

func (e *endpoint) listen() {
	e.inbox = e.link.Receive(transport.Anyone, noteTag, AddressOf(e.incoming[:]), maxNote)
}

func (e *endpoint) post(to int, n note) transport.Transfer {
	n.from = e.Rank
	b := n.encode()
	t := e.link.Send(to, noteTag, AddressOf(b), len(b))
	e.outbox = append(e.outbox, t)
	return t
}

// settled reports whether the transfer of a note is over.
func (e *endpoint) settled(t transport.Transfer) bool {
	done, err := t.Done()
	e.broken = cmp.Or(e.broken, err)
	return done
}

// poll delivers the notes that have arrived, and forgets those that have left.
func (e *endpoint) poll() {
	e.outbox = slices.DeleteFunc(e.outbox, e.settled)
	for e.settled(e.inbox) && e.broken == nil {
		e.deliver(decode(e.incoming[:]))
		e.listen()
	}
}

func (e *endpoint) deliver(n *note) {
	e.troubled = e.troubled || n.troubled()
	if n.kind == farewell {
		e.farewells[n.from] = n
		for _, c := range e.comms {
			c.deliver(n)
		}
	} else if n.comm > e.made || e.comms[n.comm] != nil {
		e.comm(n.comm).deliver(n)
	}
}

// flush sees the outbox off although no call may be waiting. Most notes leave at once.
func (e *endpoint) flush() {
	if e.poll(); len(e.outbox) == 0 || e.flushing {
		return
	}
	e.flushing = true
	e.flusher.Go(func() {
		_ = e.await(patiently, func() bool { // the next call finds e.broken
			e.flushing = len(e.outbox) > 0
			return !e.flushing
		})
	})
}

// A wait says how to wait.
type wait struct {
	moving bool               // data is under way, and asking is what moves it
	wake   [2]<-chan struct{} // what else can change the answer
}

var patiently wait

// await takes e.mu, and returns once ready, which it calls with the lock held, says so.
func (e *endpoint) await(w wait, ready func() bool) error {
	var since time.Time
	for {
		e.mu.Lock()
		changed := e.link.Changed()
		e.poll()
		done, broken := ready(), e.broken
		e.mu.Unlock()

		switch {
		case done || broken != nil:
			return broken
		case changed != nil:
			select {
			case <-changed:
			case <-w.wake[0]:
			case <-w.wake[1]:
			}
		case since.IsZero():
			since = time.Now()
		default:
			pause(time.Since(since), w.moving)
		}
	}
}
