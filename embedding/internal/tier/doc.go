// Package tier keeps one shard's rows, and brings those of a batch within reach of kernels.
//
// A shard knows its rows by local keys from 0. [Resident] holds them all on the device. [Cached]
// holds some, above a second cache and the store. A [Keeper] does all that is not part of a step.
package tier
