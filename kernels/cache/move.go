package cache

import (
	"cmp"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

const (
	quad      = 4  // words in the widest load
	lineWords = 16 // words in a line of the CPU's cache

	// A kernel that waits on the bus runs this few blocks. More would move no more bytes, and
	// would keep other streams' kernels off the device. A write does not wait for an answer, so
	// fewer blocks fill the bus, and they keep closer to address order.
	readBlocks, writeBlocks, busThreads = 24, 12, 512
)

// Rows are rows addressed by slot: first those of Lines, then those of Pad, which takes what does
// not fit in a cache. They are moved bit for bit, whatever they hold.
type Rows struct {
	Lines, Pad acc.Buffer[float32]
	Stride     int // words in a row, a multiple of 4

	// Unit, if not zero, is the words from one slot to the next, a multiple of 4. A row then takes
	// several slots, and rows of different lengths can share a buffer.
	Unit int
}

type rows struct {
	lines, pad []float32
	stride     int
	unit       int
}

func (r Rows) bind() rowsBuffers {
	return rowsBuffers{lines: r.Lines, pad: r.Pad, stride: r.Stride, unit: cmp.Or(r.Unit, r.Stride)}
}

func (r rows) at(slot int64) []float32 {
	words, first := r.lines, int(slot)*r.unit
	if first >= len(words) {
		words, first = r.pad, first-len(words)
	}
	return words[first : first+r.stride]
}

// An Outbox collects rows that leave a cache, packed at its front in any order.
type Outbox struct {
	Keys  acc.Buffer[int64]
	Rows  acc.Buffer[float32]
	Count acc.Buffer[int32] // one element, in device memory; kernels add to it
	Tags  acc.Buffer[int32] // if the keys have tags
}

type outbox struct {
	keys  []int64
	rows  []float32
	count []int32
	tags  []int32
}

func (o Outbox) bind() outboxBuffers {
	return outboxBuffers{keys: o.Keys, rows: o.Rows, count: o.Count, tags: o.Tags}
}

// add appends a row under key i and its tag, if it has one. A whole warp calls it.
func (o outbox) add(t *device.Thread, keys []int64, tags []int32, i int, row []float32) {
	var at int32
	if t.FirstInWarp() {
		at = device.AtomicAdd(&o.count[0], 1)
		o.keys[at] = keys[i]
		if len(tags) > 0 {
			o.tags[at] = tags[i]
		}
	}
	first := int(device.Shuffle(t, at, 0)) * len(row)
	copyRow(t, o.rows[first:first+len(row)], row)
}

// Copy copies row from[i] of src to row to[i] of dst wherever neither is negative. An empty to
// stands for the positions 0, 1, 2..., which puts the hits of a request in place. The count is
// optional.
func Copy(s stream.Stream, dst Rows, to acc.Buffer[int64], src Rows, from acc.Buffer[int64], count acc.Buffer[int32]) {
	n := from.Len()
	switch {
	case to.Len() != 0 && to.Len() != n:
		s.Fail(badArgument("%d rows to copy, but %d places for them", n, to.Len()))
	case sameStride(s, dst, src):
		launchCopyRows(s, moveGrid(s, n, src.Stride, dst.Lines, src.Lines), dst.bind(), to, src.bind(), from, count)
	}
}

// Evict adds to out the victims that Claim chose for r. It must come before their lines are written.
func (c *Cache) Evict(s stream.Stream, out Outbox, r Request) {
	ExportTagged(s, out, r.Victims, r.VictimTags, c.rows, r.Lines, r.Count)
}

// Export adds row slots[i] of src to out for each keys[i] that is not negative. The count is optional.
func Export(s stream.Stream, out Outbox, keys acc.Buffer[int64], src Rows, slots acc.Buffer[int64], count acc.Buffer[int32]) {
	ExportTagged(s, out, keys, acc.Buffer[int32]{}, src, slots, count)
}

// ExportTagged is [Export] for keys that may have tags.
func ExportTagged(s stream.Stream, out Outbox, keys acc.Buffer[int64], tags acc.Buffer[int32], src Rows, slots acc.Buffer[int64], count acc.Buffer[int32]) {
	if sameStride(s, src, src) {
		launchExport(s, moveGrid(s, keys.Len(), src.Stride, out.Rows, src.Lines), out.bind(), keys, tags, src.bind(), slots, count)
	}
}

// Put copies row slots[i] of src to the line that Find or Claim gave position i of r, or adds it
// to out if there was none to be had.
func (c *Cache) Put(s stream.Stream, out Outbox, r Request, src Rows, slots acc.Buffer[int64]) {
	if args, ok := c.bind(s, r); ok && sameStride(s, c.rows, src) {
		dst := c.rows.Lines
		if dst.Host() == nil {
			dst = out.Rows // which may yet lie across the bus
		}
		grid := moveGrid(s, r.Keys.Len(), src.Stride, dst, src.Lines)
		launchPut(s, grid, c.rows.bind(), out.bind(), args, src.bind(), slots)
	}
}

// sameStride reports whether rows can be copied between a and b, and fails s if not.
func sameStride(s stream.Stream, a, b Rows) bool {
	if a.Stride != b.Stride || a.Stride < quad || a.Stride%quad != 0 {
		s.Fail(badArgument("strides %d and %d, but they must be one positive multiple of %d", a.Stride, b.Stride, quad))
		return false
	}
	if min(a.Unit, b.Unit) < 0 || a.Unit%quad != 0 || b.Unit%quad != 0 {
		s.Fail(badArgument("units %d and %d, but each must be a multiple of %d and not negative", a.Unit, b.Unit, quad))
		return false
	}
	return true
}

// moveGrid sizes a launch that moves up to n rows between dst and src.
func moveGrid(s stream.Stream, n, stride int, dst, src acc.Buffer[float32]) acc.Grid {
	const rowsPerWarp = 8
	grid := acc.Warps((n + rowsPerWarp - 1) / rowsPerWarp).Cost(rowsPerWarp * stride)
	switch {
	case acc.Of(s).Info().Backend == "cpu":
		return grid
	case src.Host() != nil:
		return grid.Threads(busThreads).MaxBlocks(readBlocks)
	case dst.Host() != nil:
		return grid.Threads(busThreads).MaxBlocks(writeBlocks)
	default:
		return grid
	}
}

//suri:kernel
func copyRows(t *device.Thread, dst rows, to []int64, src rows, from []int64, count []int32) {
	target := func(i int) int64 {
		if len(to) == 0 {
			return int64(i)
		}
		return to[i]
	}
	n := live(count, len(from))
	device.WarpsWhere(t, n, func(i int) bool { return from[i] >= 0 && target(i) >= 0 }, func(i int) {
		src.prefetch(t, from[:n], i)
		copyRow(t, dst.at(target(i)), src.at(from[i]))
	})
}

//suri:kernel
func export(t *device.Thread, out outbox, keys []int64, tags []int32, src rows, slots []int64, count []int32) {
	device.WarpsWhere(t, live(count, len(keys)), func(i int) bool { return keys[i] >= 0 }, func(i int) {
		out.add(t, keys, tags, i, src.at(slots[i]))
	})
}

//suri:kernel
func put(t *device.Thread, dst rows, out outbox, r request, src rows, slots []int64) {
	device.WarpsWhere(t, live(r.count, len(r.keys)), func(i int) bool { return r.lines[i] >= 0 || r.keys[i] >= 0 }, func(i int) {
		if row := src.at(slots[i]); r.lines[i] >= 0 {
			copyRow(t, dst.at(r.lines[i]), row)
		} else {
			out.add(t, r.keys, r.tags, i, row)
		}
	})
}

// prefetch has the CPU start loading the row that it will need some positions after i.
func (r rows) prefetch(t *device.Thread, slots []int64, i int) {
	if ahead := t.Tune(8, 0); ahead > 0 && i+ahead < len(slots) && slots[i+ahead] >= 0 {
		first := int(slots[i+ahead]) * r.unit
		for word := 0; word < min(r.stride, 16*lineWords); word += lineWords {
			device.Prefetch(r.lines, first+word)
		}
	}
}

// copyRow copies a row with a whole warp, in the widest loads.
func copyRow(t *device.Thread, dst, src []float32) {
	if t.WarpSize() == 1 {
		copy(dst, src)
		return
	}
	for q := range t.Lanes(len(src) / quad) {
		device.Store(dst, q*quad, device.Load[[quad]float32](src, q*quad))
	}
}
