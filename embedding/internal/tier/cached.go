package tier

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
)

// Cached is a [Memory] with a cache on the device for each class, above the lower tiers.
//
// All its kernels run on one stream, in the order stage(n+1), retire(n), stage(n+2), while the
// caller's stream trains batch n and then n+1. Three rules keep every row current:
//
//   - A line that a batch found or claimed is held until that batch has retired. So staging never
//     moves a row that is being trained, and it overlaps the whole step, the update included.
//   - A row that gets no line is trained in its batch's pad, and handed down when the batch retires.
//   - Staging n+1 fetches an old copy of any row that is in the pad of n. Retiring n overwrites
//     that copy with the trained row, and only then is n+1 ready.
//
// Hence, whenever the stream is idle, pads hold nothing that the tiers lack.
type Cached struct {
	lower
	l1      []*cache.Cache // by class
	regions []region       // by class
	rows    cache.Rows     // of all classes
	grouper grouper
	staged  int // batches not yet retired

	keys     acc.Buffer[int64]
	work     requestMemory
	counters acc.Buffer[PadCounters]
}

// A region is where the rows of a class lie among the slots of a batch. The classes share the
// pad, in which each group has room for the longest row.
type region struct {
	class             int32
	lines             int64
	first, step       int64 // the slot of line 0, and how many a line takes
	firstPad, padStep int64 // the same for the pad
}

// NewCached returns a Cached that has been started.
func NewCached(cfg Config) (*Cached, error) {
	c := &Cached{grouper: grouper{order: newOrder(cfg.Rows, true)}}
	err := c.open(cfg)
	if err == nil {
		err = c.allocate()
	}
	if err != nil {
		c.Stop()
		c.Free()
		return nil, err
	}
	return c, nil
}

// mixed reports whether there are several classes. With one, a line is a slot.
func (c *Cached) mixed() bool { return len(c.cfg.Classes) > 1 }

// allocate makes the caches on the device. Their rows share a buffer, so that one launch pools them all.
func (c *Cached) allocate() (err error) {
	c.rows = cache.Rows{Stride: c.cfg.widest(), Unit: c.cfg.unit()}
	if words := 0; c.mixed() {
		for _, class := range c.cfg.Classes {
			words += min(class.L1, 1<<31) * class.Stride // the cache refuses more lines
		}
		if c.rows.Lines, err = acc.Alloc[float32](c.cfg.Accelerator, words); err != nil {
			return err
		}
	}
	first, unit := 0, c.rows.Unit
	for i, class := range c.cfg.Classes {
		l1, err := cache.New(c.s, cache.Config{
			Lines: class.L1, Stride: class.Stride, Hash: c.grouper.order.hash, Tagged: c.cfg.Tagged,
			Memory: c.rows.Lines.Slice(first, c.rows.Lines.Len()),
		})
		if err != nil {
			return err
		}
		if c.l1 = append(c.l1, l1); !c.mixed() {
			c.rows.Lines = l1.Rows().Lines
		}
		c.regions = append(c.regions, region{
			class: int32(i), lines: int64(l1.Lines()), first: int64(first / unit), step: int64(class.Stride / unit),
			firstPad: int64(c.rows.Lines.Len() / unit), padStep: int64(c.rows.Stride / unit),
		})
		first += class.L1 * class.Stride
	}
	c.counters, err = acc.Alloc[PadCounters](c.cfg.Accelerator, 1)
	return err
}

// Stage implements [Memory].
func (c *Cached) Stage(b *Batch, keys Keys, after event.Event) {
	s, g := c.s, &b.Groups
	s.Wait(after)
	c.grouper.group(s, g, keys, acc.Buffer[int32]{})
	n := g.Keys.Keys.Len()
	g.Slots, b.Slots = scratch.Grow(s, &b.groupSlots, n), scratch.Grow(s, &b.slots, keys.Keys.Len())
	b.keys, b.tables, b.Rows = keys, c.tables, c.rows
	b.Rows.Pad = scratch.Grow(s, &b.pad, n*c.rows.Stride)

	for class, level := range c.levels {
		r := c.claim(b, class)
		if class == len(c.levels)-1 {
			launchAddress(s, acc.Over(b.Slots.Len()), b.Slots, g.Slots, g.Inverse, c.regions[class].firstPad, c.counters)
		}
		misses, victims := transfer{Keys{r.Keys, r.Tags}, g.Slots, g.Count}, transfer{Keys{r.Victims, r.VictimTags}, g.Slots, g.Count}
		b.Ready = c.exchange(level, b.rowsOf(level), misses, victims, backing.ForVictims)
	}
	c.staged++
}

// claim gives a slot to each group of a class, and returns the misses and victims.
func (c *Cached) claim(b *Batch, class int) cache.Request {
	s, g, l1 := c.s, &b.Groups, c.l1[class]
	n := g.Slots.Len()
	r := c.work.request(s, transfer{keys: Keys{scratch.Grow(s, &c.keys, n), g.Keys.Tags}, count: g.Count}, false)
	if r.Pad = true; c.mixed() {
		launchPickClass(s, acc.Over(n), r.Keys, g.Slots, g.Count, b.catalogOf(g.Keys), int32(class))
	} else {
		acc.Copy(s, r.Keys, g.Keys.Keys)
		r.Lines = g.Slots
	}
	l1.Advance(c.staged)
	l1.Find(s, r)
	l1.Claim(s, r)
	if c.mixed() {
		launchPlaceLines(s, acc.Over(n), g.Slots, r.Lines, g.Count, c.regions[class])
	}
	return r
}

