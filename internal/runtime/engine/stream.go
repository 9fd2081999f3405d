package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/completion"
	"github.com/suri/suri/internal/runtime/driver"
)

// StreamHandle seals the public interface: only a [Stream] satisfies it.
type StreamHandle interface{ stream() *Stream }

// StreamOf returns the stream behind a handle.
func StreamOf(h StreamHandle) *Stream { return h.stream() }

// A holder is who has a stream's turn.
type holder uint8

const (
	nobody holder = iota
	caller        // a goroutine that enqueues
	pump
)

// A Stream implements stream.Stream, which documents its methods.
type Stream struct {
	config    StreamConfig
	id        int64 // unique in the process
	device    *Device
	queue     driver.Queue
	async     driver.AsyncQueue // queue, if it is one
	borrowed  bool              // another library also gives work to the queue, which is thus never known to be idle
	recording *program          // in place of a queue, while a graph is built
	spare     spareBlocks
	workspace workspace
	deferred  atomic.Int64               // requests for memory that the stream has yet to reach
	proven    atomic.Int64               // the bytes that the device held when the first of those found no room
	reply     atomic.Pointer[chan error] // empty, for the next Sync

	ctx     context.Context // ends when err is set
	cancel  context.CancelCauseFunc
	stopped atomic.Bool // work that has not started is to be skipped

	goroutines sync.WaitGroup // the pump and the reaper
	host       atomic.Uint64  // the goroutine that calls host functions

	// These belong to whoever has the turn.
	open    *batch     // nil if no work is open
	settled bool       // the device has nothing left to do
	history sync.Mutex // see isolate

	mu           sync.Mutex
	pumpNeeded   sync.Cond // it has the turn, a fence has retired, or the stream has ended
	reaperNeeded sync.Cond // there is a fence, or the stream has ended
	turn         holder    // never nobody while operations are waiting
	ended        bool      // the last event has completed
	waiting      opList
	asking       int // those of waiting that do not count against the depth
	fences       opList
	flying       int           // the fences and what they cover
	room         chan struct{} // made by Throttle; closed when few operations wait
	err          error

	// A stream that is sure to fail, or is closing, takes no more work.
	refusal error
	last    *completion.Event // completes with err or else refusal
	dropped bool              // work was turned away

	closing closing
}

func (s *Stream) stream() *Stream { return s }

// Device returns the stream's device.
func (s *Stream) Device() *Device { return s.device }

// enqueue takes over op. It returns nil, or the stream's last event if the
// stream takes no more work.
func (s *Stream) enqueue(op *Op) (last *completion.Event) {
	if op.err != nil {
		s.Fail(op.err)
		op.release()
		return nil
	}
	s.mu.Lock()
	if !op.asks && s.waiting.len-s.asking >= s.config.Depth {
		s.mu.Unlock()
		s.Fail(fmt.Errorf("%s: %w: %d operations are waiting; call Throttle between batches, or raise stream.WithDepth",
			s.config.Name, ErrQueueFull, s.config.Depth))
		s.mu.Lock()
	}
	if last = s.last; last != nil {
		s.dropped = s.dropped || op.kind != opFence && op.kind != opFlush
		s.mu.Unlock()
		op.release()
		return last
	}
	s.admit(op)
	return nil
}

// admit runs or queues op. It is called with s.mu held, and releases it.
func (s *Stream) admit(op *Op) {
	switch {
	case s.recording != nil:
		s.recording.add(op)
		s.mu.Unlock()
	case s.turn == nobody && s.immediate(op):
		s.turn = caller
		s.mu.Unlock()
		s.execute(op)
		s.passTurn()
	default:
		if op.asks {
			s.asking++
		}
		s.waiting.push(op)
		s.callPump()
		s.mu.Unlock()
	}
}

// refuse makes the stream fail with err after the work it has, unless it is
// already bound to fail, and returns the event at its end.
func (s *Stream) refuse(err error) *completion.Event {
	s.mu.Lock()
	if last := s.last; last != nil {
		s.mu.Unlock()
		return last
	}
	op, last := s.newOp(opFence), completion.New(s)
	op.event, op.err = last, err
	s.last, s.refusal = last, err
	s.admit(op)
	return last
}

// Fail implements stream.Stream.
func (s *Stream) Fail(err error) {
	if err != nil {
		s.refuse(err)
	}
}

// Err implements stream.Stream.
func (s *Stream) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.err, s.refusal)
}

// HostFunc implements stream.Stream.
func (s *Stream) HostFunc(f func(context.Context) error) {
	op := s.newOp(opHost)
	if op.host = f; f == nil {
		op.err = fmt.Errorf("HostFunc: %w: the function is nil", ErrArgument)
	}
	s.enqueue(op)
}

// Wait implements stream.Stream.
func (s *Stream) Wait(e event.Event) {
	if e == nil {
		s.Fail(fmt.Errorf("Wait: %w: the event is nil", ErrArgument))
		return
	}
	op := s.newOp(opWait)
	op.event = completion.Of(e)
	s.enqueue(op)
}
