package cpu

import (
	"context"
	"runtime/pprof"
	"sync"

	"github.com/suri/suri/internal/runtime/race"
)

// minSimulated keeps several simulated blocks running together on any machine.
const minSimulated = 2

// simulate runs the current launch under SIMT.
//
// To the race detector a block must follow its stream's earlier work and nothing
// else. So the shared workers only decide when a block may start, and occupy a
// core's place while it runs. The block runs on a new goroutine started from
// this one, and what passes between here and the workers is hidden.
func (q *queue) simulate(labels context.Context) {
	var (
		blocks   = q.run.Blocks()
		admitted = make(chan int)
		ended    = make(chan struct{})
		oneEnded = make(chan struct{})
		once     sync.Once
	)
	j := &job{priority: q.priority, blocks: blocks, labels: labels, interrupted: &q.interrupted, done: make(chan struct{}, 1)}
	j.exec = func(lo, hi int) {
		for block := lo; block < hi; block++ {
			if block > 0 && block == blocks-1 {
				<-oneEnded // a GPU does not promise to run all blocks together
			}
			hidden(func() { admitted <- block; <-ended })
			once.Do(func() { close(oneEnded) })
		}
	}
	go func() {
		q.device.scheduler.run(j)
		hidden(func() { admitted <- -1 })
	}()

	var running sync.WaitGroup
	defer running.Wait()
	for {
		var block int
		if hidden(func() { block = <-admitted }); block < 0 {
			return
		}
		running.Go(func() {
			pprof.SetGoroutineLabels(labels)
			q.run.Exec(block, block+1)
			hidden(func() { ended <- struct{}{} })
		})
	}
}

// lengthenHistory makes the race detector remember more goroutines that have ended.
//
// It drops a race whose earlier access it can no longer show. A new goroutine takes over the history
// of the one that ended longest ago, and there are about as many histories as goroutines ever lived
// at once. After small launches only, those would not reach past the kernel before.
var lengthenHistory = sync.OnceFunc(func() {
	const goroutines = 256 // as many as the detector tells apart
	var started, ended sync.WaitGroup
	started.Add(goroutines)
	for range goroutines {
		ended.Go(func() { started.Done(); started.Wait() })
	}
	ended.Wait()
})

// hidden calls f, whose synchronisation the race detector is not to learn of.
func hidden(f func()) {
	race.Disable()
	defer race.Enable()
	f()
}
