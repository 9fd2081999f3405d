package driver

import (
	"errors"
	"time"

	"github.com/suri/suri/internal/runtime/kernel"
)

// ErrOutOfMemory is wrapped by the error of an allocation that does not fit.
var ErrOutOfMemory = errors.New("out of memory")

// Alignment is the bytes to which every allocation is aligned.
const Alignment = 64

// Priority is a queue's urgency.
type Priority int

// The priorities, least urgent first.
const (
	Low Priority = iota - 1
	Normal
	High
)

// A Device is one processor and its memory. It is safe for concurrent use.
type Device interface {
	NewQueue(Priority) (Queue, error)

	// Alloc returns at least size bytes, at a multiple of Alignment, that every
	// queue may use at once. The space is Global or Pinned.
	Alloc(size int, space Space, zeroed bool) (Allocation, error)

	// Reserve returns the address of size Global bytes, which take no room
	// until they are committed.
	Reserve(size int) (Reservation, error)

	// Locate returns the address of size bytes, at least one, that another library
	// has allocated, or says why the device's kernels cannot use them.
	Locate(pointer uintptr, size int) (Address, error)

	// Peer reports whether the device's queues can copy to and from the Global
	// memory of another device.
	Peer(Device) bool

	// Close is called after every queue is closed and all memory is freed.
	Close() error
}

// An Allocation is memory that a device has handed out.
type Allocation interface {
	Address() Address

	// Free is called once no work uses the memory. It does not wait for the
	// device.
	Free()
}

// A Reservation is an Allocation that work may use once Commit has succeeded.
type Reservation interface {
	Allocation

	// Commit puts memory behind the address, in which it may use the room of
	// everything freed so far. After a failure it may be called again.
	Commit() error
}

// A Queue runs work in the order given. Unless it is an [AsyncQueue], each
// call returns when the work is done.
type Queue interface {
	Launch(*kernel.Launch) error
	Copy(*Copy) error

	// Fill repeats pattern over size bytes, a multiple of its length.
	Fill(dst Address, size int, pattern []byte) error

	// Interrupt asks running work to end early. Unlike the other methods it
	// may be called at any time.
	Interrupt()

	// Close is called when the queue is idle.
	Close() error
}

// An AsyncQueue belongs to a device that runs beside the host. Its calls
// return once the work is handed over, except for a copy that [Copy.Waits], and
// keep none of their arguments.
type AsyncQueue interface {
	Queue

	// Mark returns the point after all work so far.
	Mark(timed bool) (Mark, error)

	// After holds later work until a mark of the same device is reached.
	After(Mark) error

	// Capture returns the work that record gives to its queue, none of which
	// waits, in a form that replays on the receiver.
	Capture(record func(Queue) error) (Graph, error)

	// Native calls f with the vendor's handle for the queue, on a thread that
	// may use it.
	Native(f func(handle uintptr) error) error
}

// A Mark is a point in an [AsyncQueue].
type Mark interface {
	// Wait parks until the point is reached, and is called once. It returns the
	// first fault since the mark before, or the error with which the device
	// was lost.
	Wait() error

	// Time returns when a timed mark was reached. It is valid after Wait.
	Time() time.Time

	// Release ends the mark's life.
	Release()
}

// A Graph is captured work.
type Graph interface {
	// Replay hands the work to the queue that captured it.
	Replay() error

	// Release ends the graph's life. No replay of it is running.
	Release()
}
