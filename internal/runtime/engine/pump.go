package engine

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/suri/suri/internal/runtime/completion"
)

// immediate reports whether op can be executed without blocking. The caller
// holds s.mu, and nobody has the turn.
func (s *Stream) immediate(op *Op) bool {
	if s.async == nil {
		return op.kind == opFence
	}
	if s.flying >= maxFlying || op.commits {
		return false
	}
	switch op.kind {
	case opCopy:
		return !op.copy.Waits()
	case opReplay:
		return !op.program.waits
	case opWait:
		return op.event.Completed() || s.sharesDevice(op.event) && op.event.Placed() == nil
	case opHost, opNative:
		return false
	default:
		return true
	}
}

// passTurn gives up the turn, to the pump if operations arrived meanwhile.
func (s *Stream) passTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = nobody
	s.callPump()
}

// callPump gives the turn to the pump if it is free and needed. The caller holds s.mu.
func (s *Stream) callPump() {
	if s.turn == nobody && s.waiting.len > 0 {
		s.turn = pump
		s.pumpNeeded.Signal()
	}
}

// pump executes waiting operations until the stream is closed.
func (s *Stream) pump() {
	s.host.Store(goroutineID())
	var op *Op
	defer func() {
		if op != nil { // a host function ended this goroutine
			s.conclude(op, errGoexit)
			s.goroutines.Go(s.pump)
		}
	}()
	for op = s.nextWaiting(); op != nil; op = s.nextWaiting() {
		s.execute(op)
		op = nil // nextWaiting may park for long
	}
}

// nextWaiting parks until the pump has the turn and an operation to execute.
// It returns nil when the stream has ended.
func (s *Stream) nextWaiting() *Op {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case s.turn != pump && s.ended:
			return nil
		case s.turn != pump || s.waiting.len > 0 && s.flying >= maxFlying:
			s.pumpNeeded.Wait()
		case s.waiting.len > 0:
			if s.room != nil && s.waiting.len-1 <= s.throttleLimit()/2 {
				close(s.room)
				s.room = nil
			}
			op := s.waiting.pop()
			if op.asks {
				s.asking--
			}
			return op
		case s.open != nil:
			s.mu.Unlock()
			s.flush()
			s.mu.Lock()
		default:
			s.turn = nobody
		}
	}
}

// execute takes over op. Like all that it calls, it needs the turn.
func (s *Stream) execute(op *Op) {
	if op.kind == opFence {
		s.fence(op)
		return
	}
	if op.kind == opFlush {
		s.flush()
		op.reply <- nil
		op.release()
		return
	}
	if op.kind == opHost || op.commits && slices.ContainsFunc(op.blocks, (*block).uncommitted) {
		s.drain()
	}
	if s.stopped.Load() {
		op.release()
		return
	}
	if op.commits {
		if err := op.commit(); err != nil {
			s.conclude(op, err)
			return
		}
	}
	op.span = s.beginSpan(op)
	if s.isolated() {
		s.conclude(op, s.isolate(func() error { return s.perform(op) }))
	} else {
		s.conclude(op, s.perform(op))
	}
}

func (s *Stream) perform(op *Op) error {
	switch op.kind {
	case opHost:
		return s.callHost(op)
	case opWait:
		return s.await(op)
	case opReplay:
		s.settled = false
		if err := op.program.replay(s); err != nil {
			return fmt.Errorf("graph: %w", err)
		}
		return nil
	default:
		err := op.submit(s.queue)
		s.settled = err == nil && op.kind == opCopy && op.copy.Settles()
		return err
	}
}

// conclude files op, which was performed with the given result, for retirement.
func (s *Stream) conclude(op *Op, err error) {
	op.span.end(s)
	op.err = err
	if s.async == nil {
		s.retire(op)
		return
	}
	if s.open == nil {
		s.open = newBatch()
	}
	foreign := op.foreign // that device cannot flush this stream when it wants its block back
	s.open.add(op)
	if err != nil {
		s.stopped.Store(true)
	}
	if err != nil || foreign || s.settled || s.open.count >= fenceEvery {
		s.flush()
	}
}

func (s *Stream) callHost(op *Op) error {
	if s.isolated() {
		s.host.Store(goroutineID())
	}
	ctx := &completion.Holder{Context: s.ctx, Stream: s}
	defer ctx.Returned.Store(true)
	return protect(func() error { return op.host(ctx) })
}

// protect calls f, and turns a panic into an error.
func protect(f func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("%w: %w\n\n%s", ErrPanic, value, debug.Stack())
		default:
			err = fmt.Errorf("%w: %v\n\n%s", ErrPanic, value, debug.Stack())
		}
	}()
	return f()
}

// await holds later work until op's event completes: on the device if the
// event is, or comes to be, placed there, and otherwise by blocking.
func (s *Stream) await(op *Op) error {
	e := op.event
	if e.Completed() {
		return e.Err()
	}
	// A fault in earlier work should end the wait, and takes precedence over
	// the event's error.
	if s.open != nil && (s.open.held < s.open.count || !s.sharesDevice(e)) {
		s.flush()
	}
	var placed <-chan struct{}
	if s.sharesDevice(e) {
		if placed = e.Placed(); placed == nil {
			return s.hold(op)
		}
		s.flush()
	}
	select {
	case <-placed:
		return s.hold(op)
	case <-e.Done():
		return e.Err()
	case <-s.ctx.Done():
		return nil
	}
}

func (s *Stream) hold(op *Op) error {
	op.held, s.settled = true, false
	return op.event.Hold(s.async)
}

// sharesDevice reports whether s's device could wait for e by itself.
func (s *Stream) sharesDevice(e *completion.Event) bool {
	origin, ok := e.Origin.(*Stream)
	return ok && s.async != nil && origin.device == s.device
}
