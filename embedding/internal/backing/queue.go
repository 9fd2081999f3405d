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
// From [Queue.Defer] on it keeps writes in memory, and a goroutine makes them in order, with the
// commits between them. So a commit takes exactly the writes before it, however far the tiers have
// gone on. Reads look in the queue first. Once it is empty, writes go straight through again.
//
// A write that fails in the background fails every later call.
type Queue struct {
	Counters
	store  Store
	budget int // bytes of rows that may wait

	mu       sync.Mutex
	waiting  []*entry
	bytes    int
	index    *index        // nil unless writes are being deferred
	holds    int           // callers that are about to add an entry
	running  bool          // the goroutine
	progress chan struct{} // closed, and replaced, when an entry is done
	err      error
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
	index, err := q.reserve(ctx, 4*len(rows))
	if err != nil {
		return err
	}
	if index == nil {
		return q.write(ctx, &whole)
	}
	entries := whole.split()
	index.add(entries)
	q.push(entries...)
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

// reserve waits for room for a write, and takes a hold for it. If writes are not being deferred it
// returns no index, and does neither.
func (q *Queue) reserve(ctx context.Context, bytes int) (*index, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	err := q.await(ctx, func() bool { return q.bytes == 0 || bytes <= q.budget-q.bytes })
	if err != nil || q.index == nil {
		return nil, err
	}
	q.bytes += bytes
	q.holds++
	return q.index, nil
}

// await keeps the goroutine at work until done holds. The caller has the lock.
func (q *Queue) await(ctx context.Context, done func() bool) error {
	for q.err == nil && !done() {
		q.start()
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

// Defer has writes wait in memory from now on. No Write may be in progress, and Commit or
// Abandon must follow.
func (q *Queue) Defer() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.holds++
	if q.index == nil {
		q.index = newIndex()
	}
}

// Commit has the store commit the writes so far, and then calls committed with the result.
func (q *Queue) Commit(metadata []byte, committed func(error)) {
	q.push(&entry{metadata: metadata, committed: committed})
}

// Abandon ends a Defer with no commit.
func (q *Queue) Abandon() { q.push() }

// push adds entries, and gives up a hold. While a commit is being gathered, the goroutine is not
// started, as it would take cores from a copy that training waits for.
func (q *Queue) push(entries ...*entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, entries...)
	if q.holds--; q.holds == 0 {
		q.start()
	}
	q.advance()
}

func (q *Queue) start() {
	if !q.running && (len(q.waiting) > 0 || q.holds == 0) {
		q.running = true
		go q.run()
	}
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
	if q.running = false; q.holds == 0 {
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

// Bytes returns the size of the rows that are waiting.
func (q *Queue) Bytes() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.bytes
}
