package tier

import (
	"errors"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
)

// A commit in the background copies on write. [Keeper.Cut] marks the modified rows as unmodified, and
// enters them in ledgers as owed to the commit. Each is then paid, which is to hand it to the store:
// by a step just before that can change or evict it, or else by [Keeper.Pay].
//
// No key is owed by two holders, and a row is paid before any newer version of it exists.

// A ledger has, for each line of a holder that owes its row, one more than the key; else 0.
type ledger struct {
	rows        cache.Rows
	keys        acc.Buffer[int64]
	tags        acc.Buffer[int32]
	first, step int64 // the slot of line 0, and how many a line takes
}

type debts struct {
	keys        []int64
	tags        []int32
	first, step int64
}

func (d *ledger) bind() debtsBuffers {
	return debtsBuffers{keys: d.keys, tags: d.tags, first: d.first, step: d.step}
}

// ledgers are those of a shard, in the order of its stacks.
type ledgers struct {
	byStack [][]*ledger
	owing   bool // steps must pay; belongs to whoever enqueues
	made    bool

	work requestMemory
	next struct{ ledger, line int } // where Pay goes on; belongs to the keepers
}

// newLedger returns one that has no memory yet.
func newLedger(rows cache.Rows, first, step int64) *ledger {
	return &ledger{rows: rows, first: first, step: step}
}

// OpenLedgers allocates the ledgers, the first time.
func (l *lower) OpenLedgers() error {
	if l.ledgers.made {
		return nil
	}
	var all error
	for _, d := range l.ledgers.all() {
		var errs [2]error
		lines := d.rows.Lines.Len() / d.rows.Stride
		if d.keys, errs[0] = acc.Alloc[int64](l.cfg.Accelerator, lines); l.cfg.Tagged {
			d.tags, errs[1] = acc.Alloc[int32](l.cfg.Accelerator, lines)
		}
		all = errors.Join(all, errs[0], errs[1])
	}
	if l.ledgers.made = all == nil; all != nil {
		l.ledgers.free()
	}
	return all
}

// owe is Owe for batches that have their groups.
func (l *lower) owe(grouped []*Batch) {
	l.ledgers.owing = true
	for _, b := range grouped {
		l.payFor(b)
	}
}

// payFor pays for a batch's rows, and has its update wait for that.
func (l *lower) payFor(b *Batch) {
	for _, stack := range l.ledgers.byStack {
		l.pay(stack[0], b.Groups.Slots, b.Groups.Count)
	}
	b.Grouped = l.s.Record()
}

// Settled says that nothing is owed any more.
func (l *lower) Settled() { l.ledgers.owing = false }

func (ls *ledgers) all() (all []*ledger) {
	for _, stack := range ls.byStack {
		all = append(all, stack...)
	}
	return all
}

func (ls *ledgers) free() {
	for _, d := range ls.all() {
		scratch.Free(&d.keys)
		scratch.Free(&d.tags)
	}
}

// pay hands to the store what a ledger owes among some slots. Those of other holders are skipped.
func (l *lower) pay(d *ledger, slots acc.Buffer[int64], count acc.Buffer[int32]) {
	n, stride := slots.Len(), d.rows.Stride
	if !l.ledgers.owing || n == 0 {
		return
	}
	s, m := l.s, &l.ledgers.work
	owed := transfer{keys: Keys{Keys: scratch.Grow(s, &m.victims, n)}, slots: scratch.Grow(s, &m.lines, n)}
	if l.cfg.Tagged {
		owed.keys.Tags = scratch.Grow(s, &m.victimTags, n)
	}
	launchTakeDebts(s, acc.Over(n), owed.bind(), d.bind(), slots, count)
	for lo, part := 0, max(l.out.Rows.Len(), flushWords, stride)/stride; lo < n; lo += part {
		if t := owed.slice(lo, min(lo+part, n)); l.out.open(s, t.slots.Len(), stride, l.cfg.Tagged) {
			cache.ExportTagged(s, l.out.Outbox, t.keys.Keys, t.keys.Tags, d.rows, t.slots, t.count)
			l.store(stride, backing.ForFlushes)
		}
	}
}

// Cut has the modified rows owed instead. Nothing may be owed before it. No row moves but from one
// cache to its old copy in the next.
func (k *Keeper) Cut() error {
	if err := k.start(); err != nil {
		return err
	}
	k.ledgers.next.ledger, k.ledgers.next.line = 0, 0
	for i, stack := range k.stacks {
		for j, h := range stack {
			for first := 0; first < h.Lines(); first += flushLines {
				modified := k.clean(h, first)
				k.refresh(stack[j:], modified)
				launchEnterDebts(k.s, acc.Over(modified.slots.Len()), k.ledgers.byStack[i][j].bind(), modified.bind())
			}
		}
	}
	return k.sync()
}

// Pay hands about so many words of owed rows to the store, and reports whether that was all.
func (k *Keeper) Pay(words int) (done bool, err error) {
	if err := k.start(); err != nil {
		return false, err
	}
	for all, next := k.ledgers.all(), &k.ledgers.next; next.ledger < len(all); {
		d := all[next.ledger]
		if next.line >= d.keys.Len() {
			next.ledger, next.line = next.ledger+1, 0
			continue
		}
		if words <= 0 {
			return false, k.sync()
		}
		lines := min(d.keys.Len()-next.line, flushLines)
		r := k.list(min(max(words/d.rows.Stride, 1), lines))
		owed := transfer{Keys{r.Keys, r.Tags}, r.Lines, scratch.Grow(k.s, &k.count, 1)}
		acc.Fill(k.s, owed.count, 0)
		launchListDebts(k.s, acc.Over(lines), owed.bind(), d.bind(), next.line, lines)
		found := k.export(d.rows, owed)
		if k.lost != nil {
			return false, k.lost
		}
		if words -= min(found, r.Keys.Len()) * d.rows.Stride; found <= r.Keys.Len() {
			next.line += lines
		}
	}
	return true, k.sync()
}

// take moves the debt of a line to position i of a list.
func (d debts) take(line int64, list groupList, i int) {
	list.keys[i], list.slots[i], d.keys[line] = d.keys[line]-1, line, 0
	if len(d.tags) > 0 {
		list.tags[i] = d.tags[line]
	}
}

//suri:kernel
func enterDebts(t *device.Thread, d debts, modified groupList) {
	for i := range t.Grid(int(modified.count[0])) {
		line := modified.slots[i]
		if d.keys[line] = modified.keys[i] + 1; len(d.tags) > 0 {
			d.tags[line] = modified.tags[i]
		}
	}
}

// takeDebts lists, position by position, the debts of some distinct slots. The count is optional.
//
//suri:kernel
func takeDebts(t *device.Thread, owed groupList, d debts, slots []int64, count []int32) {
	for i := range t.Grid(len(slots)) {
		if owed.keys[i] = -1; len(count) > 0 && i >= int(count[0]) || slots[i] < d.first {
			continue
		}
		if line := (slots[i] - d.first) / d.step; line < int64(len(d.keys)) && d.keys[line] != 0 {
			d.take(line, owed, i)
		}
	}
}

// listDebts counts the debts of n lines from first on, and takes as many as the list has room for.
//
//suri:kernel
func listDebts(t *device.Thread, owed groupList, d debts, first, n int) {
	for i := range t.Grid(n) {
		if line := int64(first + i); d.keys[line] != 0 {
			if at := int(device.AtomicAdd(&owed.count[0], 1)); at < len(owed.keys) {
				d.take(line, owed, at)
			}
		}
	}
}
