// Package segmented reduces, scans and sorts many segments of one buffer at once. Its calls follow the
// rules of package kernels, and take its Scratch and options.
//
// Segment s is the items from offsets[s] up to offsets[s+1], so there is one offset more than there are
// segments. Offsets start at 0, never decrease, and end at the number of items; a segment may be empty.
// They are checked on the device, before any output is written. [kernels.ExclusiveScan] makes them from
// lengths, and [kernels.Unique] from keys.
//
// With offsets, [kernels.First] counts segments. Those may end before the items do, and later offsets are not read.
//
// Work is shared out by items and not by segments, so segments may have any mixture of lengths.
package segmented

//go:generate go tool surigen
