package tier

//go:generate go tool surigen

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// Memory is where a shard's rows live. Batches are retired in the order they were staged, and at
// most two are between the two calls. Only Stop waits.
type Memory interface {
	// Stage starts to bring in the rows of keys, once after has completed.
	Stage(b *Batch, keys Keys, after event.Event)

	// Group starts to fill in the groups of a staged batch, if Stage has not.
	Group(b *Batch)

	// Retire ends b, whose rows are no longer in use once after has completed. Next is the batch
	// staged since, or nil; its Ready event may be replaced. Trained is the number of b's groups,
	// or 0 if the update was called off, or empty if there was none.
	Retire(b, next *Batch, after event.Event, trained acc.Buffer[int32])

	// Idle returns events that complete with the work enqueued so far, first causes of failure first.
	Idle() []event.Event

	// Hold holds later work until gate completes. The keeper may be used from the time that the
	// work so far is done until then.
	Hold(gate event.Event) *Keeper

	// OpenLedgers readies the memory for [Keeper.Cut]. Owe follows the Hold of a keeper that cuts. From
	// then until Settled, the batches in flight and all later ones pay before they change a row.
	OpenLedgers() error
	Owe(inFlight []*Batch)
	Settled()

	// Stream returns the stream on which batches are retired.
	Stream() stream.Stream

	// Stats sets total to the shard's counters by the time the event completes.
	Stats(total *Totals) event.Event

	// Start makes the streams. Stop waits for them, and releases them and all scratch memory. The
	// rows stay until Free.
	Start() error
	Stop()
	Free()
}

// Keys name rows. A negative key is skipped. In a tagged shard each has a tag: twice the index
// of its table, plus a bit that extends the key.
type Keys struct {
	Keys acc.Buffer[int64]
	Tags acc.Buffer[int32]
}

// Config describes a shard.
type Config struct {
	Accelerator acc.Accelerator
	Name        string // a prefix for the names of its streams
	Rows        int64  // local keys are below this, unless it is AnyKey
	Tagged      bool
	Tables      []Table
	Classes     []Class
	Backing     Backing
}

// A Class is the rows of one length. Each has caches of its own.
type Class struct {
	Stride int // words in a row
	L1, L2 int // lines
}

// widest returns the longest stride.
func (c Config) widest() (stride int) {
	for _, class := range c.Classes {
		stride = max(stride, class.Stride)
	}
	return stride
}

// unit returns the words from one slot to the next. With one class, a row takes one slot.
func (c Config) unit() int {
	if len(c.Classes) == 1 {
		return c.Classes[0].Stride
	}
	return 4
}

// Totals are a shard's counters.
type Totals struct {
	Classes []ClassTotals
	Pad     PadCounters
	Times   Times // of L2
}

// ClassTotals are the counters of the caches of a class, and their actual sizes.
type ClassTotals struct {
	Class
	InL1, InL2 cache.Counters
}

// PadCounters count what happens to rows that are trained in a pad.
type PadCounters struct {
	Positions int64 // ids that resolved to a pad
	Forwarded int64 // rows handed straight to the next batch
}

// A Batch is a shard's part of one batch. Its memory is reused by the batch after next.
type Batch struct {
	Rows    cache.Rows        // of all classes; Stride is the longest
	Slots   acc.Buffer[int64] // the row at each position
	Ready   event.Event       // the rows and Slots can be used; nil if they can as soon as the keys can
	Groups  Groups
	Grouped event.Event // Groups can be used; nil if Ready says so

	keys              Keys
	tables            acc.Buffer[Table]
	staged            event.Event
	partition         partitionBuffers // with several classes
	order, starts     acc.Buffer[int32]
	slots, groupSlots acc.Buffer[int64]
	pad               acc.Buffer[float32]
}

// rowsOf returns the batch's rows as those of one class.
func (b *Batch) rowsOf(l level) cache.Rows {
	rows := b.Rows
	rows.Stride = l.stride
	return rows
}

// Free releases the batch's memory.
func (b *Batch) Free() {
	b.Groups.free()
	b.slots.Free()
	b.groupSlots.Free()
	b.pad.Free()
	b.order.Free()
	b.starts.Free()
	*b = Batch{}
}

// newStream returns one of a shard's streams. One that runs kernels is urgent: they are short or
// confined to a few blocks, and a store call waits behind each.
func newStream(cfg Config, job string, priority stream.Priority) (stream.Stream, error) {
	return cfg.Accelerator.NewStream(stream.WithPriority(priority), stream.WithName(cfg.Name+job))
}

// closeStreams closes those of the streams that were made. Their errors are for Idle to report.
func closeStreams(streams ...*stream.Stream) {
	for _, s := range streams {
		if *s != nil {
			_ = (*s).Close()
			*s = nil
		}
	}
}
