// Package embedding trains embedding tables that may be far larger than the device's memory.
//
// [Tables] keeps its rows wholly on the device, or in three tiers: a cache in device memory (L1),
// an optional cache in pinned host memory (L2), and a [store.Store]. The tiers change speed and
// nothing else: for any cache sizes and any timing, outputs and rows are the same bit for bit.
//
// A training step is [Tables.Prefetch], [Tables.Forward] and [Tables.Backward]. They only enqueue
// work, and prefetching one batch ahead hides the store behind the step before.
// [Tables.Commit] makes a step durable, and [Tables.StartCommit] does so while training goes on.
//
// A [Table] may take any 64-bit id. Its rows can be read, written, deleted, expired and exported by id,
// as docs/rows.md describes. A [Reader] serves a commit to many clients at once.
//
// With [Config.Ranks], the rows are dealt out to the ranks of an MPI job, as docs/sharding.md describes.
//
// [Cache] is L2 and the store on their own. docs/embedding.md explains how to size the caches.
package embedding
