//go:build cuda

package cuda

import (
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/kernel"
)

// The launches that share a control also share a [kernel.Log] on the device, if
// any of them can print. Its lines are written out when the control is collected.

const (
	logBytes = int(unsafe.Sizeof(kernel.Log{}))
	logField = unsafe.Offsetof(kernel.Control{}.Log)

	_ = uint(stageBytes - logBytes) // a stage holds a log
)

// needLog gives the queue's control a log, unless it has one.
func (q *queue) needLog() (err error) {
	if q.recording { // each replay brings its own
		q.prints = true
		return nil
	}
	c := q.control
	if c.log != 0 {
		return nil
	}
	if c.log, err = q.device.takeLog(); err != nil {
		return fmt.Errorf("making room for println: %w", err)
	}
	return q.setField(c, logField, &c.log)
}

// takeLog returns the address of an empty log.
func (d *device) takeLog() (uint64, error) {
	if log, ok := d.logs.take(); ok {
		return log, nil
	}
	log, err := d.allocOwn(logBytes, driver.Global)
	if err == nil {
		err = d.do(func() error { return d.emptyLog(log.Device) })
	}
	if err != nil {
		return 0, err
	}
	return log.Device, nil
}

// emptyLog clears the count in a log, after the chores so far. The context is current.
func (d *device) emptyLog(log uint64) error {
	if err := cu.MemsetD8Async(cu.DevicePtr(log), 0, int64(unsafe.Sizeof(kernel.Log{}.Count)), d.chores); err != nil {
		return err
	}
	return d.finish(d.chores)
}

// flushLog writes out the lines of c, whose kernels have ended, and gives its log back.
func (d *device) flushLog(c *control) error {
	log := c.log
	if log == 0 {
		return nil
	}
	c.log = 0
	s, err := d.takeStage()
	if err == nil {
		defer d.stages.put(s)
		err = d.do(func() error {
			if err := cu.MemcpyAsync(cu.DevicePtr(s.address.Device), cu.DevicePtr(log), int64(logBytes), d.chores); err != nil {
				return err
			}
			return d.emptyLog(log)
		})
	}
	if err != nil {
		return fmt.Errorf("fetching the lines of println: %w", err)
	}
	d.logs.put(log)
	(*kernel.Log)(s.address.Host).Flush()
	return nil
}
