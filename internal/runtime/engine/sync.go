package engine

import (
	"cmp"
	"context"

	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/completion"
)

// throttleAt is the most waiting operations that Throttle lets pass.
const throttleAt = 1024

// Record implements stream.Stream.
func (s *Stream) Record() event.Event { return s.record(s.newOp(opFence), false) }

// RecordTimed implements stream.Stream.
func (s *Stream) RecordTimed() event.Event { return s.record(s.newOp(opFence), true) }

func (s *Stream) record(op *Op, timed bool) *completion.Event {
	e := completion.New(s)
	op.event, e.Timed = e, timed
	return cmp.Or(s.enqueue(op), e)
}

// Sync implements stream.Stream.
func (s *Stream) Sync(ctx context.Context) error { return s.ask(ctx, opFence) }

// Flush implements stream.Stream.
func (s *Stream) Flush(ctx context.Context) error {
	if s.async != nil {
		if err := s.ask(ctx, opFlush); err != nil || !s.stopped.Load() {
			return err
		}
		// Work may have been skipped, and the cause is known only once it retires.
	}
	return s.Sync(ctx)
}

// ask enqueues an operation that replies, and returns the reply. It does without an event, so as to
// allocate nothing.
func (s *Stream) ask(ctx context.Context, kind opKind) error {
	if completion.Holds(ctx, s) {
		return completion.ErrSelfWait
	}
	reply := s.reply.Swap(nil)
	if reply == nil {
		reply = new(make(chan error, 1))
	}
	op := s.newOp(kind)
	op.reply, op.asks = *reply, true
	if last := s.enqueue(op); last != nil {
		return last.Wait(ctx)
	}

	var err error
	if ctx.Done() == nil || len(*reply) > 0 {
		err = <-*reply
	} else {
		select {
		case err = <-*reply:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.reply.Store(reply)
	return err
}

// Throttle implements stream.Stream.
func (s *Stream) Throttle(ctx context.Context) error {
	s.mu.Lock()
	if s.waiting.len < s.throttleLimit() {
		s.mu.Unlock()
		return s.Err()
	}
	if s.room == nil {
		s.room = make(chan struct{})
	}
	room := s.room
	s.mu.Unlock()

	if completion.Holds(ctx, s) {
		return completion.ErrSelfWait
	}
	select {
	case <-room:
		return s.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Stream) throttleLimit() int { return max(1, min(throttleAt, s.config.Depth/2)) }
