package tier

import (
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// A Table is what a shard knows of one table.
type Table struct {
	FirstKey int64 // local; tables without tags are runs of keys, in order
	Class    int32
	Stride   int32
	Frozen   bool // its rows are never modified
	Stamped  bool // its rows end in a Stamp
	Hidden   bool // HideUnseen applies to it

	endKey, firstSlot int64 // in a Resident
}

// A catalog finds the tables of a list of keys.
type catalog struct {
	tables []Table
	keys   []int64
	tags   []int32
}

// catalogOf returns the catalog of some of a batch's keys.
func (b *Batch) catalogOf(k Keys) catalogBuffers {
	return catalogBuffers{tables: b.tables, keys: k.Keys, tags: k.Tags}
}

// frozenAmong returns a catalog of keys that is good only for asking whether they are frozen.
func (l *lower) frozenAmong(k Keys) catalogBuffers {
	c := catalogBuffers{keys: k.Keys, tags: k.Tags}
	if slices.ContainsFunc(l.cfg.Tables, func(t Table) bool { return t.Frozen }) {
		c.tables = l.tables
	}
	return c
}

func (c catalog) frozen(i int) bool { return len(c.tables) > 0 && c.table(i).Frozen }

// table returns the table of key i, which is not skipped.
func (c catalog) table(i int) Table {
	if len(c.tags) > 0 {
		return c.tables[c.tags[i]>>1]
	}
	table := 0
	for n := len(c.tables); n > 1; n -= n / 2 {
		if c.tables[table+n/2].FirstKey <= c.keys[i] {
			table += n / 2
		}
	}
	return c.tables[table]
}

// A Stamp says when a row was last written. A row that never was has a zero Stamp.
type Stamp struct {
	Step   int64
	Commit uint32 // the number of the first commit to hold the row as it is
}

// StampWords is the length of a [Stamp] at the end of a row: its commit, and then its step, low
// half first.
const StampWords = 3

// StampOf returns the stamp of a row.
func StampOf(row []float32) Stamp {
	word := func(i int) uint32 { return device.BitCast[uint32](row[len(row)-StampWords+i]) }
	return Stamp{Commit: word(0), Step: int64(word(1)) | int64(word(2))<<32}
}

// Put sets the stamp of a row.
func (s Stamp) Put(row []float32) {
	words := row[len(row)-StampWords:]
	words[0] = device.BitCast[float32](s.Commit)
	words[1], words[2] = device.BitCast[float32](uint32(s.Step)), device.BitCast[float32](uint32(s.Step>>32))
}

// slotted is a batch's rows as kernels see them.
type slotted struct {
	lines, pad []float32
	unit       int
}

func (b *Batch) slotted() slottedBuffers {
	return slottedBuffers{lines: b.Rows.Lines, pad: b.Rows.Pad, unit: b.Rows.Unit}
}

func (r slotted) row(slot int64, of Table) []float32 {
	words, first := r.lines, int(slot)*r.unit
	if first >= len(words) {
		words, first = r.pad, first-len(words)
	}
	return words[first : first+int(of.Stride)]
}

// Stamp stamps the rows of the first trained[0] groups, on a stream that has just updated them.
func (b *Batch) Stamp(s stream.Stream, trained acc.Buffer[int32], stamp Stamp) {
	g := &b.Groups
	launchStampRows(s, acc.Over(g.Slots.Len()), b.slotted(), g.Slots, trained, b.catalogOf(g.Keys), stamp)
}

//suri:kernel
func stampRows(t *device.Thread, rows slotted, slots []int64, count []int32, c catalog, stamp Stamp) {
	for g := range t.Grid(int(count[0])) {
		if slots[g] < 0 {
			continue
		}
		if table := c.table(g); table.Stamped && !table.Frozen {
			stamp.Put(rows.row(slots[g], table))
		}
	}
}

// HideUnseen skips the positions whose row has never been written, in the tables that ask for
// that. The batch must be ready on s, and cannot be trained afterwards.
func (b *Batch) HideUnseen(s stream.Stream) {
	launchHideUnseen(s, acc.Over(b.Slots.Len()), b.slotted(), b.Slots, b.catalogOf(b.keys))
}

//suri:kernel
func hideUnseen(t *device.Thread, rows slotted, slots []int64, c catalog) {
	for i := range t.Grid(len(slots)) {
		if slots[i] < 0 {
			continue
		}
		if table := c.table(i); table.Hidden && StampOf(rows.row(slots[i], table)).Commit == 0 {
			slots[i] = -1
		}
	}
}
