package tier

import (
	"context"
	"errors"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// lower is the tiers below the device: optional caches in pinned memory, and the store.
//
// Every kernel that touches a cache runs on s, or while s is held, so nothing needs a lock. Store
// reads and writes are host functions on a stream each. A read waits for the writes of all earlier
// exchanges, and so is never stale. It need not wait for those of its own, which are of other keys:
// the caller's writes are disjoint from its reads, and a row that the cache evicts was not a miss.
type lower struct {
	cfg     Config
	s       stream.Stream
	tables  acc.Buffer[Table]
	levels  []level // by class
	in, out mailbox
	tray    mailbox // the keepers', one after another
	ledgers ledgers
	watch   stopwatch

	reads, writes requestMemory
	tickets       acc.Buffer[int64] // for each read that missed, its row of the inbox
}

// A level is the lower tiers of one class.
type level struct {
	stride int
	l2     *cache.Cache // nil if there is none
	owed   *ledger      // of l2
}

// A transfer names rows to move between the lower tiers and slots on the device. Negative keys are
// skipped, the others are distinct, and all may be overwritten.
type transfer struct {
	keys  Keys
	slots acc.Buffer[int64]
	count acc.Buffer[int32] // optional
}

// slice returns a part of a transfer, with no count.
func (t transfer) slice(lo, hi int) transfer {
	part := transfer{keys: Keys{Keys: t.keys.Keys.Slice(lo, hi)}, slots: t.slots.Slice(lo, hi)}
	if t.keys.Tags.Len() > 0 {
		part.keys.Tags = t.keys.Tags.Slice(lo, hi)
	}
	return part
}

// requestMemory is the scratch memory of a cache request.
type requestMemory struct {
	lines, victims acc.Buffer[int64]
	victimTags     acc.Buffer[int32]
}

func (m *requestMemory) request(s stream.Stream, t transfer, write bool) cache.Request {
	n := t.keys.Keys.Len()
	return cache.Request{
		Keys: t.keys.Keys, Tags: t.keys.Tags, Count: t.count, Write: write, Lines: scratch.Grow(s, &m.lines, n),
		Victims: scratch.Grow(s, &m.victims, n), VictimTags: scratch.Grow(s, &m.victimTags, t.keys.Tags.Len()),
	}
}

func (m *requestMemory) free() {
	scratch.Free(&m.lines, &m.victims)
	scratch.Free(&m.victimTags)
}

// open starts l and makes its caches.
func (l *lower) open(cfg Config) (err error) {
	l.cfg = cfg
	l.in.clerk, l.out.clerk, l.tray.clerk = &clerk{Backing: cfg.Backing}, &clerk{Backing: cfg.Backing}, &clerk{Backing: cfg.Backing}
	if err = l.Start(); err != nil {
		return err
	}
	if l.tables, err = acc.Alloc[Table](cfg.Accelerator, len(cfg.Tables)); err != nil {
		return err
	}
	acc.Upload(l.s, l.tables, cfg.Tables)
	for _, class := range cfg.Classes {
		level := level{stride: class.Stride}
		if class.L2 > 0 {
			spec := cache.Config{Lines: class.L2, Stride: class.Stride, Hash: cache.NewHash(cfg.Rows), Tagged: cfg.Tagged, Pinned: true}
			if level.l2, err = cache.New(l.s, spec); err != nil {
				return err
			}
			level.owed = newLedger(level.l2.Rows(), 0, 1)
		}
		l.levels = append(l.levels, level)
	}
	return nil
}

// Start makes the streams.
func (l *lower) Start() error {
	var errs [3]error
	l.s, errs[0] = newStream(l.cfg, "prefetch", stream.High)
	l.in.stream, errs[1] = newStream(l.cfg, "copy", stream.Low)
	l.out.stream, errs[2] = newStream(l.cfg, "evict", stream.Low)
	return errors.Join(errs[:]...)
}

// Stream returns the stream of the kernels.
func (l *lower) Stream() stream.Stream { return l.s }

// Idle marks the streams. A failed write comes first, as s may have failed since for another cause.
func (l *lower) Idle() []event.Event { return []event.Event{l.out.stream.Record(), l.s.Record()} }

func (l *lower) stop() {
	closeStreams(&l.s, &l.in.stream, &l.out.stream)
	l.in.free()
	l.out.free()
	l.tray.free()
	l.reads.free()
	l.writes.free()
	l.ledgers.work.free()
	scratch.Free(&l.tickets)
}

func (l *lower) free() {
	l.tables.Free()
	l.ledgers.free()
	for _, level := range l.levels {
		if level.l2 != nil {
			level.l2.Free()
		}
	}
}

// exchange takes the writes out of rows and then puts the reads in, so the two may share slots.
// The event completes when that is done; the store may still be writing.
func (l *lower) exchange(level level, rows cache.Rows, reads, writes transfer, cause backing.Cause) event.Event {
	if level.l2 == nil {
		return l.exchangeWithStore(rows, reads, writes, cause)
	}
	s, l2 := l.s, level.l2
	r, w := l.reads.request(s, reads, false), l.writes.request(s, writes, true)
	laps := l.watch.start(s, cause)

	// Both lookups come before any claim, so that no row is evicted just ahead of its use.
	l2.Advance(0)
	l2.Find(s, r)
	tickets, inbox := l.fetch(reads, level.stride)
	l2.Find(s, w)
	l2.Claim(s, w)
	l.pay(level.owed, w.Lines, w.Count)
	laps.end(Lookup)

	// While the store reads, save the writes and copy the hits.
	if !l.out.open(s, w.Keys.Len()+min(r.Keys.Len(), l2.Lines()), level.stride, l.cfg.Tagged) {
		return s.Record()
	}
	laps.end(Wait)
	l2.Evict(s, l.out.Outbox, w)
	l2.Put(s, l.out.Outbox, w, rows, writes.slots)
	cache.Copy(s, rows, reads.slots, l2.Rows(), r.Lines, reads.count)
	laps.end(Copy)
	if tickets.Len() == 0 {
		l.store(level.stride, cause)
		return s.Record()
	}

	// Make room for what the store is reading, and let it write all that has left.
	l.out.mark(s)
	l2.Claim(s, r)
	l2.Evict(s, l.out.Outbox, r)
	l.store(level.stride, cause)
	l.pay(level.owed, r.Lines, r.Count)
	laps.end(Fill)

	s.Wait(l.in.done)
	laps.end(Wait)
	cache.Copy(s, rows, reads.slots, inbox, tickets, reads.count)
	ready := s.Record()
	laps.end(Copy)
	cache.Copy(s, l2.Rows(), r.Lines, inbox, tickets, reads.count)
	laps.end(Fill)
	return ready
}

// exchangeWithStore is exchange with no cache.
func (l *lower) exchangeWithStore(rows cache.Rows, reads, writes transfer, cause backing.Cause) event.Event {
	tickets, inbox := l.fetch(reads, rows.Stride)
	if n := writes.keys.Keys.Len(); n > 0 && l.out.open(l.s, n, rows.Stride, l.cfg.Tagged) {
		cache.ExportTagged(l.s, l.out.Outbox, writes.keys.Keys, writes.keys.Tags, rows, writes.slots, writes.count)
		l.store(rows.Stride, cause)
	}
	if tickets.Len() > 0 {
		l.s.Wait(l.in.done)
		cache.Copy(l.s, rows, reads.slots, inbox, tickets, reads.count)
	}
	return l.s.Record()
}

// store has the store write the outbox.
func (l *lower) store(stride int, cause backing.Cause) {
	l.out.send(l.s, stride, func(ctx context.Context, c *clerk, p parcel, fills int) error {
		return c.write(ctx, p, cause, fills)
	})
}

// fetch has the store read the keys that are left into the inbox. It returns each one's row there.
func (l *lower) fetch(reads transfer, stride int) (tickets acc.Buffer[int64], inbox cache.Rows) {
	n := reads.keys.Keys.Len()
	if n == 0 || !l.in.open(l.s, n, stride, l.cfg.Tagged) {
		return tickets, inbox
	}
	tickets = scratch.Grow(l.s, &l.tickets, n)
	launchListMisses(l.s, acc.Over(n), tickets,
		keyListBuffers{keys: l.in.Keys, tags: l.in.Tags, count: l.in.Count},
		keyListBuffers{keys: reads.keys.Keys, tags: reads.keys.Tags, count: reads.count})
	if l.out.done != nil {
		l.in.stream.Wait(l.out.done)
	}
	l.in.send(l.s, stride, func(ctx context.Context, c *clerk, p parcel, _ int) error { return c.read(ctx, p) })
	return tickets, cache.Rows{Lines: l.in.Rows, Stride: stride}
}

// A keyList is count[0] keys, with their tags if they have any.
type keyList struct {
	keys        []int64
	tags, count []int32
}

// listMisses appends the keys that are not negative to misses, and gives each its place there.
//
//suri:kernel
func listMisses(t *device.Thread, tickets []int64, misses, all keyList) {
	for i := range t.Grid(int(all.count[0])) {
		tickets[i] = -1
		if all.keys[i] >= 0 {
			at := device.AtomicAdd(&misses.count[0], 1)
			misses.keys[at], tickets[i] = all.keys[i], int64(at)
			if len(all.tags) > 0 {
				misses.tags[at] = all.tags[i]
			}
		}
	}
}

// stats reads the counters of L2 into total. The event also waits for the store's writes, so that
// its counters are those of the same moment.
func (l *lower) stats(total *Totals) event.Event {
	for i, level := range l.levels {
		if class := &total.Classes[i]; level.l2 != nil {
			class.Stride, class.L2 = level.stride, level.l2.Lines()
			download(l.s, &class.InL2, level.l2.Counters())
		}
	}
	l.out.stream.Wait(l.s.Record())
	l.out.stream.HostFunc(func(context.Context) error {
		total.Times = l.watch.times()
		return nil
	})
	return l.out.stream.Record()
}

// download reads a buffer of one element.
func download[T any](s stream.Stream, dst *T, src acc.Buffer[T]) {
	acc.Download(s, unsafe.Slice(dst, 1), src)
}
