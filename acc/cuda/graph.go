//go:build cuda

package cuda

import (
	"fmt"
	"unsafe"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/kernel"
)

// graph implements [driver.Graph].
//
// Its kernels always use the same control. That is pointed at the report and the log
// of the queue's current control, so that their faults and lines reach the next mark as others do.
type graph struct {
	queue     *queue
	exec      graphExec
	control   *control
	reportsTo *control
	prints    bool
}

// Capture records on a stream of its own, which leaves q's free to be waited for.
func (q *queue) Capture(record func(driver.Queue) error) (driver.Graph, error) {
	d := q.device
	recorder, err := d.newQueue(driver.Normal)
	if err != nil {
		return nil, err
	}
	defer func() { _ = recorder.Close() }()
	recorder.recording = true
	if err := recorder.needControl(); err != nil {
		return nil, err
	}
	g := &graph{queue: q, control: recorder.control}
	err = d.do(func() (err error) {
		g.exec, err = capture(recorder.stream, func() error { return record(recorder) })
		return err
	})
	if err != nil {
		d.controls.put(g.control)
		return nil, fmt.Errorf("capturing: %w", err)
	}
	g.prints = recorder.prints
	return g, nil
}

func (g *graph) Replay() error {
	q := g.queue
	if err := q.needControl(); err != nil {
		return err
	}
	if g.reportsTo != q.control {
		if err := q.setField(g.control, unsafe.Offsetof(kernel.Control{}.Report), &q.control.report.Device); err != nil {
			return err
		}
		g.reportsTo = q.control
	}
	if g.prints {
		if err := q.needLog(); err != nil {
			return err
		}
		if err := q.setField(g.control, logField, &q.control.log); err != nil {
			return err
		}
	}
	return g.exec.launch(q.device.context, q.stream)
}

// Release ignores errors: they mean that the context is lost.
func (g *graph) Release() {
	d := g.queue.device
	_ = d.do(g.exec.destroy)
	_ = d.reset(*g.control)
}
