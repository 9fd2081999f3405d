package tier

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/suri/suri/embedding/store"
)

// A Cause is why rows are written to the store.
type Cause int

// The causes of writes.
const (
	ForFills   Cause = iota // L2 made room for rows that were read
	ForVictims              // L1 evicted rows
	ForPads                 // a batch's pad was emptied, or a Set was made
	ForFlushes
	causes
)

// Traffic counts rows and the time that the store took over them.
type Traffic struct{ Rows, Nanoseconds atomic.Int64 }

func (t *Traffic) add(rows int, elapsed time.Duration) {
	t.Rows.Add(int64(rows))
	t.Nanoseconds.Add(int64(elapsed))
}

// StoreCounters count the calls of all shards.
type StoreCounters struct {
	Reads  Traffic
	Unseen atomic.Int64 // rows read that the store did not have
	Writes [causes]Traffic
}

// Backing is a shard's view of the store.
type Backing struct {
	Store             store.Store
	KeyStep, FirstKey int64                          // local key k is k*KeyStep + FirstKey in the store
	Init              func(key int64, row []float32) // makes a row that the store lacks
	Counters          *StoreCounters
}

// read fills rows with those of the local keys, which it overwrites.
func (b Backing) read(ctx context.Context, keys []int64, rows []float32, found []bool) error {
	if len(keys) == 0 {
		return nil
	}
	b.globalize(keys)
	start := time.Now()
	if err := b.Store.Get(ctx, keys, Bytes(rows), found); err != nil {
		return fmt.Errorf("embedding: reading %d rows: %w", len(keys), err)
	}
	b.Counters.Reads.add(len(keys), time.Since(start))
	stride := len(rows) / len(keys)
	EachPart(len(keys), stride, func(lo, hi int) {
		var unseen int64
		for i := lo; i < hi; i++ {
			if !found[i] {
				b.Init(keys[i], rows[i*stride:(i+1)*stride])
				unseen++
			}
		}
		b.Counters.Unseen.Add(unseen)
	})
	return nil
}

// write stores rows under the local keys, which it overwrites. So many of them are for fills.
func (b Backing) write(ctx context.Context, keys []int64, rows []float32, cause Cause, fills int) error {
	if len(keys) == 0 {
		return nil
	}
	b.globalize(keys)
	start := time.Now()
	if err := b.Store.Set(ctx, keys, Bytes(rows)); err != nil {
		return fmt.Errorf("embedding: writing %d rows: %w", len(keys), err)
	}
	elapsed := time.Since(start)
	share := time.Duration(float64(elapsed) * float64(fills) / float64(len(keys)))
	b.Counters.Writes[ForFills].add(fills, share)
	b.Counters.Writes[cause].add(len(keys)-fills, elapsed-share)
	return nil
}

func (b Backing) globalize(keys []int64) {
	for i, key := range keys {
		keys[i] = key*b.KeyStep + b.FirstKey
	}
}

// Bytes returns the memory of words, which is how a store takes rows.
func Bytes(words []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

// EachPart splits n rows of the given stride among the cores, if they are enough work, and waits.
func EachPart(n, stride int, do func(lo, hi int)) {
	const minWords = 1 << 16
	parts := min(runtime.GOMAXPROCS(0), n*stride/minWords+1)
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { do(n*part/parts, n*(part+1)/parts) })
	}
	do(0, n/parts)
	others.Wait()
}
