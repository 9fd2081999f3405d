package cpu

import (
	"context"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/suri/suri/internal/runtime/driver"
)

const (
	// claimTime is how long a claim should take. It bounds how long urgent
	// work waits, and dwarfs the cost of claiming.
	claimTime = 100 * time.Microsecond

	// A claim is run in this many calls. The runtime takes the processor from a
	// goroutine that it finds twice in one C call, and after that looks every 20 µs,
	// which on a busy machine costs a worker a tenth of its time.
	callsPerClaim = 8

	// maxGrowth bounds the ratio of a claim's blocks to those of the one before.
	maxGrowth = 4
)

// A job is a launch, or a large copy, cut into blocks.
//
// Each place has a share of consecutive blocks, which it works through in short claims. So cores
// stay far apart in the data, and those that scatter to nearby elements do not fight over cache
// lines. The first place to come has all the blocks, and one that has none steals the far half of
// the longest share, which also balances the load.
type job struct {
	priority    driver.Priority
	blocks      int
	exec        func(lo, hi int)
	labels      context.Context
	interrupted *atomic.Bool
	done        chan struct{} // receives when a pool worker ends the last claim

	// Guarded by the scheduler's lock.
	shares    []share // by place
	unclaimed int     // blocks
	claims    int     // under way
}

// A share is the blocks from next to end-1.
type share struct {
	next, end int
	stride    int // blocks that took about claimTime
}

func (s *share) len() int { return s.end - s.next }

// start readies j for so many places.
func (j *job) start(places int) {
	if len(j.shares) != places {
		j.shares = make([]share, places)
	}
	clear(j.shares)
	j.unclaimed = j.blocks
}

// claim takes blocks lo to hi-1 for a place. Claims shrink towards the end, so
// that the workers finish together.
func (j *job) claim(place int) (lo, hi int) {
	own := &j.shares[place]
	if j.unclaimed == j.blocks {
		*own = share{end: j.blocks, stride: 1}
	} else if own.len() == 0 {
		*own = j.steal()
	}
	n := max(1, min(own.stride, own.len()/2, j.unclaimed/(2*len(j.shares))))
	own.next += n
	if j.unclaimed -= n; j.interrupted.Load() {
		j.unclaimed = 0
	}
	j.claims++
	return own.next - n, own.next
}

// steal removes and returns the far half of the longest share, or its only block.
func (j *job) steal() share {
	longest := &j.shares[0]
	for i := range j.shares {
		if j.shares[i].len() > longest.len() {
			longest = &j.shares[i]
		}
	}
	stolen := *longest
	stolen.next += longest.len() / 2
	longest.end = stolen.next
	return stolen
}

// runClaim runs blocks lo to hi-1 and returns the time taken, if that can matter.
func (j *job) runClaim(lo, hi int) time.Duration {
	pprof.SetGoroutineLabels(j.labels)
	if j.blocks == 1 {
		j.exec(lo, hi)
		return 0
	}
	start := time.Now()
	for step := (hi-lo-1)/callsPerClaim + 1; lo < hi; lo += step {
		step = min(step, hi-lo)
		j.exec(lo, lo+step)
	}
	return time.Since(start)
}

// adapt sets the stride from a claim's time. It grows by steps, since cheap
// blocks may be followed by costly ones.
func (s *share) adapt(blocks int, took time.Duration) {
	fitting := float64(blocks) * float64(claimTime) / float64(max(took, 1))
	s.stride = max(1, int(min(fitting, maxGrowth*float64(blocks))))
}
