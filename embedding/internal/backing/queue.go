package backing

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/suri/suri/embedding/store"
)

// A Queue stands between the tiers and a [Store]. Most of the time it only counts writes.
//
// From [Queue.Gather] on it keeps writes in memory, and a goroutine makes them in order, with the
// commits between them. Until [Queue.Seal], writes [ForFlushes] go in front of that commit, and all
// others behind it. So the commit takes exactly what is owed to it, however far the tiers have gone on.
// Reads look in the queue first. Once it is empty, writes go straight through again.
//
// A write that fails in the background fails every later call.
type Queue struct {
	Counters
	store  Store
	budget int // bytes of rows that may wait

	mu        sync.Mutex
	waiting   []*entry
	behind    []*entry      // the commit that is being gathered, if any, and the writes after it
	bytes     int           // of both lists
	heldBytes int           // of behind
	index     *index        // nil unless writes are being kept
	writers   int           // callers that are about to add entries
	running   bool          // the goroutine
	lenient   bool          // writers do not wait for room
	progress  chan struct{} // closed, and replaced, at every change
	err       error
}

// An entry is a write or a commit. It does not change once it is made.
type entry struct {
	keys  []store.Key
	rows  []float32
	cause Cause
	fills int // so many of the rows are for that cause instead

	metadata  []byte
	committed func(error) // nil for a write
}

// entryWords bounds the rows of an entry, so that a large write is copied by many cores, and its
// memory comes back bit by bit.
const entryWords = 1 << 18

// NewQueue returns a queue in which writers wait while it holds budget bytes.
func NewQueue(st Store, budget int) *Queue {
	return &Queue{store: st, budget: budget, progress: make(chan struct{})}
}

// Read is [Store.Get], and sees every Write that has returned.
func (q *Queue) Read(ctx context.Context, keys []store.Key, rows []float32, found []bool) error {
	q.mu.Lock()
	index, err := q.index, q.err
	q.mu.Unlock()
	if err != nil || len(keys) == 0 {
		return err
	}
	// The index comes first: a row leaves it only once the store has it.
	var queued [][]float32
	if index != nil {
		queued = index.find(keys)
	}
	if err := q.store.Get(ctx, keys, rows, found); err != nil {
		return err
	}
	for i, row := range queued {
		if row != nil {
			copy(rows[i*len(row):], row)
			found[i] = true
		}
	}
	return nil
}

// Write is [Store.Set] for a cause. The last fills of the rows count as [ForFills].
func (q *Queue) Write(ctx context.Context, keys []store.Key, rows []float32, cause Cause, fills int) error {
	if len(keys) == 0 {
		return nil
	}
	whole := entry{keys: keys, rows: rows, cause: cause, fills: fills}
	index, err := q.reserve(ctx, &whole)
	if err != nil {
		return err
	}
	if index == nil {
		return q.write(ctx, &whole)
	}
	entries := whole.split()
	index.add(entries)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.writers--; q.holds(&whole) {
		q.behind, q.heldBytes = append(q.behind, entries...), q.heldBytes+4*len(rows)
	} else {
		q.waiting = append(q.waiting, entries...)
	}
	q.wake()
	return nil
}

// split returns copies of the parts of a write.
func (e entry) split() []*entry {
	n, words := len(e.keys), len(e.rows)/len(e.keys)
	each := max(entryWords/words, 1)
	parts := make([]*entry, (n+each-1)/each)
	EachPart(len(parts), entryWords, func(first, end int) {
		for i := first; i < end; i++ {
			lo, hi := i*each, min((i+1)*each, n)
			parts[i] = &entry{
				keys: slices.Clone(e.keys[lo:hi]), rows: slices.Clone(e.rows[lo*words : hi*words]),
				cause: e.cause, fills: max(hi-max(lo, n-e.fills), 0),
			}
		}
	})
	return parts
}

func (q *Queue) write(ctx context.Context, e *entry) error {
	start := time.Now()
	if err := q.store.Set(ctx, e.keys, e.rows); err != nil {
		return err
	}
	elapsed := time.Since(start)
	share := time.Duration(float64(elapsed) * float64(e.fills) / float64(len(e.keys)))
	q.Writes[ForFills].Add(e.fills, share)
	q.Writes[e.cause].Add(len(e.keys)-e.fills, elapsed-share)
	return nil
}

