package cpu

import (
	"context"
	"runtime/pprof"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/internal/driver"
	"github.com/suri/suri/internal/executor"
	"github.com/suri/suri/internal/kernel"
)

// chunk is the bytes in one block of a copy or a fill.
const chunk = 256 << 10

// queue implements [driver.Queue]. Each call returns when its work is done.
type queue struct {
	device      *device
	priority    driver.Priority
	interrupted atomic.Bool

	// Reused, so that a launch allocates nothing.
	run  executor.Run
	exec func(lo, hi int)
	job  job
}

func newQueue(d *device, priority driver.Priority) *queue {
	q := &queue{device: d, priority: priority}
	q.exec = q.run.Exec
	q.job.done = make(chan struct{}, 1)
	return q
}

func (q *queue) Launch(l *kernel.Launch) error {
	if err := q.run.Start(q.device.kind, q.device.level, l); err != nil {
		return err
	}
	if labels := labelsOf(l.Kernel); q.device.kind == executor.SIMT {
		q.simulate(labels)
	} else {
		q.spread(q.run.Blocks(), labels, q.exec)
	}
	err := q.run.Err()
	q.run = executor.Run{}
	return err
}

// spread runs blocks 0 to n-1 on the workers. Under SIMT it runs them itself,
// since the workers would order its accesses with those of other streams.
func (q *queue) spread(n int, labels context.Context, exec func(lo, hi int)) {
	if q.device.kind == executor.SIMT {
		exec(0, n)
		return
	}
	q.job = job{priority: q.priority, blocks: n, exec: exec, labels: labels, interrupted: &q.interrupted, done: q.job.done}
	q.device.scheduler.run(&q.job)
	q.job.exec = nil
}

func (q *queue) Copy(c *driver.Copy) error {
	if c.Rows == 1 {
		dst, src := c.Dst.Bytes(c.Width), c.Src.Bytes(c.Width)
		if overlap(c) { // a slice that was wrapped, or is a pinned buffer's
			copy(dst, src)
			return nil
		}
		q.inChunks(c.Width, chunk, func(lo, hi int) { copy(dst[lo:hi], src[lo:hi]) })
	} else if c.Rows > 0 {
		q.inChunks(c.Rows, max(1, chunk/max(c.Width, alignment)), c.MoveRows)
	}
	return nil
}

func overlap(c *driver.Copy) bool {
	dst, src := uintptr(c.Dst.Host), uintptr(c.Src.Host)
	return max(dst, src)-min(dst, src) < uintptr(c.Width)
}

func (q *queue) Fill(dst driver.Address, size int, pattern []byte) error {
	if size == 0 {
		return nil
	}
	bytes, width := dst.Bytes(size), len(pattern)
	q.inChunks(size, max(1, chunk/width)*width, func(lo, hi int) { repeat(bytes[lo:hi], pattern) })
	return nil
}

// repeat fills dst by doubling a seed until that would outgrow the nearest cache.
func repeat(dst, pattern []byte) {
	const maxSeed = 8 << 10
	seed := copy(dst, pattern)
	for done := seed; done < len(dst); {
		done += copy(dst[done:], dst[:seed])
		if done <= maxSeed {
			seed = done
		}
	}
}

// inChunks calls f for ranges that cover 0 to n and start at multiples of step.
func (q *queue) inChunks(n, step int, f func(lo, hi int)) {
	if n <= step {
		f(0, n)
		return
	}
	q.spread((n-1)/step+1, context.Background(), func(lo, hi int) { f(lo*step, min(n, hi*step)) })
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
