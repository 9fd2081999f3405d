package cpu

import (
	"context"
	"runtime/pprof"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/runtime/kernel"
)

// queue implements [driver.Queue]. Each call returns when its work is done.
type queue struct {
	device      *device
	priority    driver.Priority
	interrupted atomic.Bool

	// The work at hand. These are reused, so that it allocates nothing.
	run                executor.Run
	move               move
	runBlocks, runMove func(lo, hi int)
	job                job
}

func newQueue(d *device, priority driver.Priority) *queue {
	q := &queue{device: d, priority: priority}
	q.runBlocks, q.runMove = q.run.Exec, q.move.exec
	q.job.done = make(chan struct{}, 1)
	return q
}

func (q *queue) Launch(l *kernel.Launch) error {
	if err := q.run.Start(q.device.target, l); err != nil {
		return err
	}
	if labels := labelsOf(l.Kernel); q.device.target.Kind == executor.SIMT {
		q.simulate(labels)
	} else {
		q.spread(labels, q.run.Blocks(), q.runBlocks)
	}
	q.run.Flush()
	err := backend.Fault(q.run.Err())
	q.run = executor.Run{}
	return err
}

// spread runs blocks 0 to n-1 on the workers. Under SIMT it runs them itself,
// since the workers would order its accesses with those of other streams.
func (q *queue) spread(labels context.Context, n int, exec func(lo, hi int)) {
	if q.device.target.Kind == executor.SIMT {
		exec(0, n)
		return
	}
	q.job = job{priority: q.priority, blocks: n, exec: exec, labels: labels, interrupted: &q.interrupted, done: q.job.done, shares: q.job.shares}
	q.device.scheduler.run(&q.job)
}

func (q *queue) Interrupt() { q.interrupted.Store(true) }

func (q *queue) Close() error { return nil }

// kernelLabels holds each kernel's profiler labels, by ID.
var kernelLabels = sync.OnceValue(func() []context.Context {
	labels := make([]context.Context, len(kernel.All()))
	for i, k := range kernel.All() {
		labels[i] = pprof.WithLabels(context.Background(), pprof.Labels("kernel", k.Name))
	}
	return labels
})

func labelsOf(k *kernel.Kernel) context.Context {
	if labels := kernelLabels(); int(k.ID()) < len(labels) {
		return labels[k.ID()]
	}
	// Its package was initialised after the first launch.
	return pprof.WithLabels(context.Background(), pprof.Labels("kernel", k.Name))
}
