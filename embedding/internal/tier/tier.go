package tier

//go:generate go tool surigen

import (
	"context"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// Memory is where a shard's rows live. Batches are retired in the order they were staged, and at
// most two are between the two calls. Neither call waits.
type Memory interface {
	// Stage starts to bring in the rows of keys, once after has completed. Negative keys are
	// skipped.
	Stage(b *Batch, keys acc.Buffer[int64], after event.Event)

	// Group starts to fill in the groups of a staged batch, if Stage has not.
	Group(b *Batch)

	// Retire ends b, whose rows are no longer in use once after has completed. Next is the batch
	// staged since, or nil; its Ready event may be replaced.
	Retire(b, next *Batch, after event.Event, trained bool)

	// Flush writes every modified row to the store, and waits.
	Flush(ctx context.Context) error

	// Sync waits for the work enqueued so far.
	Sync(ctx context.Context) error

	// Stats sets total to the shard's counters by the time the event completes.
	Stats(total *Totals) event.Event

	// Start makes the streams. Stop waits for them, and releases them and all scratch memory. The
	// rows stay until Free.
	Start() error
	Stop()
	Free()
}

// Config describes a shard.
type Config struct {
	Accelerator acc.Accelerator
	Name        string // a prefix for the names of its streams
	Rows        int64  // local keys are below this
	Stride      int
	L1, L2      int // lines
	Backing     Backing
}

// Totals are a shard's counters.
type Totals struct {
	L1, L2           cache.Counters
	L1Lines, L2Lines int
	Pad              PadCounters
	Times            Times // of L2
}

// PadCounters count what happens to rows that are trained in a pad.
type PadCounters struct {
	Positions int64 // ids that resolved to a pad
	Forwarded int64 // rows handed straight to the next batch
}

// A Batch is a shard's part of one batch. Its memory is reused by the batch after next.
type Batch struct {
	Rows    cache.Rows
	Slots   acc.Buffer[int64] // the row at each position
	Ready   event.Event       // the rows and Slots can be used; nil if they can as soon as the keys can
	Groups  Groups
	Grouped event.Event // Groups can be used; nil if Ready says so

	staged            event.Event
	slots, groupSlots acc.Buffer[int64]
	pad               acc.Buffer[float32]
}

// Free releases the batch's memory.
func (b *Batch) Free() {
	b.Groups.free()
	b.slots.Free()
	b.groupSlots.Free()
	b.pad.Free()
	*b = Batch{}
}

// newStream returns one of a shard's streams. One that runs kernels is urgent: they are short or
// confined to a few blocks, and a store call waits behind each.
func newStream(cfg Config, job string, priority stream.Priority) (stream.Stream, error) {
	return cfg.Accelerator.NewStream(stream.WithPriority(priority), stream.WithName(cfg.Name+job))
}

// closeStreams closes those of the streams that were made. Their errors are for Sync to report.
func closeStreams(streams ...*stream.Stream) {
	for _, s := range streams {
		if *s != nil {
			_ = (*s).Close()
			*s = nil
		}
	}
}
