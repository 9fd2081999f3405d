package cpu

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/runtime/driver"
)

// schedule runs a job of n blocks for each priority on one place, all queued
// before any starts, and returns the job of each claim in turn.
func schedule(t *testing.T, n int, priorities ...driver.Priority) (claims []int) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s, err := newScheduler(1)
		require.NoError(t, err)
		defer s.close()

		var group sync.WaitGroup
		start := func(priority driver.Priority, blocks int, exec func(lo, hi int)) {
			group.Go(func() { s.run(testJob(priority, blocks, exec)) })
			synctest.Wait()
		}
		gate := make(chan struct{})
		start(driver.Normal, 1, func(int, int) { <-gate })
		for i, priority := range priorities {
			start(priority, n, func(int, int) {
				claims = append(claims, i)
				time.Sleep(claimTime) // on the test's own clock: keeps claims at one block
			})
		}
		close(gate)
		group.Wait()
	})
	return claims
}

func testJob(priority driver.Priority, blocks int, exec func(lo, hi int)) *job {
	return &job{
		priority: priority, blocks: blocks, exec: exec,
		labels: context.Background(), interrupted: new(atomic.Bool), done: make(chan struct{}, 1),
	}
}

func TestUrgentBlocksStartFirst(t *testing.T) {
	require.Equal(t, []int{2, 2, 2, 1, 1, 1, 0, 0, 0}, schedule(t, 3, driver.Low, driver.Normal, driver.High))
}

func TestEqualPrioritiesTakeTurns(t *testing.T) {
	require.Equal(t, []int{0, 1, 2, 0, 1, 2}, schedule(t, 2, driver.Normal, driver.Normal, driver.Normal))
}

func TestNoPriorityStarves(t *testing.T) {
	const n = 10 * patience
	var share [3]int
	for _, job := range schedule(t, n, driver.Low, driver.Normal, driver.High)[:n] {
		share[job]++
	}
	require.InDelta(t, 9, share[0], 1)
	require.InDelta(t, 9, share[1], 1)
}

func TestEveryBlockRunsOnceOnAllPlaces(t *testing.T) {
	const places = 7
	s, err := newScheduler(places)
	require.NoError(t, err)
	defer s.close()

	var together sync.WaitGroup // hangs unless every place is filled
	together.Add(places)
	s.run(testJob(driver.Low, places, func(int, int) { together.Done(); together.Wait() }))

	runs := make([]int, 100_000)
	var claims atomic.Int64
	s.run(testJob(driver.Low, len(runs), func(lo, hi int) {
		claims.Add(1)
		for i := lo; i < hi; i++ {
			runs[i]++
		}
	}))
	require.Equal(t, slices.Repeat([]int{1}, len(runs)), runs)
	require.Less(t, claims.Load(), int64(len(runs)/10), "cheap blocks are claimed in runs")
}

func TestInterruptSkipsUnclaimedBlocks(t *testing.T) {
	s, err := newScheduler(1)
	require.NoError(t, err)
	defer s.close()
	ran := 0
	j := testJob(driver.Low, math.MaxInt32, nil)
	j.exec = func(lo, hi int) { ran += hi - lo; j.interrupted.Store(true) }
	s.run(j)
	require.Greater(t, ran, 1, "the claim that sees the interrupt is still run")
	require.LessOrEqual(t, ran, 1+maxGrowth, "and is the last")
}

// claimInTurns has the places claim a job's blocks, a fast one in every round and the others in
// every slowness-th. It returns the place that got each block.
func claimInTurns(blocks, places, slowness int) []int {
	j, got := testJob(driver.Normal, blocks, nil), slices.Repeat([]int{-1}, blocks)
	j.start(places)
	for turn := 0; j.unclaimed > 0; turn++ {
		if place := turn % places; place == 0 || turn/places%slowness == 0 {
			lo, hi := j.claim(place)
			j.shares[place].adapt(hi-lo, time.Duration(hi-lo)*claimTime/4)
			for block := lo; block < hi; block++ {
				got[block] = place
			}
		}
	}
	return got
}

func TestWorkersTakeLongRuns(t *testing.T) {
	for _, places := range []int{2, 7, 16} {
		got := claimInTurns(100_000, places, 1)
		require.NotContains(t, got, -1)
		require.LessOrEqual(t, len(slices.Compact(got)), 10*places)
	}
}

func TestAFastWorkerTakesOverFromSlowOnes(t *testing.T) {
	var shares [4]int
	for _, place := range claimInTurns(12_000, len(shares), 9) {
		shares[place]++
	}
	require.InDeltaSlice(t, []int{9000, 1000, 1000, 1000}, shares[:], 100)
}

func TestUrgentWorkCutsIntoALongRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := newScheduler(3)
		require.NoError(t, err)
		defer s.close()
		var low sync.WaitGroup
		defer low.Wait()
		low.Go(func() {
			s.run(testJob(driver.Low, 3000, func(lo, hi int) { time.Sleep(time.Duration(hi-lo) * claimTime / 10) }))
		})
		time.Sleep(20 * claimTime) // on the test's own clock: a fifth of the way
		arrived := time.Now()
		s.run(testJob(driver.High, 1, func(int, int) {}))
		require.LessOrEqual(t, time.Since(arrived), claimTime)
	})
}
