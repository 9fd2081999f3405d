package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/suri/suri/internal/runtime/completion"
)

// closing is a close that runs once, in the background, for any number of callers.
type closing struct {
	once sync.Once
	done chan struct{}
	err  error // set before done is closed
}

// wait returns the result of the close, or calls abandon if ctx ends first.
func (c *closing) wait(ctx context.Context, abandon func()) error {
	select {
	case <-c.done:
		return c.err
	default:
	}
	select {
	case <-c.done:
		return c.err
	case <-ctx.Done():
		abandon()
		return ctx.Err()
	}
}

// closedError is ErrClosed for one stream.
type closedError struct{ stream *Stream }

func (e closedError) Error() string { return e.stream.config.Name + " is closed" }
func (closedError) Unwrap() error   { return ErrClosed }

// failure returns err, unless it says only that s is closed.
func (s *Stream) failure(err error) error {
	if errors.Is(err, closedError{s}) {
		return nil
	}
	return err
}

// Close implements stream.Stream.
func (s *Stream) Close() error { return s.Shutdown(context.Background()) }

// Shutdown implements stream.Stream.
func (s *Stream) Shutdown(ctx context.Context) error {
	if s.recording != nil {
		return s.refuse(errRecording("Close")).Err()
	}
	if completion.Holds(ctx, s) || calledFrom(s) {
		return completion.ErrSelfWait
	}
	s.beginClose()
	return s.closing.wait(ctx, s.abandon)
}

func (s *Stream) beginClose() {
	s.closing.once.Do(func() {
		last := s.refuse(closedError{s})
		go s.closeAfter(last)
	})
}

func (s *Stream) closeAfter(last *completion.Event) {
	defer close(s.closing.done)
	<-last.Done()
	s.mu.Lock()
	s.ended = true
	s.pumpNeeded.Signal()
	s.reaperNeeded.Signal()
	err := s.failure(s.err)
	if err == nil && s.dropped {
		err = fmt.Errorf("work was enqueued while the stream drained: %w", s.err)
	}
	s.mu.Unlock()

	s.goroutines.Wait()
	s.workspace.free()
	s.spare.close()
	s.device.dropCaptures(s)
	s.closing.err = cmp.Or(err, s.queue.Close())
	s.device.forget(s)
}

// abandon skips the work that has not started.
func (s *Stream) abandon() {
	s.fail(ErrAbandoned)
	s.queue.Interrupt()
}
