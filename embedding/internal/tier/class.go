package tier

import (
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels"
)

// With several classes, a batch is still grouped once, and pooled and updated in one launch. Only the
// caches take it class by class. The groups are partitioned for that, so that each class costs what
// its own rows do.

// A region is where the rows of a class lie among the slots of a batch. The classes share the
// pad, in which each group has room for the longest row.
type region struct {
	lines             int64
	first, step       int64 // the slot of line 0, and how many a line takes
	firstPad, padStep int64 // the same for the pad
}

// A partition lists a batch's groups by class. Class c is order[starts[c]:starts[c+1]].
type partition struct{ order, starts []int32 }

// A groupList is count[0] groups.
type groupList struct {
	keys, slots []int64
	tags, count []int32
}

func (t transfer) bind() groupListBuffers {
	return groupListBuffers{keys: t.keys.Keys, tags: t.keys.Tags, slots: t.slots, count: t.count}
}

// A splitter holds the scratch memory of taking batches apart, for one stream.
type splitter struct {
	classes, sorted, groups acc.Buffer[int32]
	keys, slots             acc.Buffer[int64]
	tags, count             acc.Buffer[int32]
}

func (m *splitter) free() {
	scratch.Free(&m.classes, &m.sorted, &m.groups, &m.tags, &m.count)
	scratch.Free(&m.keys, &m.slots)
}

// partition sorts the groups of b by class. Those of a class stay in the order of their addresses.
func (c *Cached) partition(b *Batch) {
	s, g, m := c.s, &b.Groups, &c.splitter
	n, classes := g.Slots.Len(), len(c.levels)
	unsorted, sorted, groups := scratch.Grow(s, &m.classes, n), scratch.Grow(s, &m.sorted, n), scratch.Grow(s, &m.groups, n)
	b.partition = partitionBuffers{order: scratch.Grow(s, &b.order, n), starts: scratch.Grow(s, &b.starts, classes+1)}
	launchClassify(s, acc.Over(n), unsorted, groups, g.Count, b.catalogOf(g.Keys))
	kernels.SortPairs(s, &c.grouper.sort, acc.Cast[uint32](sorted), b.partition.order, acc.Cast[uint32](unsorted), groups,
		kernels.KeyBits(bits.Len(uint(classes-1))), kernels.First(g.Count))
	launchFindStarts(s, acc.Over(classes+1), b.partition.starts, sorted, g.Count)
}

// groupsOf returns those of the first count[0] groups of b that are of a class. That is all or none.
// With one class they are the batch's own, and otherwise a copy.
func (c *Cached) groupsOf(b *Batch, class int, count acc.Buffer[int32]) transfer {
	s, m, all := c.s, &c.splitter, transfer{b.Groups.Keys, b.Groups.Slots, count}
	if !c.mixed() {
		return all
	}
	n := all.slots.Len()
	own := transfer{
		Keys{scratch.Grow(s, &m.keys, n), scratch.Grow(s, &m.tags, all.keys.Tags.Len())},
		scratch.Grow(s, &m.slots, n), scratch.Grow(s, &m.count, 1),
	}
	launchGatherClass(s, acc.Over(max(n, 1)), own.bind(), all.bind(), b.partition, class)
	return own
}

// classify gives each group its class, and its own index. The group with no key is of the first class.
//
//suri:kernel
func classify(t *device.Thread, classes, groups, count []int32, c catalog) {
	for g := range t.Grid(int(count[0])) {
		classes[g], groups[g] = 0, int32(g)
		if c.keys[g] >= 0 {
			classes[g] = c.table(g).Class
		}
	}
}

//suri:kernel
func findStarts(t *device.Thread, starts, sorted, count []int32) {
	for class := range t.Grid(len(starts)) {
		lo, hi := int32(0), count[0]
		for lo < hi {
			if mid := lo + (hi-lo)/2; int(sorted[mid]) < class {
				lo = mid + 1
			} else {
				hi = mid
			}
		}
		starts[class] = lo
	}
}

//suri:kernel
func gatherClass(t *device.Thread, own, all groupList, p partition, class int) {
	order := p.order[p.starts[class]:p.starts[class+1]]
	n := min(len(order), int(all.count[0]))
	if t.FirstInGrid() {
		own.count[0] = int32(n)
	}
	for i := range t.Grid(n) {
		g := order[i]
		if own.keys[i], own.slots[i] = all.keys[g], all.slots[g]; len(all.tags) > 0 {
			own.tags[i] = all.tags[g]
		}
	}
}

// placeLines turns the lines that a class's cache gave, and its places in the pad, into slots, and
// gives those to the batch's groups too.
//
//suri:kernel
func placeLines(t *device.Thread, lines, groupSlots []int64, p partition, class int, r region) {
	order := p.order[p.starts[class]:p.starts[class+1]]
	for i := range t.Grid(len(order)) {
		if line := lines[i]; line >= r.lines {
			lines[i] = r.firstPad + int64(order[i])*r.padStep
		} else if line >= 0 {
			lines[i] = r.first + line*r.step
		}
		groupSlots[order[i]] = lines[i]
	}
}
