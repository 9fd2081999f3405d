package cpu

import (
	"context"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"

	"github.com/panjf2000/ants/v2"

	"github.com/suri/suri/internal/runtime/driver"
)

const (
	// A crowd is at least minCrowd workers, with crowdBlocks blocks for each.
	// Its workers are woken all at once.
	minCrowd, crowdBlocks = 4, 4

	// patience is how many claims may pass over a priority that has work
	// before it gets one.
	patience = 32

	priorities = int(driver.High-driver.Low) + 1
)

// A scheduler shares a fixed number of places, one for each core, among jobs.
//
// A goroutine in a place claims blocks until none is left. The goroutine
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
	vacant []int              // the numbers of the places in which nobody works
	ready  [priorities][]*job // with unclaimed blocks, in the order of their turns
	passed [priorities]int
}

func newScheduler(places int) (*scheduler, error) {
	// A worker that has left its place takes a moment to return to the pool.
	pool, err := ants.NewPool(2*places, ants.WithDisablePurge(true), ants.WithPanicHandler(func(v any) { panic(v) }))
	s := &scheduler{pool: pool, places: places, bell: bell{listeners: places - 1}}
	for place := range places {
		s.vacant = append(s.vacant, place)
	}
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
	j.start(s.places)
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
	place := s.vacant[len(s.vacant)-1]
	s.vacant = s.vacant[:len(s.vacant)-1]
	for {
		level := s.nextLevel()
		if level < 0 {
			s.vacant = append(s.vacant, place)
			s.taken--
			s.mu.Unlock()
			return ended
		}
		j := s.ready[level][0]
		if own != nil && j != own {
			s.vacant = append(s.vacant, place)
			s.mu.Unlock()
			s.recruit(1)
			return ended
		}
		lo, hi := s.claim(level, place)
		helpers := s.wanted()
		s.taken += helpers
		s.mu.Unlock()

		s.recruit(helpers)
		took := j.runClaim(lo, hi)

		s.mu.Lock()
		j.shares[place].adapt(hi-lo, took)
		if j.claims--; j.claims == 0 && j.unclaimed == 0 {
			if ended = j == own; !ended {
				j.done <- struct{}{} // j is its owner's again
			}
		}
		if s.nextLevel() >= 0 && (own == nil || took >= claimTime/4 && own.unclaimed > 0) {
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

// claim takes blocks from the first job of a level, which then goes to the back.
func (s *scheduler) claim(level, place int) (lo, hi int) {
	for lower, jobs := range s.ready[:level] {
		if len(jobs) > 0 {
			s.passed[lower]++
		}
	}
	s.passed[level] = 0

	j := s.ready[level][0]
	lo, hi = j.claim(place)
	if s.ready[level] = slices.Delete(s.ready[level], 0, 1); j.unclaimed > 0 {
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
			unclaimed += min(j.unclaimed, free*crowdBlocks)
		}
	}
	if crowd := min(free, unclaimed/crowdBlocks); crowd >= minCrowd {
		return crowd
	}
	return min(2, free, unclaimed)
}
