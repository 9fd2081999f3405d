// Package event provides points in a stream that complete once.
//
// A stream records an [Event] after the work enqueued so far. The host waits
// for it, selects on it or attaches a function to it, and another stream can be
// ordered behind it. [New] makes an event that the host completes, which holds
// a stream like a gate.
//
// Events are never reset and need no closing. Nothing in this package polls.
package event
