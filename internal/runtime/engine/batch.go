package engine

import (
	"sync"
	"time"
)

// A batch is the work that one fence covers.
//
// Of most operations it keeps only the operands. The Op is free at once, and
// serves the enqueuing goroutine again while it is still in that core's cache.
type batch struct {
	count  int      // operations
	held   int      // those that are waits on the device
	blocks []*block // retained
	ops    opList   // the operations that have more to do when they retire
}

var batchPool = sync.Pool{New: func() any { return new(batch) }}

func newBatch() *batch {
	b, _ := batchPool.Get().(*batch)
	return b
}

// add takes over an operation that the device has been given.
func (b *batch) add(op *Op) {
	b.count++
	if op.held {
		b.held++
	}
	if op.held || op.err != nil || op.span != nil {
		b.ops.push(op)
		return
	}
	b.blocks = append(b.blocks, op.blocks...)
	op.recycle()
}

// len returns the number of operations. A nil batch has none.
func (b *batch) len() int {
	if b == nil {
		return 0
	}
	return b.count
}

// retire ends the life of a batch that the device has finished, and returns the
// error of an operation that the driver refused, which is then the last.
//
// The errors of waits and traced operations become s's here. That keeps them in
// order: a wait comes before any other work in its batch.
func (b *batch) retire(s *Stream) (refused error) {
	if b == nil {
		return nil
	}
	for op := b.ops.pop(); op != nil; op = b.ops.pop() {
		if op.held {
			<-op.event.Done() // reached on the device, so its reaper is not far behind
			s.fail(op.event.Err())
		}
		refused = op.err
		op.span.emit(op, time.Time{})
		op.release()
	}
	for _, block := range b.blocks {
		block.release()
	}
	clear(b.blocks)
	*b = batch{blocks: b.blocks[:0]}
	batchPool.Put(b)
	return refused
}
