package cpu

import (
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/runtime/race"
)

// device implements [driver.Device].
type device struct {
	target    executor.Target
	scheduler *scheduler
	memory
}

func newDevice(c config) (*device, error) {
	kind := map[Executor]executor.Kind{Native: executor.Native, Go: executor.Go, SIMT: executor.SIMT}[c.executor]
	d := &device{target: executor.Target{Kind: kind, Level: c.level, WarpSize: c.warpSize, SharedMemory: c.sharedMemory}}
	d.limit, d.pin = c.memory, kind == executor.Native
	workers := c.workers
	if kind == executor.SIMT {
		workers = max(workers, minSimulated)
		if race.Enabled {
			lengthenHistory()
		}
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
