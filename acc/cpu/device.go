package cpu

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/suri/suri/internal/driver"
	"github.com/suri/suri/internal/executor"
)

// alignment is a cache line, and the widest vector.
const alignment = 64

// device implements [driver.Device] on Go memory, which the race detector sees.
type device struct {
	kind      executor.Kind
	level     executor.Level
	scheduler *scheduler
	limit     int64
	used      atomic.Int64
}

func newDevice(c config) (*device, error) {
	d := &device{level: c.level, limit: c.memory}
	d.kind = map[Executor]executor.Kind{Native: executor.Native, Go: executor.Go, SIMT: executor.SIMT}[c.executor]
	workers := c.workers
	if d.kind == executor.SIMT {
		workers = max(workers, minSimulated)
	}
	var err error
	d.scheduler, err = newScheduler(workers)
	return d, err
}

func (d *device) NewQueue(priority driver.Priority) (driver.Queue, error) {
	return newQueue(d, priority), nil
}

func (d *device) Peer(driver.Device) bool { return false }

func (d *device) Close() error { return d.scheduler.close() }

func (d *device) Alloc(size int, space driver.Space, _ bool) (driver.Allocation, error) {
	for {
		used := d.used.Load()
		if int64(size) > d.limit-used {
			return nil, fmt.Errorf("%w: %d bytes were asked for, with %d of %d in use", driver.ErrOutOfMemory, size, used, d.limit)
		}
		if d.used.CompareAndSwap(used, used+int64(size)) {
			break
		}
	}
	bytes := make([]byte, size+alignment)
	skip := -uintptr(unsafe.Pointer(&bytes[0])) % alignment
	return d.hold(unsafe.Pointer(&bytes[skip]), space, int64(size)), nil
}

// Wrap implements engine.Wrapper.
func (d *device) Wrap(p unsafe.Pointer) driver.Allocation { return d.hold(p, driver.Global, 0) }

func (d *device) hold(p unsafe.Pointer, space driver.Space, counted int64) *allocation {
	a := &allocation{device: d, counted: counted}
	a.address = driver.Address{Space: space, Host: p, Device: uint64(uintptr(p))}
	if d.kind == executor.Native {
		a.pinner.Pin(p)
		// A pinned object must be unpinned, even if the accelerator is dropped unclosed.
		runtime.SetFinalizer(a, func(a *allocation) { a.pinner.Unpin() })
	}
	return a
}

type allocation struct {
	device  *device
	address driver.Address
	counted int64
	pinner  runtime.Pinner
}

func (a *allocation) Address() driver.Address { return a.address }

func (a *allocation) Free() {
	runtime.SetFinalizer(a, nil)
	a.pinner.Unpin()
	a.device.used.Add(-a.counted)
}
