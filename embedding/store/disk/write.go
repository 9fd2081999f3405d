package disk

import (
	"context"
	"fmt"
	"sync"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/records"
	"github.com/suri/suri/internal/runtime/parallel"
)

const (
	// A large batch is written in pieces of at most this many rows and bytes, so that it keeps
	// within the store's limits, and a commit does not wait long to begin.
	pieceRows, pieceBytes = 32 << 10, 16 << 20
	// minWriteRun is the fewest bytes that are worth a goroutine and a log of their own.
	minWriteRun = 192 << 10
	// publishRun is how many keys enter the memtable while readers wait.
	publishRun = 2048
)

// Set implements [store.Store]. It writes a large batch in parallel.
func (s *Store) Set(ctx context.Context, keys []int64, rows []byte) error {
	width, err := store.CheckSet(keys, rows)
	if err != nil {
		return err
	}
	return s.change(ctx, batch{ids: keys}, rows, width)
}

// SetRows implements [store.Database].
func (s *Store) SetRows(ctx context.Context, keys []store.Key, rows []byte) error {
	width, err := store.CheckSetRows(keys, rows)
	if err != nil {
		return err
	}
	return s.change(ctx, batch{keys: keys}, rows, width)
}

// DeleteRows implements [store.Database].
func (s *Store) DeleteRows(ctx context.Context, keys []store.Key) error {
	return s.change(ctx, batch{keys: keys}, nil, 0)
}

// change sets rows, or deletes them if width is 0.
func (s *Store) change(ctx context.Context, b batch, rows []byte, width int) error {
	if width > records.MaxWidth {
		return fmt.Errorf("%w: a row has %d bytes, but may have at most %d", store.ErrArgument, width, records.MaxWidth)
	}
	return s.write(ctx, func() error {
		w := s.writer
		for first := 0; first < b.len(); {
			room, err := w.admit(ctx)
			if err != nil {
				return err
			}
			bytes := int(min(2*w.logs.SegmentSize(), pieceBytes))
			end := first + min(b.len()-first, room, pieceRows, max(bytes/max(width, 1), 1))
			if err := w.change(b.slice(first, end), rows[first*width:], width); err != nil {
				return err
			}
			first = end
		}
		return nil
	})
}

// admit holds a caller back while the memtable is full or the folder is at its limit. It returns
// how many keys the memtable has room for.
func (w *writer) admit(ctx context.Context) (room int, err error) {
	for {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		w.mu.RLock()
		room, fits, progress := w.room(), w.logs.Bytes() <= w.space.limit, w.progress
		w.mu.RUnlock()
		if room > 0 && fits {
			return room, nil
		}
		w.askForWork()
		select {
		case <-progress:
		case <-ctx.Done():
		case <-w.failure.Done():
			return 0, w.failure.Err()
		}
	}
}

// A piece is the keys of some changes, and the addresses of their rows.
type piece struct {
	keys      []store.Key
	positions []int32 // in the batch
	addresses []records.Address
}

var pieces = sync.Pool{New: func() any { return new(piece) }}

func (w *writer) change(b batch, rows []byte, width int) error {
	p := pieces.Get().(*piece)
	defer pieces.Put(p)
	p.keys, p.positions, p.addresses = p.keys[:0], p.positions[:0], p.addresses[:0]
	for i := range b.len() {
		if key, ok := b.at(i); ok {
			p.keys, p.positions, p.addresses = append(p.keys, key), append(p.positions, int32(i)), append(p.addresses, 0)
		}
	}

	w.changing.RLock()
	defer w.changing.RUnlock()
	if width > 0 {
		if err := w.appendRows(p, rows, width); err != nil {
			return w.fail(err) // before a commit can begin
		}
	}
	for first := 0; first < len(p.keys); first += publishRun {
		w.mu.Lock()
		w.active.Put(p.keys[first:min(first+publishRun, len(p.keys))], p.addresses[first:])
		w.mu.Unlock()
	}
	w.askForWork()
	return nil
}

func (w *writer) appendRows(p *piece, rows []byte, width int) error {
	run := max((len(p.keys)+w.lanes-1)/w.lanes, minWriteRun/width, 1)
	return parallel.Runs(len(p.keys), run, w.lanes, func(first, end int) error {
		log, err := w.logs.Append(records.Kind{Width: width})
		if err != nil {
			return err
		}
		for i := first; i < end; i++ {
			p.addresses[i] = log.Add(rows[int(p.positions[i])*width:][:width])
		}
		return log.Close()
	})
}
