// Package comm moves buffers and views between the ranks of a parallel program, in stream order.
//
// A call enqueues and returns, like a launch. It reads its source once the stream's earlier work
// is done, and holds later work until its destination is written. An error fails the stream.
// The cells of a view travel in row-major order, and ranks need agree only on their number.
//
// Ranks are goroutines under [Run], which suits tests, or MPI processes under package world.
// These rules hold for both:
//
//   - The calls on one [Comm] run in the order in which they were made, even on different
//     streams. Give each stream that should not wait for the others a [Comm.Dup].
//   - All ranks make the same collective calls in the same order, and none finishes one before all
//     have begun it. Between those, the n-th [Send], [Receive] or [Exchange] of one rank with
//     another meets the other's n-th with it.
//   - Ranks that disagree on a call, its type or its size get [ErrMismatch].
//   - A call that needs a rank which has failed, closed or returned gets [ErrPeer].
//   - A call that fails, or that a failed stream skips, is the last on its Comm.
//
// The manual's page is docs/ranks.md.
package comm
