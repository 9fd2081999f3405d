// Package engine implements streams, buffers and graphs once, above the small
// interface of package driver. The public packages stream and acc are typed
// views of it.
//
// # Life of an operation
//
// One goroutine at a time has a stream's turn, the right to call its queue. An
// operation that cannot block, on a stream with nothing waiting, is handed to an
// asynchronous device by the goroutine that enqueues it. Any other joins the
// waiting list, which the stream's pump goroutine works
// through. Host functions, gates and the CPU's kernels all block the pump, and so
// hold later work on the host: a device never waits for the host.
//
// Work handed to an asynchronous device is open until a fence covers it. Events
// are fences, and one is added now and then. A reaper goroutine parks on each
// fence in turn and retires what it covers: it notes any fault, releases the
// operands and completes the event. A synchronous device retires each operation
// as it returns.
//
// A borrowed queue also gets work from another library, which the engine cannot
// see. So every fence on it is a mark, and Flush tells that library when nothing
// is left on the host.
//
// Errors become the stream's as operations retire, hence in stream order. An
// idle stream's goroutines are parked.
package engine
