package tier

import (
	"context"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// These bound a flush's memory.
const (
	flushLines = 1 << 20 // lines searched at once
	flushWords = 1 << 20 // words written at once
)

// A cleaner lists modified lines in the way of [cache.Cache.Clean].
type cleaner func(s stream.Stream, r cache.Request, first int)

// drain passes the modified ones among so many lines to write, a part at a time, and waits. It
// reads a byte for each line, and moves only the modified rows.
func (l *lower) drain(ctx context.Context, lines int, clean cleaner, write func(transfer)) error {
	window := min(lines, flushLines)
	r := cache.Request{
		Keys: acc.AllocOn[int64](l.s, window), Lines: acc.AllocOn[int64](l.s, window),
		Victims: acc.AllocOn[int64](l.s, window), Count: acc.AllocOn[int32](l.s, 1),
	}
	defer func() {
		r.Keys.Free()
		r.Lines.Free()
		r.Victims.Free()
		r.Count.Free()
	}()
	part := max(flushWords/l.cfg.Stride, 1)
	for first := 0; first < lines; first += window {
		if err := l.Sync(ctx); err != nil {
			return err
		}
		// From here the rows count as written, so a cancelled ctx must not keep them from it.
		var count [1]int32
		clean(l.s, r, first)
		acc.Download(l.s, count[:], r.Count)
		if err := l.s.Sync(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		for lo, n := 0, int(count[0]); lo < n; lo += part {
			hi := min(lo+part, n)
			write(transfer{keys: r.Keys.Slice(lo, hi), slots: r.Lines.Slice(lo, hi)})
		}
	}
	return l.Sync(ctx)
}

// flush writes the cache's modified rows to the store. They stay cached.
func (l *lower) flush(ctx context.Context) error {
	if l.l2 == nil {
		return l.Sync(ctx)
	}
	return l.drain(ctx, l.l2.Lines(), l.l2.Clean, func(t transfer) { l.export(l.l2.Rows(), t, ForFlushes) })
}
