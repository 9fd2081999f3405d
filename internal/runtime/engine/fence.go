package engine

import (
	"cmp"
	"time"
)

const (
	// fenceEvery bounds the operations whose operands one fence keeps alive.
	fenceEvery = 256

	// maxFlying, with the open work, is under the size of a GPU's own queue, where
	// a launch would block, spinning, in the goroutine that enqueues it.
	maxFlying = 512
)

// fence takes over op, and retires it, with the open work, once the device has
// got that far. It needs the turn.
func (s *Stream) fence(op *Op) {
	op.span = s.beginSpan(op)
	if op.err != nil {
		s.stopped.Store(true)
	}
	if s.async == nil {
		s.retire(op)
		return
	}
	s.mu.Lock()
	ahead := s.fences.len > 0
	s.mu.Unlock()

	op.covers, s.open = s.open, nil
	s.settled = !s.borrowed && (s.settled || !ahead && op.covers == nil)
	if timed := op.timed(); timed || !s.settled {
		mark, err := s.async.Mark(timed)
		op.mark, op.err = mark, cmp.Or(op.err, err)
		if mark != nil && op.event != nil {
			op.event.Place(mark)
		}
	}
	if !ahead && op.mark == nil {
		s.retire(op)
		return
	}

	s.mu.Lock()
	s.fences.push(op)
	s.flying += 1 + op.covers.len()
	s.reaperNeeded.Signal()
	s.mu.Unlock()
}

func (op *Op) timed() bool {
	return op.kind == opFence && op.event != nil && (op.event.Timed || op.span != nil)
}

// flush puts a fence behind any open work. It needs the turn.
func (s *Stream) flush() {
	if s.open != nil {
		s.fence(s.newOp(opFence))
	}
}

// tryFlush flushes s if nobody has the turn. The pump flushes before it parks.
func (s *Stream) tryFlush() {
	s.mu.Lock()
	take := s.turn == nobody && !s.ended && s.open != nil
	if take {
		s.turn = caller
	}
	s.mu.Unlock()
	if take {
		s.flush()
		s.passTurn()
	}
}

// drain parks the pump until all earlier work has retired.
func (s *Stream) drain() {
	if s.async == nil {
		return
	}
	if s.open != nil || s.borrowed {
		s.fence(s.newOp(opFence))
	}
	s.mu.Lock()
	for s.fences.len > 0 {
		s.pumpNeeded.Wait()
	}
	s.mu.Unlock()
	s.settled = true
}

// reap retires fences until the stream has ended. A fence stays listed until it
// has retired, so that no later one overtakes it.
func (s *Stream) reap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.fences.len > 0 || !s.ended {
		op := s.fences.head
		if op == nil {
			s.reaperNeeded.Wait()
			continue
		}
		count := 1 + op.covers.len()
		s.mu.Unlock()
		s.finish(op)
		s.mu.Lock()
		s.fences.pop()
		s.flying -= count
		if s.turn == pump {
			s.pumpNeeded.Signal()
		}
		op.release()
	}
}

func (s *Stream) retire(op *Op) {
	s.finish(op)
	op.release()
}

// finish waits for op's mark, makes the errors up to there the stream's, and
// completes op's event.
func (s *Stream) finish(op *Op) {
	var (
		fault error
		at    time.Time
	)
	if op.mark != nil {
		defer op.mark.Release() // after the event has let go of it
		fault = op.mark.Wait()
	}
	refused := op.covers.retire(s)
	s.fail(cmp.Or(fault, refused, op.err))

	if op.timed() {
		at = timeOf(op.mark)
	}
	op.span.emit(op, at)
	if op.kind == opFence && (op.event != nil || op.reply != nil) {
		s.announce(op, at)
	}
}

func (s *Stream) announce(op *Op, at time.Time) {
	s.mu.Lock()
	err := s.err
	s.mu.Unlock()
	if s.isolated() {
		_ = s.isolate(func() error { op.complete(err, at); return nil })
	} else {
		op.complete(err, at)
	}
}

// fail makes err the stream's error, unless it has one.
func (s *Stream) fail(err error) {
	if err == nil {
		return
	}
	s.mu.Lock()
	s.err = cmp.Or(s.err, err)
	s.mu.Unlock()
	s.stopped.Store(true)
	s.cancel(err)
}
