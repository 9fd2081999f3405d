//go:build cuda

package cuda

import (
	"cmp"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/kernel"
)

const (
	controlBytes = int(unsafe.Sizeof(kernel.Control{})+63) &^ 63
	controlBatch = 1024
)

// A control is a [kernel.Control] on the device, and its report on the host.
//
// The launches between two marks of a queue share one. A mark therefore reports
// the faults before it and no later one, however far the device has run ahead.
type control struct {
	address uint64
	report  driver.Address
	log     uint64 // see needLog
}

func (c *control) host() *kernel.Control { return (*kernel.Control)(c.report.Host) }

// takeControl returns a control in its initial state.
func (d *device) takeControl() (*control, error) {
	for {
		if c, ok := d.controls.take(); ok {
			return c, nil
		}
		if err := d.addControls(); err != nil {
			return nil, err
		}
	}
}

func (d *device) addControls() error {
	global, err := d.allocOwn(controlBatch*controlBytes, driver.Global)
	if err != nil {
		return err
	}
	reports, err := d.allocOwn(controlBatch*controlBytes, driver.Pinned)
	if err != nil {
		return err
	}
	batch := make([]control, controlBatch)
	for i := range batch {
		batch[i] = control{address: global.Add(i * controlBytes).Device, report: reports.Add(i * controlBytes)}
	}
	return d.reset(batch...)
}

// reset makes adjacent controls, which no kernel is using, available again.
func (d *device) reset(controls ...control) error {
	for _, c := range controls {
		*c.host() = kernel.Control{Report: c.report.Device}
	}
	err := d.do(func() error {
		first := controls[0]
		if err := cu.MemcpyAsync(cu.DevicePtr(first.address), cu.DevicePtr(first.report.Device), int64(len(controls)*controlBytes), d.chores); err != nil {
			return err
		}
		return d.finish(d.chores)
	})
	for i := 0; i < len(controls) && err == nil; i++ {
		d.controls.put(&controls[i])
	}
	return err
}

// setField enqueues a write of *value to the field of c at offset.
func (q *queue) setField(c *control, offset uintptr, value *uint64) error {
	field := driver.Address{Device: c.address}.Add(int(offset))
	from := driver.Address{Space: driver.Pageable, Host: unsafe.Pointer(value)}
	return q.device.do(func() error { return q.move(field, from, int(unsafe.Sizeof(*value))) })
}

// collect returns the fault in c, whose kernels have ended, writes out what
// they printed, and gives c back.
func (d *device) collect(c *control) error {
	if c == nil {
		return nil
	}
	unprinted := d.flushLog(c)
	fault := backend.Fault(c.host().Err())
	if fault == nil {
		d.controls.put(c)
	} else {
		_ = d.reset(*c) // or else it is not used again
	}
	return cmp.Or(fault, unprinted)
}
