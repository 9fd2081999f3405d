package tier

import (
	"context"
	"errors"
	"slices"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// lower is the tiers below the device: an optional cache in pinned memory, and the store.
//
// Every kernel that touches the cache runs on s, so nothing needs a lock. Store reads and writes
// are host functions on a stream each. A read waits for the writes of all earlier exchanges, and so
// is never stale. It need not wait for those of its own, which are of other keys: the caller's
// writes are disjoint from its reads, and a row that the cache evicts was not a miss.
type lower struct {
	cfg     Config
	s       stream.Stream
	l2      *cache.Cache // nil if there is none
	in, out mailbox
	found   []bool // used only by in's stream
	watch   stopwatch

	reads, writes requestMemory
	tickets       acc.Buffer[int64] // for each read that missed, its row of the inbox
}

// A transfer names rows to move between the lower tiers and slots on the device. Negative keys are
// skipped, the others are distinct, and all may be overwritten.
type transfer struct {
	keys, slots acc.Buffer[int64]
	count       acc.Buffer[int32] // optional
}

// requestMemory is the scratch memory of a cache request.
type requestMemory struct{ lines, victims acc.Buffer[int64] }

func (m *requestMemory) request(s stream.Stream, t transfer, write bool) cache.Request {
	n := t.keys.Len()
	return cache.Request{
		Keys: t.keys, Count: t.count, Write: write,
		Lines: scratch.Grow(s, &m.lines, n), Victims: scratch.Grow(s, &m.victims, n),
	}
}

// open starts l and makes its cache.
func (l *lower) open(cfg Config) error {
	l.cfg = cfg
	err := l.Start()
	if err == nil && cfg.L2 > 0 {
		l.l2, err = cache.New(l.s, cache.Config{Lines: cfg.L2, Stride: cfg.Stride, Hash: cache.NewHash(cfg.Rows), Pinned: true})
	}
	return err
}

// Start makes the streams.
func (l *lower) Start() error {
	var errs [3]error
	l.s, errs[0] = newStream(l.cfg, "prefetch", stream.High)
	l.in.stream, errs[1] = newStream(l.cfg, "copy", stream.Low)
	l.out.stream, errs[2] = newStream(l.cfg, "evict", stream.Low)
	return errors.Join(errs[:]...)
}

// Sync waits for the streams. A failed write comes first, as s may have failed since for another cause.
func (l *lower) Sync(ctx context.Context) error {
	if err := l.out.stream.Sync(ctx); err != nil {
		return err
	}
	return l.s.Sync(ctx)
}

func (l *lower) stop() {
	closeStreams(&l.s, &l.in.stream, &l.out.stream)
	l.in.free()
	l.out.free()
	scratch.Free(&l.tickets, &l.reads.lines, &l.reads.victims, &l.writes.lines, &l.writes.victims)
}

func (l *lower) free() {
	if l.l2 != nil {
		l.l2.Free()
	}
}

// exchange takes the writes out of rows and then puts the reads in, so the two may share slots.
// The event completes when that is done; the store may still be writing.
func (l *lower) exchange(rows cache.Rows, reads, writes transfer, cause Cause) event.Event {
	if l.l2 == nil {
		return l.exchangeWithStore(rows, reads, writes, cause)
	}
	s, l2 := l.s, l.l2
	r, w := l.reads.request(s, reads, false), l.writes.request(s, writes, true)
	laps := l.watch.start(s, cause)

	// Both lookups come before any claim, so that no row is evicted just ahead of its use.
	l2.Advance(0)
	l2.Find(s, r)
	tickets := l.fetch(reads)
	l2.Find(s, w)
	l2.Claim(s, w)
	laps.end(Lookup)

	// While the store reads, save the writes and copy the hits.
	if !l.out.open(s, w.Keys.Len()+min(r.Keys.Len(), l2.Lines()), l.cfg.Stride) {
		return s.Record()
	}
	laps.end(Wait)
	l2.Evict(s, l.out.Outbox, w)
	l2.Put(s, l.out.Outbox, w, rows, writes.slots)
	cache.Copy(s, rows, reads.slots, l2.Rows(), r.Lines, reads.count)
	laps.end(Copy)
	if tickets.Len() == 0 {
		l.store(cause)
		return s.Record()
	}

	// Make room for what the store is reading, and let it write all that has left.
	l.out.mark(s)
	l2.Claim(s, r)
	l2.Evict(s, l.out.Outbox, r)
	l.store(cause)
	laps.end(Fill)

	s.Wait(l.in.done)
	laps.end(Wait)
	cache.Copy(s, rows, reads.slots, l.inbox(), tickets, reads.count)
	ready := s.Record()
	laps.end(Copy)
	cache.Copy(s, l2.Rows(), r.Lines, l.inbox(), tickets, reads.count)
	laps.end(Fill)
	return ready
}

// exchangeWithStore is exchange with no cache.
func (l *lower) exchangeWithStore(rows cache.Rows, reads, writes transfer, cause Cause) event.Event {
	tickets := l.fetch(reads)
	l.export(rows, writes, cause)
	if tickets.Len() > 0 {
		l.s.Wait(l.in.done)
		cache.Copy(l.s, rows, reads.slots, l.inbox(), tickets, reads.count)
	}
	return l.s.Record()
}

// export writes rows straight to the store.
func (l *lower) export(rows cache.Rows, writes transfer, cause Cause) {
	if n := writes.keys.Len(); n > 0 && l.out.open(l.s, n, l.cfg.Stride) {
		cache.Export(l.s, l.out.Outbox, writes.keys, rows, writes.slots, writes.count)
		l.store(cause)
	}
}

// store has the store write the outbox.
func (l *lower) store(cause Cause) {
	l.out.post(l.s, l.cfg.Stride, func(ctx context.Context, keys []int64, rows []float32, fills int) error {
		return l.cfg.Backing.write(ctx, keys, rows, cause, fills)
	})
}

// fetch has the store read the keys that are left into the inbox. It returns each one's row there.
func (l *lower) fetch(reads transfer) (tickets acc.Buffer[int64]) {
	n := reads.keys.Len()
	if n == 0 || !l.in.open(l.s, n, l.cfg.Stride) {
		return tickets
	}
	tickets = scratch.Grow(l.s, &l.tickets, n)
	launchListMisses(l.s, acc.Over(n), l.in.Keys, l.in.Count, tickets, reads.keys, reads.count)
	if l.out.done != nil {
		l.in.stream.Wait(l.out.done)
	}
	l.in.post(l.s, l.cfg.Stride, func(ctx context.Context, keys []int64, rows []float32, _ int) error {
		l.found = slices.Grow(l.found[:0], len(keys))
		return l.cfg.Backing.read(ctx, keys, rows, l.found[:len(keys)])
	})
	return tickets
}

func (l *lower) inbox() cache.Rows { return cache.Rows{Lines: l.in.Rows, Stride: l.cfg.Stride} }

// listMisses appends the keys that are not negative to list, and gives each its place there.
//
//suri:kernel
func listMisses(t *device.Thread, list []int64, listed []int32, tickets, keys []int64, count []int32) {
	for i := range t.Grid(int(count[0])) {
		tickets[i] = -1
		if keys[i] >= 0 {
			at := device.AtomicAdd(&listed[0], 1)
			list[at], tickets[i] = keys[i], int64(at)
		}
	}
}

// stats reads the cache's counters into total. The event also waits for the store's writes, so that
// its counters are those of the same moment.
func (l *lower) stats(total *Totals) event.Event {
	if l.l2 != nil {
		total.L2Lines = l.l2.Lines()
		download(l.s, &total.L2, l.l2.Counters())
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
