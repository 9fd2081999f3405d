// Package protocol runs the calls of package comm over any transport.
//
// Ranks send each other two kinds of message. Notes are small, carry tag 0, and are taken
// from anyone whenever a call is waiting. Data carries the number of its communicator as its
// tag, and goes straight between the callers' buffers.
//
// No data moves until the ranks of a call have told each other, in notes, what the call is.
// So a disagreement is found before it can do harm, and every send has a receive of its size.
//
// A rank that will make no more calls on a communicator, because it has failed or closed it,
// sends everyone a stop. That note counts the calls which the rank has completed. A call fails
// if and only if it needs a rank that stopped short of it; it then sends a stop of its own,
// which passes the cause on.
//
// A send cannot be taken back, so its memory is safe only once its receiver can no longer read
// it. Hence a rank ends all its receives before it sends a stop, and a call that fails waits
// until each of its sends has finished or its receiver has stopped. That wait is short, because
// the receiver has entered the same call.
package protocol
