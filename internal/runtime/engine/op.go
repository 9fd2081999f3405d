package engine

import (
	"context"
	"sync"
	"time"

	"github.com/suri/suri/internal/runtime/completion"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/race"
)

type opKind uint8

const (
	opFence opKind = iota // may carry an event or a reply, and an error
	opLaunch
	opCopy
	opFill
	opReplay
	opNative
	opHost
	opWait
	opCommit // does nothing but commit its operand
	opFlush  // replies once the work before it is with the device
)

// An Op is one operation on its way through a stream.
type Op struct {
	kind   opKind
	stream *Stream
	next   *Op
	err    error    // fails the stream when the operation retires
	blocks []*block // retained until then
	span   *span    // nil unless tracing

	launch  kernel.Launch
	copy    driver.Copy // a fill uses Dst and Width, as does a launch that clears its workspace
	pattern []byte
	program *program
	native  func(handle uintptr) error
	host    func(context.Context) error
	name    string            // of host in a trace, if not its own
	event   *completion.Event // completed by a fence, awaited by a wait
	reply   chan<- error      // a fence's other way of completing
	held    bool              // the device does the waiting
	asks    bool              // only a Sync or a Flush waits for it, and it is no work
	foreign bool              // it retains a block of another device
	commits bool              // an operand had no memory when it was enqueued

	mark   driver.Mark // of a fence
	covers *batch
}

var opPool = sync.Pool{New: func() any { return new(Op) }}

func (s *Stream) newOp(kind opKind) *Op {
	op, _ := opPool.Get().(*Op)
	op.kind, op.stream = kind, s
	return op
}

// release lets go of the operands and captures, and ends op's life.
func (op *Op) release() {
	for _, b := range op.blocks {
		b.release()
	}
	op.recycle()
}

// recycle ends op's life. Its references to its operands have been dealt with.
func (op *Op) recycle() {
	if op.kind == opCommit {
		op.stream.deferred.Add(-1)
	}
	if race.Enabled && op.stream.async == nil {
		return // see isolate: the detector does not know that op's readers are done
	}
	clear(op.blocks)
	blocks, pattern, params := op.blocks[:0], op.pattern[:0], op.launch.Params[:0]
	*op = Op{}
	op.blocks, op.pattern, op.launch.Params = blocks, pattern, params
	opPool.Put(op)
}

// complete tells whoever waits for op, which is a fence.
func (op *Op) complete(err error, at time.Time) {
	if op.reply != nil {
		op.reply <- err
	} else {
		op.event.Complete(err, at)
	}
}

// submit gives a launch, copy, fill, native call or graph to q.
func (op *Op) submit(q driver.Queue) error {
	switch op.kind {
	case opLaunch:
		if op.launch.Kernel.Workspace.Scans {
			if err := q.Fill(op.copy.Dst, op.copy.Width, op.pattern); err != nil {
				return err
			}
		}
		return q.Launch(&op.launch)
	case opCopy:
		return q.Copy(&op.copy)
	case opFill:
		return q.Fill(op.copy.Dst, op.copy.Width, op.pattern)
	case opCommit:
		return nil
	case opNative:
		async, _ := q.(driver.AsyncQueue)
		return async.Native(func(handle uintptr) error {
			return protect(func() error { return op.native(handle) })
		})
	default:
		return submitAll(q, op.program.steps)
	}
}

func submitAll(q driver.Queue, ops []*Op) error {
	for _, op := range ops {
		if err := op.submit(q); err != nil {
			return err
		}
	}
	return nil
}

// opList is a first-in, first-out list. An Op is in at most one.
type opList struct {
	head, tail *Op
	len        int
}

func (l *opList) push(op *Op) {
	if l.head == nil {
		l.head = op
	} else {
		l.tail.next = op
	}
	l.tail = op
	l.len++
}

func (l *opList) pop() *Op {
	op := l.head
	if op == nil {
		return nil
	}
	if l.head = op.next; l.head == nil {
		l.tail = nil
	}
	op.next = nil
	l.len--
	return op
}
