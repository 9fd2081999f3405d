package stream

import (
	"context"

	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/engine"
)

// A Stream is a queue of launches, copies and host functions. It is safe for
// concurrent use. Only this module implements the interface.
//
// Once a stream has failed it stays failed: later host functions do not run,
// what later work writes is unspecified, and later events complete with the
// error. Other streams go on, unless they wait for such an event.
type Stream interface {
	// HostFunc runs f on an ordinary goroutine after earlier work, and holds
	// later work until it returns. An error or a panic fails the stream.
	//
	// The function may block, allocate, enqueue and wait for other streams. If
	// it waits for its own stream with the context it was given, the wait
	// returns [event.ErrSelfWait], and so does closing its own stream or
	// accelerator. Its context ends when Shutdown abandons the stream.
	HostFunc(f func(ctx context.Context) error)

	// Record returns a new event that completes when all earlier work has.
	Record() event.Event

	// RecordTimed is like Record, for use with [event.Elapsed].
	RecordTimed() event.Event

	// Wait holds later work until e completes, and fails the stream if e
	// failed. The event may come from any stream or back end, or from the
	// host. The caller does not block.
	Wait(e event.Event)

	// Fail fails the stream with err after earlier work. It is how a library
	// that enqueues reports a bad argument. A nil error does nothing.
	Fail(err error)

	// Sync parks until all earlier work is done and returns the stream's
	// error. If ctx ends first, it returns the context's error and the work
	// goes on.
	Sync(ctx context.Context) error

	// Flush parks until all earlier work has been handed to the device. On a
	// GPU that is at once, unless work is held on the host, as it is behind a
	// gate or a host function. On the CPU it is the same as Sync.
	//
	// It is for sharing a stream or memory with another library: call it before
	// that library goes on. If the stream is known to have failed, it returns as
	// Sync does. If ctx ends first, some work may yet be handed over.
	Flush(ctx context.Context) error

	// Err returns the failure known so far, without waiting. Work that is
	// still queued may yet supply an earlier cause; Sync has the last word.
	Err() error

	// Throttle parks while a thousand or so operations are waiting, or half
	// the stream's depth if that is less, and returns what Err would. A
	// producer that calls it between batches never overfills the stream.
	Throttle(ctx context.Context) error

	// Close waits for earlier work, releases the stream and returns its
	// error. Later work fails with [ErrClosed]. Closing again changes nothing.
	Close() error

	// Shutdown is like Close until ctx ends. Then it abandons the work that
	// has not started, whose events complete with [ErrAbandoned], and returns
	// the context's error at once. Close waits for what was still running.
	Shutdown(ctx context.Context) error

	engine.StreamHandle
}

var (
	// ErrClosed is the error of work given to a closed stream or accelerator.
	ErrClosed = engine.ErrClosed

	// ErrQueueFull fails a stream on which more operations wait than its depth.
	ErrQueueFull = engine.ErrQueueFull

	// ErrAbandoned fails a stream whose Shutdown ran out of time.
	ErrAbandoned = engine.ErrAbandoned

	// ErrPanic is wrapped by the error of a host function that panicked, along
	// with the panic's value if that is an error.
	ErrPanic = engine.ErrPanic
)