// holds reports whether a write goes behind a commit that is being gathered.
func (q *Queue) holds(e *entry) bool { return q.behind != nil && e.cause != ForFlushes }

// reserve waits for room for a write, and counts its writer. If writes are not being kept it returns
// no index, and does neither.
//
// What is held behind a commit frees no room until that is sealed, which may need this writer's
// stream. So no writer waits for that room; [Queue.Pace] keeps it in bounds.
func (q *Queue) reserve(ctx context.Context, e *entry) (*index, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	bytes := 4 * len(e.rows)
	err := q.await(ctx, func() bool { return q.lenient || q.bytes == q.heldBytes || bytes <= q.budget-q.bytes })
	if err != nil || q.index == nil {
		return nil, err
	}
	q.bytes += bytes
	q.writers++
	return q.index, nil
}

// SetLenient lifts the budget, or restores it. A commit that waits for other ranks must lift it, since
// they may get there only after steps that need this rank's writes.
func (q *Queue) SetLenient(lenient bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lenient = lenient
	q.advance()
}

// await waits until done holds, or the queue has failed. The caller has the lock.
func (q *Queue) await(ctx context.Context, done func() bool) error {
	for q.err == nil && !done() {
		progress := q.progress
		q.mu.Unlock()
		select {
		case <-progress:
			q.mu.Lock()
		case <-ctx.Done():
			q.mu.Lock()
			return ctx.Err()
		}
	}
	return q.err
}

// Gather begins a commit, and has committed called with its result. Seal or Fail must follow, before
// the next Gather. No Write may be in progress during Gather or Seal.
func (q *Queue) Gather(metadata []byte, committed func(error)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.behind = []*entry{{metadata: metadata, committed: committed}}; q.index == nil {
		q.index = newIndex()
	}
}

// Pace waits until the store has all but so many bytes of what it can take. It returns sooner, and
// true, if the writes behind the commit have taken half of the budget.
func (q *Queue) Pace(bytes int) (crowded bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	_ = q.await(context.Background(), func() bool { // the next Write reports a failure
		crowded = q.heldBytes > q.budget/2
		return crowded || q.bytes-q.heldBytes <= bytes
	})
	return crowded
}

// Seal lets the commit go ahead.
func (q *Queue) Seal() { q.Fail(nil) }

// Fail fails the queue, and with it the commit that is being gathered.
func (q *Queue) Fail(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting, q.behind, q.heldBytes = append(q.waiting, q.behind...), nil, 0
	q.err = cmp.Or(q.err, err)
	q.wake()
}

// wake starts the goroutine, if it is not running, and has those who wait look again.
func (q *Queue) wake() {
	if !q.running {
		q.running = true
		go q.run()
	}
	q.advance()
}

// advance wakes those who wait, to look again.
func (q *Queue) advance() {
	close(q.progress)
	q.progress = make(chan struct{})
}

func (q *Queue) run() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		e, index, err := q.waiting[0], q.index, q.err
		q.waiting[0], q.waiting = nil, q.waiting[1:]
		q.mu.Unlock()
		err = q.do(e, index, err)
		q.mu.Lock()
		q.bytes, q.err = q.bytes-4*len(e.rows), cmp.Or(q.err, err)
		q.advance()
	}
	if q.running = false; q.writers == 0 && q.behind == nil {
		q.index = nil
	}
	q.advance()
}

// do carries out an entry, unless an earlier write failed, and returns the error of a write.
func (q *Queue) do(e *entry, index *index, failed error) error {
	ctx := context.Background() // the store has its own time limits
	switch {
	case e.committed != nil && failed != nil:
		e.committed(failed)
	case e.committed != nil:
		e.committed(q.store.store.Commit(ctx, e.metadata))
	case failed == nil:
		if err := q.write(ctx, e); err != nil {
			return err
		}
		index.remove(e)
	}
	return nil
}

// Drain waits until the store has all the writes and commits so far, or one of the writes has failed.
func (q *Queue) Drain(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.await(ctx, func() bool { return q.index == nil })
}

// Wait waits until the store is no longer being called, even if the queue has failed.
func (q *Queue) Wait() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.running {
		progress := q.progress
		q.mu.Unlock()
		<-progress
		q.mu.Lock()
	}
}

// Bytes returns the size of the rows that are waiting.
func (q *Queue) Bytes() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.bytes
}
