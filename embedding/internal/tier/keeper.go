package tier

import (
	"cmp"
	"context"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// These bound a flush's memory.
const (
	flushLines = 1 << 20 // lines searched at once
	flushWords = 1 << 22 // words written at once
)

// A Keeper moves rows between a [Memory] that is being held, the host and the store. It has a
// stream of its own, and its calls wait.
//
// Once a row counts as written, it must be. So a context stops a call only between such moves,
// and a move that fails has lost rows.
type Keeper struct {
	cfg     Config
	tray    *mailbox
	ledgers *ledgers
	stacks  []stack
	stackOf func(table int) int

	s                  stream.Stream
	keys               acc.Buffer[int64]
	tags, count        acc.Buffer[int32]
	request, refreshed requestMemory
	lost               error
}

// A holder is a cache, or a run of a [Resident]. [cache.Cache] has the methods' contracts.
type holder interface {
	Lines() int
	Rows() cache.Rows
	Clean(s stream.Stream, r cache.Request, first int)
	CleanKeys(s stream.Stream, r cache.Request)
}

// A stack is the holders of some keys, the newest copy first.
type stack []holder

func (l *lower) hold(gate event.Event) *Keeper {
	l.s.Wait(gate)
	return &Keeper{cfg: l.cfg, tray: &l.tray, ledgers: &l.ledgers}
}

// holdCaches is Hold for L2 under optional caches. The keeper gets copies of them as they are in
// this round, since later rounds may be begun while it works.
func (l *lower) holdCaches(gate event.Event, l1 []*cache.Cache) *Keeper {
	k := l.hold(gate)
	k.stacks = make([]stack, len(l.levels))
	for class, level := range l.levels {
		if l1 != nil {
			k.stacks[class] = append(k.stacks[class], new(*l1[class]))
		}
		if level.l2 != nil {
			k.stacks[class] = append(k.stacks[class], new(*level.l2))
		}
	}
	k.stackOf = func(table int) int { return int(k.cfg.Tables[table].Class) }
	return k
}

// Close releases the keeper. It returns the error of a move that lost rows.
func (k *Keeper) Close() error {
	closeStreams(&k.s)
	scratch.Free(&k.keys)
	scratch.Free(&k.tags, &k.count)
	k.request.free()
	k.refreshed.free()
	return k.lost
}

// start makes the stream, if this is the first call.
func (k *Keeper) start() (err error) {
	if k.s == nil {
		k.s, err = newStream(k.cfg, "upkeep", stream.High)
		k.tray.stream = k.s
	}
	return cmp.Or(err, k.lost)
}

// sync waits for the keeper's moves.
func (k *Keeper) sync() error {
	k.lost = k.s.Sync(context.Background())
	return k.lost
}

// list returns a request with room for n keys.
func (k *Keeper) list(n int) cache.Request {
	keys := Keys{Keys: scratch.Grow(k.s, &k.keys, n)}
	if k.cfg.Tagged {
		keys.Tags = scratch.Grow(k.s, &k.tags, n)
	}
	return k.request.request(k.s, transfer{keys: keys}, false)
}

// Flush writes every modified row to the store. The rows stay where they are. It reads a byte for
// each line, and moves only the modified rows.
func (k *Keeper) Flush(ctx context.Context) error {
	if k.cfg.Backing.Queue == nil {
		return nil
	}
	if err := k.start(); err != nil {
		return err
	}
	for _, stack := range k.stacks {
		for i, h := range stack {
			for first := 0; first < h.Lines(); first += flushLines {
				if err := cmp.Or(ctx.Err(), k.lost); err != nil {
					return err
				}
				modified := k.clean(h, first)
				k.refresh(stack[i:], modified)
				k.export(h.Rows(), modified)
			}
		}
	}
	return k.lost
}

// clean lists the modified rows among some lines of a holder, which then count as unmodified.
func (k *Keeper) clean(h holder, first int) transfer {
	r := k.list(min(h.Lines(), flushLines))
	r.Count = scratch.Grow(k.s, &k.count, 1)
	h.Clean(k.s, r, first)
	return transfer{Keys{r.Keys, r.Tags}, r.Lines, r.Count}
}

// refresh copies rows of the top of a stack over their old copies in the rest, which then count as unmodified.
func (k *Keeper) refresh(stack stack, t transfer) {
	for _, below := range stack[1:] {
		r := k.refreshed.request(k.s, t, false)
		below.CleanKeys(k.s, r)
		cache.Copy(k.s, below.Rows(), r.Lines, stack[0].Rows(), t.slots, t.count)
	}
}

// export writes a counted list of rows to the store, a part at a time, and waits. It returns the
// count, which may exceed the list's length.
func (k *Keeper) export(rows cache.Rows, t transfer) int {
	var count [1]int32
	acc.Download(k.s, count[:], t.count)
	if k.sync() != nil {
		return 0
	}
	part := max(flushWords/rows.Stride, 1)
	for lo, n := 0, min(int(count[0]), t.slots.Len()); lo < n; lo += part {
		k.write(rows, t.slice(lo, min(lo+part, n)))
	}
	_ = k.sync() // kept in lost
	return int(count[0])
}

// write has the store write rows.
func (k *Keeper) write(rows cache.Rows, t transfer) {
	if k.tray.open(k.s, t.slots.Len(), rows.Stride, k.cfg.Tagged) {
		cache.ExportTagged(k.s, k.tray.Outbox, t.keys.Keys, t.keys.Tags, rows, t.slots, t.count)
		k.tray.send(k.s, rows.Stride, func(ctx context.Context, c *clerk, p parcel, _ int) error {
			return c.write(ctx, p, backing.ForFlushes, 0)
		})
	}
}

// A Selection is distinct local keys of one table.
type Selection struct {
	Table int
	Keys  []int64
	Tags  []int32 // in a tagged shard
}

// each calls move for each holder of a selection, with the rest of its stack, and waits.
func (k *Keeper) each(sel Selection, move func(stack stack, r cache.Request)) error {
	if len(sel.Keys) == 0 {
		return nil
	}
	if err := k.start(); err != nil {
		return err
	}
	r, stack := k.list(len(sel.Keys)), k.stacks[k.stackOf(sel.Table)]
	acc.Upload(k.s, r.Keys, sel.Keys)
	acc.Upload(k.s, r.Tags, sel.Tags)
	for i := range stack {
		move(stack[i:], r)
	}
	return k.sync()
}

// Save is Flush for a selection.
func (k *Keeper) Save(sel Selection) error {
	return k.each(sel, func(stack stack, r cache.Request) {
		stack[0].CleanKeys(k.s, r)
		modified := transfer{keys: Keys{r.Victims, r.VictimTags}, slots: r.Lines}
		k.refresh(stack, modified)
		k.write(stack[0].Rows(), modified)
	})
}

// Replace is for rows that have been changed in the store. Caches forget their copies, and a
// [Resident] takes the new rows, which do not count as modified.
func (k *Keeper) Replace(sel Selection, rows []float32) error {
	return k.each(sel, func(stack stack, r cache.Request) {
		if c, ok := stack[0].(*cache.Cache); ok {
			c.Remove(k.s, r)
			return
		}
		given := cache.Rows{Lines: acc.AllocOn[float32](k.s, len(rows)), Stride: stack[0].Rows().Stride}
		defer given.Lines.Free()
		acc.Upload(k.s, given.Lines, rows)
		stack[0].CleanKeys(k.s, r)
		acc.Upload(k.s, r.Victims, sequence(len(sel.Keys)))
		cache.Copy(k.s, stack[0].Rows(), r.Lines, given, r.Victims, r.Count)
	})
}

// Read copies rows out of a [Resident].
func (k *Keeper) Read(sel Selection, rows []float32) error {
	return k.each(sel, func(stack stack, r cache.Request) {
		run, lines := stack[0].(run), slices.Clone(sel.Keys)
		for i := range lines {
			lines[i] -= run.firstKey
		}
		wanted := cache.Rows{Lines: acc.AllocOn[float32](k.s, len(rows)), Stride: run.rows.Stride}
		defer wanted.Lines.Free()
		acc.Upload(k.s, r.Lines, lines)
		cache.Copy(k.s, wanted, acc.Buffer[int64]{}, run.rows, r.Lines, r.Count)
		acc.Download(k.s, rows, wanted.Lines)
	})
}

// sequence returns the numbers from 0 to n-1.
func sequence(n int) []int64 {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	return numbers
}
