package embedding

import (
	"context"
	"expvar"
	"time"

	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels/cache"
)

// Stats are totals over all shards since Open. When a set has too few lines, timing decides which
// keys get them, so the tiers' counters may differ a little from run to run.
type Stats struct {
	Batches, IDs       int64
	BadIDs, BadOffsets int64

	L1, L2 CacheStats
	Store  StoreStats

	// PadIDs counts the ids whose row got no line in L1, and was used in its batch's pad.
	// Forwarded counts the rows that went from a pad straight to the next batch.
	PadIDs, Forwarded int64
}

// CacheStats are the counters of one tier. A key counts once in a batch, however often it occurs.
type CacheStats struct {
	Lookups, Hits int64
	Conflicts     int64 // keys that could get no line
	Spared        int64 // those conflicts that left alone a line of the batch before
	Evictions     int64 // rows that lost their line
	WriteBacks    int64 // those evictions that were modified, and so handed down

	Bytes, FreeBytes int64 // of rows
}

// HitRate returns the fraction of lookups that hit, or 0 if there were none.
func (c CacheStats) HitRate() float64 { return float64(c.Hits) / float64(max(c.Lookups, 1)) }

// StoreStats count the rows that the tiers have moved to and from the store.
type StoreStats struct {
	Reads, Writes       int64
	ReadTime, WriteTime time.Duration
	Unseen              int64 // rows read that the store did not have

	// The writes, by what led to them: making room for a batch, emptying a pad or a Set, a flush.
	Evicted, Retired, Flushed Traffic
}

// Traffic is a number of rows and the time that the store took over them.
type Traffic struct {
	Rows int64
	Time time.Duration
}

func (c *CacheStats) add(n cache.Counters, lines, stride int) {
	c.Lookups += n.Hits + n.Misses
	c.Hits += n.Hits
	c.Conflicts += n.Conflicts
	c.Spared += n.Spared
	c.Evictions += n.Evictions
	c.WriteBacks += n.WriteBacks
	c.Bytes += int64(lines) * int64(4*stride)
	c.FreeBytes += (int64(lines) - n.Occupied) * int64(4*stride)
}

func storeStats(c *tier.StoreCounters) StoreStats {
	load := func(t *tier.Traffic) Traffic { return Traffic{t.Rows.Load(), time.Duration(t.Nanoseconds.Load())} }
	reads, evicted, retired, flushed := load(&c.Reads), load(&c.Writes[tier.Evicted]), load(&c.Writes[tier.Retired]), load(&c.Writes[tier.Flushed])
	return StoreStats{
		Reads: reads.Rows, ReadTime: reads.Time, Unseen: c.Unseen.Load(),
		Writes: evicted.Rows + retired.Rows + flushed.Rows, WriteTime: evicted.Time + retired.Time + flushed.Time,
		Evicted: evicted, Retired: retired, Flushed: flushed,
	}
}

// Stats returns the counters as they are after the steps enqueued so far. It does not hold up
// another goroutine's steps while it waits.
func (t *Tables) Stats(ctx context.Context) (Stats, error) {
	if err := t.enter(); err != nil {
		return Stats{}, err
	}
	stats := Stats{Batches: t.checker.Batches(), IDs: t.ids}
	status, totals := new(input.Status), make([]tier.Totals, len(t.shards))
	t.checked.order(t.admin)
	t.checker.Status(t.admin, status)
	t.checked = markOf(t.admin) // the next checks write the status
	events := []event.Event{t.checked.event}
	for i, sh := range t.shards {
		events = append(events, sh.memory.Stats(&totals[i]))
	}
	t.mu.Unlock()

	if err := event.All(ctx, events...); err != nil {
		return Stats{}, err
	}
	stats.BadIDs, stats.BadOffsets, stats.Store = status.BadIDs, status.BadOffsets, storeStats(&t.store)
	for _, total := range totals {
		stats.L1.add(total.L1, total.L1Lines, t.format.stride)
		stats.L2.add(total.L2, total.L2Lines, t.format.stride)
		stats.PadIDs += total.Pad.Positions
		stats.Forwarded += total.Pad.Forwarded
	}
	return stats, nil
}

// varTimeout is how long a reader of [Tables.Var] waits for the steps ahead of it.
const varTimeout = 5 * time.Second

// Var returns the tables' [Stats] as a variable for [expvar.Publish].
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
