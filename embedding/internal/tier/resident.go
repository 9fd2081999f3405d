package tier

import (
	"fmt"
	"math"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// Resident is a [Memory] that has every row on the device, in the order of their keys, which have
// no tags. The store, if there is one, is written only by a [Keeper].
type Resident struct {
	lower
	rows     cache.Rows
	modified acc.Buffer[bool] // by key; empty with no store
	runs     []run
	runOf    []int // by table
	grouper  grouper
}

// A run is the rows of neighbouring tables of one class. Its lines are its keys, less the first.
type run struct {
	firstKey int64
	rows     cache.Rows
	modified acc.Buffer[bool]
}

// NewResident returns a Resident of zeros that has been started.
func NewResident(cfg Config) (*Resident, error) {
	if cfg.Rows > math.MaxInt/4/int64(cfg.widest()) {
		return nil, fmt.Errorf("%w: %d rows of up to %d bytes", acc.ErrOutOfMemory, cfg.Rows, 4*cfg.widest())
	}
	r := &Resident{rows: cache.Rows{Stride: cfg.widest(), Unit: cfg.unit()}, grouper: grouper{order: newOrder(cfg.Rows, false)}}
	cfg.Tables = slices.Clone(cfg.Tables)
	words := 0
	for i, table := range cfg.Tables {
		cfg.Tables[i].endKey, cfg.Tables[i].firstSlot = cfg.endKey(i), int64(words/r.rows.Unit)
		words += int(cfg.endKey(i)-table.FirstKey) * int(table.Stride)
	}
	err := r.open(cfg)
	if err == nil {
		r.rows.Lines, err = acc.Alloc[float32](cfg.Accelerator, words)
	}
	if err == nil && cfg.Backing.Queue != nil {
		r.modified, err = acc.Alloc[bool](cfg.Accelerator, int(cfg.Rows))
	}
	if err != nil {
		r.Stop()
		r.Free()
		return nil, err
	}
	r.findRuns()
	return r, nil
}

// endKey returns the key that follows those of a table.
func (c Config) endKey(table int) int64 {
	if table+1 == len(c.Tables) {
		return c.Rows
	}
	return c.Tables[table+1].FirstKey
}

func (r *Resident) findRuns() {
	tables, first := r.cfg.Tables, 0
	for last := range tables {
		if r.runOf = append(r.runOf, len(r.runs)); last+1 < len(tables) && tables[last+1].Class == tables[last].Class {
			continue
		}
		from, to, stride := int(tables[first].FirstKey), int(tables[last].endKey), int(tables[first].Stride)
		word := int(tables[first].firstSlot) * r.rows.Unit
		run := run{firstKey: int64(from), rows: cache.Rows{Lines: r.rows.Lines.Slice(word, word+(to-from)*stride), Stride: stride}}
		if r.modified.Len() > 0 {
			run.modified = r.modified.Slice(from, to)
		}
		owed := newLedger(run.rows, tables[first].firstSlot, int64(stride/r.rows.Unit))
		r.ledgers.byStack = append(r.ledgers.byStack, []*ledger{owed})
		r.runs, first = append(r.runs, run), last+1
	}
}

// Stage implements [Memory]. With one class, a key is a slot.
func (r *Resident) Stage(b *Batch, keys Keys, after event.Event) {
	b.Rows, b.keys, b.tables, b.staged, b.Grouped = r.rows, keys, r.tables, after, nil
	if b.Slots = keys.Keys; len(r.runs) > 1 {
		r.s.Wait(after)
		b.Slots = r.locate(b, &b.slots, keys)
		b.Ready = r.s.Record()
	}
}

// Group implements [Memory]. Only the update needs the groups, so the sort overlaps the forward pass.
func (r *Resident) Group(b *Batch) {
	g := &b.Groups
	r.s.Wait(b.staged)
	r.grouper.group(r.s, g, b.keys, acc.Buffer[int32]{})
	if g.Slots = g.Keys.Keys; len(r.runs) > 1 {
		g.Slots = r.locate(b, &b.groupSlots, g.Keys)
	}
	r.payFor(b)
}

// locate returns the slots of keys, in the given memory.
func (r *Resident) locate(b *Batch, memory *acc.Buffer[int64], keys Keys) acc.Buffer[int64] {
	slots := scratch.Grow(r.s, memory, keys.Keys.Len())
	launchLocate(r.s, acc.Over(slots.Len()), slots, b.catalogOf(keys))
	return slots
}

// Retire implements [Memory].
func (r *Resident) Retire(b, _ *Batch, after event.Event, trained acc.Buffer[int32]) {
	r.s.Wait(after)
	if trained.Len() > 0 && r.modified.Len() > 0 {
		launchMarkRows(r.s, acc.Over(b.Groups.Slots.Len()), r.modified, trained, r.frozenAmong(b.Groups.Keys))
	}
}

// Hold implements [Memory].
func (r *Resident) Hold(gate event.Event) *Keeper {
	k := r.hold(gate)
	for _, run := range r.runs {
		k.stacks = append(k.stacks, stack{run})
	}
	k.stackOf = func(table int) int { return r.runOf[table] }
	return k
}

// Owe implements [Memory]. A batch that has no groups yet pays when it gets them.
func (r *Resident) Owe(inFlight []*Batch) {
	r.owe(slices.DeleteFunc(inFlight, func(b *Batch) bool { return b.Grouped == nil }))
}

// Stats implements [Memory].
func (r *Resident) Stats(total *Totals) event.Event {
	total.Classes = make([]ClassTotals, len(r.levels))
	return r.stats(total)
}

// Stop implements [Memory].
func (r *Resident) Stop() {
	r.stop()
	r.grouper.free()
}

// Free implements [Memory].
func (r *Resident) Free() {
	r.rows.Lines.Free()
	r.modified.Free()
	r.free()
}

// Lines implements [holder].
func (r run) Lines() int { return r.rows.Lines.Len() / r.rows.Stride }

// Rows implements [holder].
func (r run) Rows() cache.Rows { return r.rows }

// Clean implements [holder].
func (r run) Clean(s stream.Stream, list cache.Request, first int) {
	acc.Fill(s, list.Count, 0)
	launchCleanRows(s, acc.Over(list.Keys.Len()), list.Keys, list.Lines, list.Count, r.modified, first, r.firstKey)
}

// CleanKeys implements [holder].
func (r run) CleanKeys(s stream.Stream, list cache.Request) {
	launchCleanRowsOf(s, acc.Over(list.Keys.Len()), list.Keys, list.Lines, list.Victims, r.modified, r.firstKey)
}

// locate seldom searches, as neighbouring keys are mostly of one table.
//
//suri:kernel
func locate(t *device.Thread, slots []int64, c catalog) {
	const unit = 4
	var table Table
	for i := range t.Grid(len(slots)) {
		key := c.keys[i]
		if slots[i] = -1; key < 0 {
			continue
		}
		if key < table.FirstKey || key >= table.endKey {
			table = c.table(i)
		}
		slots[i] = table.firstSlot + (key-table.FirstKey)*int64(table.Stride/unit)
	}
}

//suri:kernel
func markRows(t *device.Thread, modified []bool, count []int32, c catalog) {
	for g := range t.Grid(int(count[0])) {
		if c.keys[g] >= 0 && !c.frozen(g) {
			modified[c.keys[g]] = true
		}
	}
}

//suri:kernel
func cleanRows(t *device.Thread, keys, lines []int64, count []int32, modified []bool, first int, firstKey int64) {
	for i := range t.Grid(min(len(keys), len(modified)-first)) {
		if line := int64(first + i); modified[line] {
			at := device.AtomicAdd(&count[0], 1)
			keys[at], lines[at], modified[line] = firstKey+line, line, false
		}
	}
}

//suri:kernel
func cleanRowsOf(t *device.Thread, keys, lines, victims []int64, modified []bool, firstKey int64) {
	for i := range t.Grid(len(keys)) {
		line := keys[i] - firstKey
		if lines[i], victims[i] = line, -1; len(modified) > 0 && modified[line] {
			victims[i], modified[line] = keys[i], false
		}
	}
}
