// Package cache is a set-associative cache of rows whose every operation is a kernel.
//
// The same cache serves as the first tier, with its rows in device memory, and as the second,
// with its rows in pinned host memory. Its directory of keys always lives on the device, and so do
// all counts: the host never waits.
//
// Work goes in rounds, each begun by [Cache.Advance]. In a round, [Cache.Find] locates the keys
// that are cached, [Cache.Claim] gives lines to the others, [Cache.Evict] saves the modified rows
// that those lines held, and [Copy] or [Cache.Put] moves the new rows in. A line that a round has
// found or claimed is not given away in that round.
//
// A key has 63 bits. Where that is too few, a tagged cache knows a row by a key and a 32-bit tag.
//
// Use one cache from one stream. A bad argument fails the stream with [acc.ErrArgument].
package cache

//go:generate go tool surigen
