package tier

import (
	"context"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
)

// Cached is a [Memory] with a cache on the device, above the lower tiers.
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
	l1      *cache.Cache
	grouper grouper
	staged  int // batches not yet retired

	keys, spare acc.Buffer[int64]
	counters    acc.Buffer[PadCounters]
}

// NewCached returns a Cached that has been started.
func NewCached(cfg Config) (*Cached, error) {
	c := &Cached{grouper: grouper{order: newOrder(cfg.Rows, true)}}
	err := c.open(cfg)
	if err == nil {
		c.l1, err = cache.New(c.s, cache.Config{Lines: cfg.L1, Stride: cfg.Stride, Hash: c.grouper.order.hash})
	}
	if err == nil {
		c.counters, err = acc.Alloc[PadCounters](cfg.Accelerator, 1)
	}
	if err != nil {
		c.Stop()
		c.Free()
		return nil, err
	}
	return c, nil
}

// Stage implements [Memory].
func (c *Cached) Stage(b *Batch, keys acc.Buffer[int64], after event.Event) {
	s, g := c.s, &b.Groups
	s.Wait(after)
	c.grouper.group(s, g, keys, acc.Buffer[int32]{})
	n := g.Keys.Len()
	g.Slots, b.Slots = scratch.Grow(s, &b.groupSlots, n), scratch.Grow(s, &b.slots, keys.Len())
	b.Rows = c.l1.Rows()
	b.Rows.Pad = scratch.Grow(s, &b.pad, n*c.cfg.Stride)

	r := cache.Request{Keys: scratch.Grow(s, &c.keys, n), Lines: g.Slots, Victims: scratch.Grow(s, &c.spare, n), Count: g.Count, Pad: true}
	acc.Copy(s, r.Keys, g.Keys)
	c.l1.Advance(c.staged)
	c.l1.Find(s, r)
	c.l1.Claim(s, r)
	launchAddress(s, acc.Over(keys.Len()), b.Slots, g.Slots, g.Inverse, int64(c.l1.Lines()), c.counters)

	misses, victims := transfer{r.Keys, g.Slots, g.Count}, transfer{r.Victims, g.Slots, g.Count}
	b.Ready = c.exchange(b.Rows, misses, victims, ForVictims)
	c.staged++
}

// Group implements [Memory].
func (c *Cached) Group(*Batch) {}

// Retire implements [Memory].
func (c *Cached) Retire(b, next *Batch, after event.Event, trained bool) {
	s, g := c.s, &b.Groups
	s.Wait(after)
	c.staged--
	if !trained {
		return
	}
	n := g.Keys.Len()
	padded, heirs := scratch.Grow(s, &c.keys, n), scratch.Grow(s, &c.spare, n)
	args := padListBuffers{keys: padded, heirs: heirs, counters: c.counters, lines: int64(c.l1.Lines())}
	if next == nil {
		launchListPad(s, acc.Over(n), args, g.bind(), groupsBuffers{}, c.grouper.order)
	} else {
		launchListPad(s, acc.Over(n), args, g.bind(), next.Groups.bind(), c.grouper.order)
		cache.Copy(s, next.Rows, heirs, b.Rows, g.Slots, g.Count)
		next.Ready = s.Record()
	}
	c.l1.Modify(s, g.Slots, g.Count)
	c.exchange(b.Rows, transfer{}, transfer{padded, g.Slots, g.Count}, ForPads)
}

// Flush implements [Memory]. Rows go down through the second cache, which must not keep an old copy.
func (c *Cached) Flush(ctx context.Context) error {
	down := func(t transfer) { c.exchange(c.l1.Rows(), transfer{}, t, ForFlushes) }
	if err := c.drain(ctx, c.l1.Lines(), c.l1.Clean, down); err != nil {
		return err
	}
	return c.flush(ctx)
}

// Clear empties the caches. It is for after a flush, with no batch staged.
func (c *Cached) Clear() {
	c.l1.Clear(c.s)
	if c.l2 != nil {
		c.l2.Clear(c.s)
	}
}

// Stats implements [Memory].
func (c *Cached) Stats(total *Totals) event.Event {
	total.L1Lines = c.l1.Lines()
	download(c.s, &total.L1, c.l1.Counters())
	download(c.s, &total.Pad, c.counters)
	return c.stats(total)
}

// Stop implements [Memory].
func (c *Cached) Stop() {
	c.stop()
	c.grouper.free()
	scratch.Free(&c.keys, &c.spare)
	c.staged = 0
}

// Free implements [Memory].
func (c *Cached) Free() {
	if c.l1 != nil {
		c.l1.Free()
	}
	c.counters.Free()
	c.free()
}

// address gives each position the slot of its group.
//
//suri:kernel
func address(t *device.Thread, slots, groupSlots []int64, inverse []int32, lines int64, counters []PadCounters) {
	var padded int32
	for i := range t.Grid(len(slots)) {
		slots[i] = groupSlots[inverse[i]]
		if slots[i] >= lines {
			padded++
		}
	}
	if padded = device.WarpSum(t, padded); padded > 0 && t.FirstInWarp() {
		device.AtomicAdd(&counters[0].Positions, int64(padded))
	}
}

// groups is what listPad needs of Groups.
type groups struct {
	keys, slots []int64
	count       []int32
}

func (g *Groups) bind() groupsBuffers {
	return groupsBuffers{keys: g.Keys, slots: g.Slots, count: g.Count}
}

// slotOf returns the slot of key, or -1 if it is in no group.
func (g groups) slotOf(key int64, o order) int64 {
	if len(g.count) == 0 {
		return -1
	}
	lo, hi := 0, int(g.count[0])
	for lo < hi {
		switch mid := (lo + hi) / 2; {
		case g.keys[mid] == key:
			return g.slots[mid]
		case o.rank(g.keys[mid]) < o.rank(key):
			lo = mid + 1
		default:
			hi = mid
		}
	}
	return -1
}

// A padList says, for each group of a batch, what becomes of its row if that is in the pad.
type padList struct {
	keys     []int64 // its key, else -1
	heirs    []int64 // the slot in which the next batch has the same key, else -1
	counters []PadCounters
	lines    int64 // the first slot of the pad
}

//suri:kernel
func listPad(t *device.Thread, list padList, batch, next groups, o order) {
	for g := range t.Grid(int(batch.count[0])) {
		list.keys[g], list.heirs[g] = -1, -1
		if batch.slots[g] < list.lines {
			continue
		}
		list.keys[g], list.heirs[g] = batch.keys[g], next.slotOf(batch.keys[g], o)
		if list.heirs[g] >= 0 {
			device.AtomicAdd(&list.counters[0].Forwarded, 1)
		}
	}
}
