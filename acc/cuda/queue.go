//go:build cuda

package cuda

import (
	"fmt"

	"gorgonia.org/cu"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/interval"
	"github.com/suri/suri/internal/runtime/kernel"
)

// maxFunctions bounds the variants that a queue remembers.
const maxFunctions = 4096

// queue implements [driver.AsyncQueue] with a CUDA stream that the null stream
// does not synchronise with, or with one of another library's.
type queue struct {
	device   *device
	stream   cu.Stream
	borrowed bool     // the stream is another library's
	control  *control // of the launches since the last mark, if there were any
	stages   [2]*stage

	recording bool // a graph
	prints    bool // a kernel that it has recorded can

	functions map[variant]function // in front of the shared map
	intervals interval.Machine
	params    []uint64
}

func (d *device) NewQueue(priority driver.Priority) (driver.Queue, error) {
	return d.newQueue(priority)
}

func (d *device) newQueue(priority driver.Priority) (*queue, error) {
	q := &queue{device: d, functions: make(map[variant]function)}
	return q, d.do(func() (err error) {
		q.stream, err = cu.MakeStreamWithPriority(d.priorities[priority], cu.NonBlocking)
		return err
	})
}

func (q *queue) Launch(l *kernel.Launch) error {
	shape, err := l.Shape(kernel.Machine{Model: kernel.GPU, Processors: q.device.info.Processors, WarpSize: q.device.info.WarpSize})
	if err != nil || shape.Blocks == 0 {
		return err
	}
	if err := q.launch(l, shape); err != nil {
		return fmt.Errorf("kernel %s: %w", l.Kernel.Name, err)
	}
	return nil
}

func (q *queue) launch(l *kernel.Launch, shape kernel.Shape) (err error) {
	wanted, blocks := l.Specialise(shape, &q.intervals)
	v := variant{l.Kernel, wanted}
	f, ok := q.functions[v]
	if !ok {
		asked := v
		v = q.device.settle(v)
		if f, err = q.device.function(v); err != nil {
			return err
		}
		if len(q.functions) == maxFunctions {
			clear(q.functions)
		}
		q.functions[asked] = f
	}
	if shape.Scratch > f.maxShared {
		return fmt.Errorf("its Shared and Private slices need %d bytes for a block, but %s has room for %d",
			shape.Scratch, q.device.info.Device, f.maxShared)
	}
	if err := q.needControl(); err != nil {
		return err
	}
	if l.Kernel.Prints() {
		if err := q.needLog(); err != nil {
			return err
		}
	}
	// Other queues may be reading l, if it is in a graph.
	q.params = append(q.params[:0], l.Params...)
	own := kernel.Launch{Kernel: l.Kernel, Params: q.params}
	own.SetControl(q.control.address)
	return launchKernel(q.device.context, q.stream, f.entry, blocks, shape.Threads, shape.Scratch, q.params)
}

func (q *queue) needControl() (err error) {
	if q.control == nil {
		q.control, err = q.device.takeControl()
	}
	return err
}

func (q *queue) Mark(timed bool) (driver.Mark, error) {
	if q.borrowed {
		if err := q.device.do(q.checkNotCapturing); err != nil {
			return nil, err
		}
	}
	var m *mark
	err := q.device.do(func() (err error) {
		m, err = q.device.mark(q.stream, timed)
		return err
	})
	if err != nil {
		return nil, lost(err)
	}
	m.control, q.control = q.control, nil
	return m, nil
}

func (q *queue) After(point driver.Mark) error {
	m, _ := point.(*mark)
	return q.device.do(func() error { return q.stream.Wait(m.event, 0) })
}

func (q *queue) Native(f func(handle uintptr) error) error {
	return q.device.do(func() error { return f(uintptr(handle(q.stream))) })
}

// Interrupt does nothing: CUDA cannot stop a kernel.
func (q *queue) Interrupt() {}

func (q *queue) Close() error {
	for _, s := range q.stages {
		if s != nil {
			s.release()
			q.device.stages.put(s)
		}
	}
	if q.borrowed {
		return nil
	}
	return q.device.do(q.stream.Destroy)
}
