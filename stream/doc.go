// Package stream orders work on an accelerator.
//
// Work on one [Stream] runs in the order enqueued and never overlaps. Streams
// are independent until one waits for another's event. Enqueuing returns at
// once and returns nothing: as with a [bufio.Writer], the first error sticks to
// the stream, and comes back from Sync and from every later event.
//
// Streams come from an accelerator's NewStream method. Launches and copies are
// functions that take one: see package acc.
package stream