// Group implements [Memory].
func (c *Cached) Group(*Batch) {}

// Retire implements [Memory].
func (c *Cached) Retire(b, next *Batch, after event.Event, trained acc.Buffer[int32]) {
	s, g := c.s, &b.Groups
	s.Wait(after)
	c.staged--
	if trained.Len() == 0 {
		return
	}
	n := g.Slots.Len()
	list := padListBuffers{
		keys: scratch.Grow(s, &c.keys, n), heirs: scratch.Grow(s, &c.work.victims, n),
		lines: scratch.Grow(s, &c.work.lines, n), counters: c.counters,
	}
	for class, level := range c.levels {
		launchListPad(s, acc.Over(n), list, g.Slots, trained, b.catalogOf(g.Keys), c.regions[class], c.grouper.finder(next))
		if next != nil {
			cache.Copy(s, next.rowsOf(level), list.heirs, b.rowsOf(level), g.Slots, trained)
		}
		if next != nil && class == len(c.levels)-1 {
			next.Ready = s.Record()
		}
		c.l1[class].Modify(s, list.lines, trained)
		c.exchange(level, b.rowsOf(level), transfer{}, transfer{Keys{list.keys, g.Keys.Tags}, g.Slots, trained}, backing.ForPads)
	}
}

// Hold implements [Memory].
func (c *Cached) Hold(gate event.Event) *Keeper { return c.holdCaches(gate, c.l1) }

// Stats implements [Memory].
func (c *Cached) Stats(total *Totals) event.Event {
	total.Classes = make([]ClassTotals, len(c.l1))
	for i, l1 := range c.l1 {
		total.Classes[i].Class = Class{Stride: l1.Rows().Stride, L1: l1.Lines()}
		download(c.s, &total.Classes[i].InL1, l1.Counters())
	}
	download(c.s, &total.Pad, c.counters)
	return c.stats(total)
}

// Stop implements [Memory].
func (c *Cached) Stop() {
	c.stop()
	c.grouper.free()
	c.work.free()
	scratch.Free(&c.keys)
	c.staged = 0
}

// Free implements [Memory].
func (c *Cached) Free() {
	for _, l1 := range c.l1 {
		l1.Free()
	}
	c.rows.Lines.Free()
	c.counters.Free()
	c.free()
}

// pickClass copies the keys of a class, and skips the others. A group with no key gets no slot.
//
//suri:kernel
func pickClass(t *device.Thread, keys, slots []int64, count []int32, c catalog, class int32) {
	for g := range t.Grid(int(count[0])) {
		keys[g] = -1
		if c.keys[g] < 0 {
			slots[g] = -1
		} else if c.table(g).Class == class {
			keys[g] = c.keys[g]
		}
	}
}

// placeLines turns the lines that a cache gave, and its places in the pad, into slots.
//
//suri:kernel
func placeLines(t *device.Thread, slots, lines []int64, count []int32, r region) {
	for g := range t.Grid(int(count[0])) {
		if line := lines[g]; line >= r.lines {
			slots[g] = r.firstPad + int64(g)*r.padStep
		} else if line >= 0 {
			slots[g] = r.first + line*r.step
		}
	}
}

// address gives each position the slot of its group.
//
//suri:kernel
func address(t *device.Thread, slots, groupSlots []int64, inverse []int32, firstPad int64, counters []PadCounters) {
	var padded int32
	for i := range t.Grid(len(slots)) {
		slots[i] = groupSlots[inverse[i]]
		if slots[i] >= firstPad {
			padded++
		}
	}
	if padded = device.WarpSum(t, padded); padded > 0 && t.FirstInWarp() {
		device.AtomicAdd(&counters[0].Positions, int64(padded))
	}
}

// A padList says, for each group of a batch, what becomes of its row if that is of one class and
// has been trained. Each is -1 where it does not apply.
type padList struct {
	lines    []int64 // its line, if it is in the cache
	keys     []int64 // its key, if it is in the pad
	heirs    []int64 // and then the slot in which the next batch has the same key
	counters []PadCounters
}

//suri:kernel
func listPad(t *device.Thread, list padList, slots []int64, count []int32, c catalog, r region, next finder) {
	for g := range t.Grid(int(count[0])) {
		list.lines[g], list.keys[g], list.heirs[g] = -1, -1, -1
		if slots[g] < 0 {
			continue
		}
		if table := c.table(g); table.Class != r.class || table.Frozen {
			continue
		}
		if slots[g] < r.firstPad {
			list.lines[g] = (slots[g] - r.first) / r.step
			continue
		}
		list.keys[g], list.heirs[g] = c.keys[g], next.slotOf(c, g)
		if list.heirs[g] >= 0 {
			device.AtomicAdd(&list.counters[0].Forwarded, 1)
		}
	}
}
