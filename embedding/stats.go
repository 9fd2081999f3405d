package embedding

import (
	"context"
	"expvar"
	"time"

	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels/cache"
)

// Stats are totals over all shards since Open. When a set has too few lines, timing decides which
// keys get them, so the tiers' counters may differ a little from run to run.
type Stats struct {
	_ [0]func() // leaves room for fields that cannot be compared

	Batches, IDs       int64
	BadIDs, BadOffsets int64

	NonFiniteRows  int64 // updates of a row that left a NaN or an infinity in it
	NonFiniteSteps int64 // steps that changed no row because of [Config.NonFinite]

	L1    L1Stats
	L2    L2Stats
	Store StoreStats
}

// TierStats are the counters that both caches have. A key counts once in a batch, however often it
// occurs.
type TierStats struct {
	Lookups, Hits, Misses int64
	HitRate               float64 // Hits over Lookups, or 0 if there were none

	Conflicts  int64 // keys that could get no line
	Evictions  int64 // rows that lost their line
	WriteBacks int64 // those evictions that were modified, and so handed down

	Bytes, FreeBytes int64 // of rows
}

// L1Stats are the counters of the cache on the device. A row that can get no line there is used in
// its batch's pad.
type L1Stats struct {
	TierStats
	ConflictIDs int64 // the occurrences of the Conflicts
	Spared      int64 // those Conflicts that left alone a line of the batch before
	Forwarded   int64 // rows that went from a pad straight to the next batch
}

// L2Stats are the counters of the cache in host memory.
//
// The times are by the device's clock, on a stream that runs beside the caller's. Reading that clock
// is not free, so they are estimates: after the first 17 batches, one in 17 is timed and counts for all,
// so they lag by up to 16 batches. With no L2 they are zero.
type L2Stats struct {
	TierStats
	LookupTime time.Duration // finding keys, and lines for the rows that L1 hands down
	CopyTime   time.Duration // moving rows to and from L1
	FillTime   time.Duration // making room for the rows read from the store, and putting them in
	WaitTime   time.Duration // held up by the store
}

// StoreStats count the rows that the tiers have moved to and from the store.
type StoreStats struct {
	Reads, Writes       int64
	ReadTime, WriteTime time.Duration
	Unseen              int64 // rows read that the store did not have

	// The writes, by what led to them. Where two causes share a call, its time is split by rows.
	ForFills   Traffic // L2 made room for rows read from the store
	ForVictims Traffic // L1 evicted rows
	ForPads    Traffic // a batch's pad was emptied, or a [Cache] was given rows
	ForFlushes Traffic // a flush or a commit

	QueuedBytes int64       // of rows that wait in memory for the store, after [Tables.StartCommit]
	Engine      store.Stats // as of now
}

// Traffic is a number of rows and the time that the store took over them.
type Traffic struct {
	Rows int64
	Time time.Duration
}

// add adds a shard's totals.
func (s *Stats) add(total *tier.Totals) {
	for _, class := range total.Classes {
		s.L1.add(class.InL1, class.L1, class.Stride)
		s.L1.Spared += class.InL1.Spared
		s.L2.add(class.InL2, class.L2, class.Stride)
	}
	s.L1.ConflictIDs += total.Pad.Positions
	s.L1.Forwarded += total.Pad.Forwarded

	s.L2.LookupTime += total.Times[tier.Lookup]
	s.L2.CopyTime += total.Times[tier.Copy]
	s.L2.FillTime += total.Times[tier.Fill]
	s.L2.WaitTime += total.Times[tier.Wait]
}

func (s *TierStats) add(n cache.Counters, lines, stride int) {
	s.Hits += n.Hits
	s.Misses += n.Misses
	s.Lookups = s.Hits + s.Misses
	s.HitRate = float64(s.Hits) / float64(max(s.Lookups, 1))
	s.Conflicts += n.Conflicts
	s.Evictions += n.Evictions
	s.WriteBacks += n.WriteBacks
	s.Bytes += int64(lines) * int64(4*stride)
	s.FreeBytes += (int64(lines) - n.Occupied) * int64(4*stride)
}

// storeStats reads the counters of the calls to st, which may be nil.
func storeStats(st store.Store, q *backing.Queue) StoreStats {
	if st == nil {
		return StoreStats{}
	}
	load := func(t *backing.Traffic) Traffic { return Traffic{t.Rows.Load(), time.Duration(t.Nanoseconds.Load())} }
	reads := load(&q.Reads)
	s := StoreStats{
		Reads: reads.Rows, ReadTime: reads.Time, Unseen: q.Unseen.Load(),
		ForFills: load(&q.Writes[backing.ForFills]), ForVictims: load(&q.Writes[backing.ForVictims]),
		ForPads: load(&q.Writes[backing.ForPads]), ForFlushes: load(&q.Writes[backing.ForFlushes]),
		QueuedBytes: int64(q.Bytes()), Engine: st.Stats(),
	}
	for _, t := range []Traffic{s.ForFills, s.ForVictims, s.ForPads, s.ForFlushes} {
		s.Writes, s.WriteTime = s.Writes+t.Rows, s.WriteTime+t.Time
	}
	return s
}

// Stats returns the counters as they are after the steps enqueued so far. It does not hold up
// another goroutine's steps while it waits. Across ranks, they are this rank's own.
func (t *Tables) Stats(ctx context.Context) (Stats, error) {
	if err := t.enter(); err != nil {
		return Stats{}, err
	}
	s, done := t.admin, func() {}
	if t.ranks != nil {
		var err error
		if done, err = t.ranks.await(ctx); err != nil {
			t.mu.Unlock()
			return Stats{}, err
		}
		s = t.ranks.status
	}
	stats := Stats{Batches: t.checker.Batches(), IDs: t.ids}
	status, totals := new(input.Status), make([]tier.Totals, len(t.shards))
	t.checked.order(s)
	t.checker.Status(s, status)
	t.checked = markOf(s) // the next checks write the status
	meters := t.readMeters()
	events := []event.Event{t.checked.event}
	for i, sh := range t.shards {
		events = append(events, sh.memory.Stats(&totals[i]))
	}
	t.mu.Unlock()
	done()

	if err := event.All(ctx, append(events, meters.events...)...); err != nil {
		return Stats{}, err
	}
	stats.BadIDs, stats.BadOffsets, stats.Store = status.BadIDs, status.BadOffsets, storeStats(t.cfg.Store, t.queue)
	stats.NonFiniteRows, stats.NonFiniteSteps = meters.rows().Count, meters.steps.Count
	for i := range totals {
		stats.add(&totals[i])
	}
	return stats, nil
}

// varTimeout is how long a reader of [Tables.Var] waits for the steps ahead of it.
const varTimeout = 5 * time.Second

// Var returns the tables' [Stats] as a variable for [expvar.Publish]. Its JSON has the names of the
// fields, with times in nanoseconds, or else only an "error".
func (t *Tables) Var() expvar.Var {
	return expvar.Func(func() any {
		ctx, cancel := context.WithTimeout(context.Background(), varTimeout)
		defer cancel()
		stats, err := t.Stats(ctx)
		if err != nil {
			return map[string]string{"error": err.Error()}
		}
		return stats
	})
}
