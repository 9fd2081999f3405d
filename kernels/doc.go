// Package kernels holds parallel primitives and block bucketize. Each is written once, in Go, and
// runs on every back end.
//
// The primitives are [Reduce], [InclusiveScan], [ExclusiveScan], [Sort], [SortPairs], [Unique],
// [Select], [Gather] and [Histogram]. [Bucketize] sends the ids of a batch to the owners of their
// rows. Packages segmented and search, below this one, have primitives for segments and for sorted buffers.
//
// A call enqueues work on a stream and returns; none waits for the device. A bad argument fails
// the stream with an [acc.ErrArgument]. Bad data is found on the device, and fails it with an
// [acc.Fault] that wraps one of this package's errors. A count that only the device knows is passed
// with [First]. Temporary memory comes from a [Scratch], so a call that is repeated allocates nothing.
//
// A call takes at most [MaxItems] items, so counts and positions are int32. Where a buffer is
// optional, the zero Buffer leaves it out. Outputs must not overlap inputs or each other, unless
// the function says so. Results never depend on timing.
package kernels

//go:generate go tool surigen
