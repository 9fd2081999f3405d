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
// Its kernels always use the same control. That is pointed at the report of the
// queue's current control, so that their faults reach the next mark as others do.
type graph struct {
	queue     *queue
	exec      graphExec
	control   *control
	reportsTo *control
}

// Capture records on a stream of its own, which leaves q's free to be waited for.
func (q *queue) Capture(record func(driver.Queue) error) (driver.Graph, error) {
	d := q.device
	recorder, err := d.newQueue(driver.Normal)
	if err != nil {
		return nil, err
	}
	defer func() { _ = recorder.Close() }()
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
	return g, nil
}

func (g *graph) Replay() error {
	q := g.queue
	if err := q.needControl(); err != nil {
		return err
	}
	if g.reportsTo != q.control {
		field := driver.Address{Device: g.control.address}.Add(int(unsafe.Offsetof(kernel.Control{}.Report)))
		value := driver.Address{Space: driver.Pageable, Host: unsafe.Pointer(&q.control.report.Device)}
		if err := q.device.do(func() error { return q.move(field, value, int(unsafe.Sizeof(q.control.report.Device))) }); err != nil {
			return err
		}
		g.reportsTo = q.control
	}
	return g.exec.launch(q.device.context, q.stream)
}

// Release ignores errors: they mean that the context is lost.
func (g *graph) Release() {
	d := g.queue.device
	_ = d.do(g.exec.destroy)
	_ = d.reset(*g.control)
}
