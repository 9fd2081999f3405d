// Package views copies and fills the cells of an [acc.View], moves them to and from the host, and
// reads and writes them in NumPy's format.
//
// Each function takes a view of any rank and layout, or a buffer, and touches no element between
// its cells. As in package acc, a call enqueues on a stream and returns at once, and a bad argument
// fails the stream.
package views

//go:generate go tool surigen
