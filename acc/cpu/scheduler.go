package cpu

import (
	"context"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panjf2000/ants/v2"

	"github.com/suri/suri/internal/runtime/driver"
)

const (
	// claimTime is how long a run of blocks should take. It bounds how long
	// urgent work waits, and dwarfs the cost of claiming.
	claimTime = 100 * time.Microsecond

	// A claim is run in this many calls. The runtime takes the processor from a
	// goroutine that it finds twice in one C call, and after that looks every 20 µs,
	// which on a busy machine costs a worker a tenth of its time.
	callsPerClaim = 8

	// maxGrowth bounds the ratio of a claim's blocks to those of the one before.
	maxGrowth = 4

	// A crowd is at least minCrowd workers, with crowdBlocks blocks for each.
	// Its workers are woken all at once.
	minCrowd, crowdBlocks = 4, 4

	// patience is how many claims may pass over a priority that has work
	// before it gets one.
	patience = 32

	priorities = int(driver.High-driver.Low) + 1
)

// A job is a launch, or a large copy, cut into blocks.
type job struct {
	priority    driver.Priority
	blocks      int
	exec        func(lo, hi int)
	labels      context.Context
	interrupted *atomic.Bool
	done        chan struct{} // receives when a pool worker ends the last claim

	// Guarded by the scheduler's lock.
	next   int // the first block not claimed
	claims int // under way
	stride int // blocks that took about claimTime
}

// A scheduler shares a fixed number of places, one for each core, among jobs.
//
// A goroutine in a place claims runs of blocks until none is left. The goroutine
// that brings a job takes a free place itself, so a short launch wakes nobody,
// and whoever leaves blocks unclaimed fills free places from the pool. Hence a
// place is free only if no block waits, or if a worker is on its way that will
// fill it.
type scheduler struct {
	pool   *ants.Pool
	places int
	worker func()
	bell   bell

	mu     sync.Mutex
	taken  int                // places
	ready  [priorities][]*job // with unclaimed blocks, in the order of their turns
	passed [priorities]int
}

func newScheduler(places int) (*scheduler, error) {
	// A worker that has left its place takes a moment to return to the pool.
	pool, err := ants.NewPool(2*places, ants.WithDisablePurge(true), ants.WithPanicHandler(func(v any) { panic(v) }))
	s := &scheduler{pool: pool, places: places, bell: bell{listeners: places - 1}}
	s.worker = func() {
		s.mu.Lock()
		s.work(nil)
	}
	return s, err
}

// close ends the idle workers. Waiting for that would poll, inside ants.
func (s *scheduler) close() error {
	s.pool.Release()
	s.bell.close()
	return nil
}

// run returns when every block of j has run, or been skipped on an interrupt.
func (s *scheduler) run(j *job) {
	if j.blocks == 0 {
		return
	}
	j.stride = 1
	s.mu.Lock()
	level := j.priority - driver.Low
	s.ready[level] = append(s.ready[level], j)
	if s.taken == s.places {
		s.mu.Unlock()
	} else if s.taken++; s.work(j) {
		return
	}
	<-j.done
}

// work occupies a place for as long as there are blocks. A goroutine that came
// with its own job must get back to its stream, so it hands the place to the
// pool when another job's turn comes. It is called with s.mu held, releases it,
// and reports whether it has itself seen the end of its own job.
func (s *scheduler) work(own *job) (ended bool) {
	defer pprof.SetGoroutineLabels(context.Background())
	for {
		level := s.nextLevel()
		if level < 0 {
			s.taken--
			s.mu.Unlock()
			return ended
		}
		j := s.ready[level][0]
		if own != nil && j != own {
			s.mu.Unlock()
			s.recruit(1)
			return ended
		}
		lo, hi := s.claim(level)
		helpers := s.wanted()
		s.taken += helpers
		s.mu.Unlock()

		s.recruit(helpers)
		took := j.runClaim(lo, hi)

		s.mu.Lock()
		j.adapt(hi-lo, took)
		if j.claims--; j.claims == 0 && j.next == j.blocks {
			if ended = j == own; !ended {
				j.done <- struct{}{} // j is its owner's again
			}
		}
		if s.nextLevel() >= 0 && (own == nil || took >= claimTime/4 && own.next < own.blocks) {
			// With every core busy, a goroutine that has a host function to run
			// or urgent work to enqueue would wait for Go's 10 ms preemption.
			s.mu.Unlock()
			runtime.Gosched()
			s.mu.Lock()
		}
	}
}

// recruit starts a pool worker for each of n places already taken.
func (s *scheduler) recruit(n int) {
	if n >= minCrowd {
		s.bell.ring()
	}
	for range n {
		if s.pool.Submit(s.worker) != nil {
			// The pool is closed, so every job has ended and the place is not needed.
			return
		}
	}
}

// nextLevel returns the priority whose turn it is, or -1 if no block waits.
func (s *scheduler) nextLevel() int {
	best := -1
	for level, jobs := range s.ready {
		if len(jobs) > 0 {
			if best = level; s.passed[level] >= patience {
				break
			}
		}
	}
	return best
}

// claim takes a run of blocks from the first job of a level, which then goes to
// the back. Runs shrink towards the end, so that the workers finish together.
func (s *scheduler) claim(level int) (lo, hi int) {
	for lower, jobs := range s.ready[:level] {
		if len(jobs) > 0 {
			s.passed[lower]++
		}
	}
	s.passed[level] = 0

	j := s.ready[level][0]
	lo = j.next
	hi = lo + max(1, min(j.stride, (j.blocks-lo)/(2*s.places)))
	if j.next = hi; j.interrupted.Load() {
		j.next = j.blocks
	}
	j.claims++
	if s.ready[level] = slices.Delete(s.ready[level], 0, 1); j.next < j.blocks {
		s.ready[level] = append(s.ready[level], j)
	}
	return lo, hi
}

// wanted returns how many free places to fill. Unless there is work for a crowd
// that is two at most, since each of them brings two more if blocks are left.
func (s *scheduler) wanted() int {
	free, unclaimed := s.places-s.taken, 0
	if free == 0 {
		return 0
	}
	for _, jobs := range s.ready {
		for _, j := range jobs {
			unclaimed += min(j.blocks-j.next, free*crowdBlocks)
		}
	}
	if crowd := min(free, unclaimed/crowdBlocks); crowd >= minCrowd {
		return crowd
	}
	return min(2, free, unclaimed)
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
func (j *job) adapt(blocks int, took time.Duration) {
	fitting := float64(blocks) * float64(claimTime) / float64(max(took, 1))
	j.stride = max(1, int(min(fitting, maxGrowth*float64(blocks))))
}
