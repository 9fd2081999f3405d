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
	splitter splitter
	counters acc.Buffer[PadCounters]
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
			lines: int64(l1.Lines()), first: int64(first / unit), step: int64(class.Stride / unit),
			firstPad: int64(c.rows.Lines.Len() / unit), padStep: int64(c.rows.Stride / unit),
		})
		stack := []*ledger{newLedger(l1.Rows(), c.regions[i].first, c.regions[i].step)}
		if owed := c.levels[i].owed; owed != nil {
			stack = append(stack, owed)
		}
		c.ledgers.byStack, first = append(c.ledgers.byStack, stack), first+class.L1*class.Stride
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

	if c.mixed() {
		c.partition(b)
	}
	for class, level := range c.levels {
		misses, victims := c.claim(b, class)
		if class == len(c.levels)-1 {
			launchAddress(s, acc.Over(b.Slots.Len()), b.Slots, g.Slots, g.Inverse, c.regions[class].firstPad, c.counters)
		}
		b.Ready = c.exchange(level, b.rowsOf(level), misses, victims, backing.ForVictims)
	}
	c.staged++
}

// claim gives a slot to each group of a class.
func (c *Cached) claim(b *Batch, class int) (misses, victims transfer) {
	s, l1, own := c.s, c.l1[class], c.groupsOf(b, class, b.Groups.Count)
	if !c.mixed() { // the cache overwrites keys
		own.keys.Keys = scratch.Grow(s, &c.keys, own.slots.Len())
		acc.Copy(s, own.keys.Keys, b.Groups.Keys.Keys)
	}
	r := c.work.request(s, own, false)
	r.Lines, r.Pad = own.slots, true
	l1.Advance(c.staged)
	l1.Find(s, r)
	l1.Claim(s, r)
	if c.mixed() {
		launchPlaceLines(s, acc.Over(own.slots.Len()), own.slots, b.Groups.Slots, b.partition, class, c.regions[class])
	}
	c.pay(c.ledgers.byStack[class][0], own.slots, own.count)
	return own, transfer{Keys{r.Victims, r.VictimTags}, own.slots, own.count}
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
		own := c.groupsOf(b, class, trained)
		launchListPad(s, acc.Over(n), list, own.slots, own.count, c.frozenAmong(own.keys), c.regions[class], c.grouper.finder(next))
		if next != nil {
			cache.Copy(s, next.rowsOf(level), list.heirs, b.rowsOf(level), own.slots, own.count)
		}
		if next != nil && class == len(c.levels)-1 {
			next.Ready = s.Record()
		}
		c.l1[class].Modify(s, list.lines, own.count)
		c.exchange(level, b.rowsOf(level), transfer{}, transfer{Keys{list.keys, own.keys.Tags}, own.slots, own.count}, backing.ForPads)
	}
}

// Hold implements [Memory].
func (c *Cached) Hold(gate event.Event) *Keeper { return c.holdCaches(gate, c.l1) }

// Owe implements [Memory].
func (c *Cached) Owe(inFlight []*Batch) { c.owe(inFlight) }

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
	c.splitter.free()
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

// A padList says, for each group of a class, what becomes of its row if that has been trained.
// Each is -1 where it does not apply.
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
		if slots[g] < 0 || c.frozen(g) {
			continue
		}
		if slots[g] < r.firstPad {
			if list.lines[g] = slots[g] - r.first; r.step > 1 {
				list.lines[g] /= r.step
			}
			continue
		}
		list.keys[g], list.heirs[g] = c.keys[g], next.slotOf(c, g)
		if list.heirs[g] >= 0 {
			device.AtomicAdd(&list.counters[0].Forwarded, 1)
		}
	}
}
