package tier

import (
	"context"
	"fmt"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// Resident is a [Memory] that has every row on the device, at the slot of its key. The store, if
// there is one, is written only by Flush.
type Resident struct {
	lower
	rows     cache.Rows
	modified acc.Buffer[bool] // empty with no store
	grouper  grouper
}

// NewResident returns a Resident of zeros that has been started.
func NewResident(cfg Config) (*Resident, error) {
	if cfg.Rows > math.MaxInt/4/int64(cfg.Stride) {
		return nil, fmt.Errorf("%w: %d rows of %d bytes", acc.ErrOutOfMemory, cfg.Rows, 4*cfg.Stride)
	}
	r := &Resident{rows: cache.Rows{Stride: cfg.Stride}, grouper: grouper{order: newOrder(cfg.Rows, false)}}
	err := r.open(cfg)
	if err == nil {
		r.rows.Lines, err = acc.Alloc[float32](cfg.Accelerator, int(cfg.Rows)*cfg.Stride)
	}
	if err == nil && cfg.Backing.Store != nil {
		r.modified, err = acc.Alloc[bool](cfg.Accelerator, int(cfg.Rows))
	}
	if err != nil {
		r.Stop()
		r.Free()
		return nil, err
	}
	return r, nil
}

// Stage implements [Memory].
func (r *Resident) Stage(b *Batch, keys acc.Buffer[int64], after event.Event) {
	b.Rows, b.Slots, b.staged, b.Grouped = r.rows, keys, after, nil
}

// Group implements [Memory]. Only the update needs the groups, so the sort overlaps the forward pass.
func (r *Resident) Group(b *Batch) {
	r.s.Wait(b.staged)
	r.grouper.group(r.s, &b.Groups, b.Slots, acc.Buffer[int32]{})
	b.Groups.Slots, b.Grouped = b.Groups.Keys, r.s.Record()
}

// Retire implements [Memory].
func (r *Resident) Retire(b, _ *Batch, after event.Event, trained bool) {
	r.s.Wait(after)
	if trained && r.modified.Len() > 0 {
		launchMarkRows(r.s, acc.Over(b.Groups.Keys.Len()), r.modified, b.Groups.Keys)
	}
}

// Flush implements [Memory].
func (r *Resident) Flush(ctx context.Context) error {
	clean := func(s stream.Stream, list cache.Request, first int) {
		acc.Fill(s, list.Count, 0)
		launchCleanRows(s, acc.Over(list.Keys.Len()), list.Keys, list.Lines, list.Count, r.modified, first)
	}
	return r.drain(ctx, r.modified.Len(), clean, func(t transfer) { r.export(r.rows, t, ForFlushes) })
}

// Read copies whole rows from the local key first on, and waits.
func (r *Resident) Read(ctx context.Context, first int64, rows []float32) error {
	acc.Download(r.s, rows, r.span(first, len(rows)))
	return r.s.Sync(ctx)
}

// Write is the reverse of Read. The rows do not count as modified.
func (r *Resident) Write(ctx context.Context, first int64, rows []float32) error {
	acc.Upload(r.s, r.span(first, len(rows)), rows)
	return r.s.Sync(ctx)
}

func (r *Resident) span(first int64, words int) acc.Buffer[float32] {
	return r.rows.Lines.Slice(int(first)*r.cfg.Stride, int(first)*r.cfg.Stride+words)
}

// Stats implements [Memory].
func (r *Resident) Stats(total *Totals) event.Event { return r.stats(total) }

// Stop implements [Memory].
func (r *Resident) Stop() {
	r.stop()
	r.grouper.free()
}

// Free implements [Memory].
func (r *Resident) Free() {
	r.rows.Lines.Free()
	r.modified.Free()
}

//suri:kernel
func markRows(t *device.Thread, modified []bool, keys []int64) {
	for g := range t.Grid(len(keys)) {
		if keys[g] >= 0 {
			modified[keys[g]] = true
		}
	}
}

//suri:kernel
func cleanRows(t *device.Thread, keys, slots []int64, count []int32, modified []bool, first int) {
	for i := range t.Grid(min(len(keys), len(modified)-first)) {
		if key := int64(first + i); modified[key] {
			at := device.AtomicAdd(&count[0], 1)
			keys[at], slots[at], modified[key] = key, key, false
		}
	}
}
