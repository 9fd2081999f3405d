package backing

import (
	"sync/atomic"
	"time"
)

// A Cause is why rows are written to the store.
type Cause int

// The causes of writes.
const (
	ForFills   Cause = iota // L2 made room for rows that were read
	ForVictims              // L1 evicted rows
	ForPads                 // a batch's pad was emptied, or a Set was made
	ForFlushes
	ForCaller // rows given by id or by range
	Causes
)

// Traffic counts rows and the time that the store took over them.
type Traffic struct{ Rows, Nanoseconds atomic.Int64 }

// Add counts a call.
func (t *Traffic) Add(rows int, elapsed time.Duration) {
	t.Rows.Add(int64(rows))
	t.Nanoseconds.Add(int64(elapsed))
}

// Counters count the calls that the tiers of all shards make.
type Counters struct {
	Reads  Traffic
	Unseen atomic.Int64 // rows read that the store did not have
	Writes [Causes]Traffic
}
