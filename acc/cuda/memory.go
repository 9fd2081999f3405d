//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"sync"

	"gorgonia.org/cu"

	"github.com/suri/suri/internal/runtime/driver"
)

func (d *device) Alloc(size int, space driver.Space, zeroed bool) (driver.Allocation, error) {
	a := &allocation{device: d}
	err := d.do(func() (err error) {
		switch {
		case space == driver.Pinned:
			a.address, err = allocPinned(size)
		case int64(size) > d.info.Memory:
			err = driver.ErrOutOfMemory
		default:
			if a.address.Device, err = d.pool.alloc(size, d.chores); errors.Is(err, driver.ErrOutOfMemory) {
				d.unmapping.wait()
				a.address.Device, err = d.pool.alloc(size, d.chores)
			}
		}
		if err != nil {
			return d.allocError(err, size, space)
		}
		if zeroed {
			err = cu.MemsetD8Async(cu.DevicePtr(a.address.Device), 0, int64(size), d.chores)
		}
		if err == nil {
			err = d.finish(d.chores)
		}
		if err != nil {
			a.Free()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (d *device) allocError(err error, size int, space driver.Space) error {
	if !errors.Is(err, driver.ErrOutOfMemory) {
		return err
	}
	if space == driver.Pinned {
		return fmt.Errorf("%w: the host cannot pin %d more bytes", driver.ErrOutOfMemory, size)
	}
	free, total, _ := cu.MemInfo()
	return fmt.Errorf("%w: %d bytes were asked for, with %d of %d in use", driver.ErrOutOfMemory, size, total-free, total)
}

// allocOwn returns memory that lasts until the device is closed.
func (d *device) allocOwn(size int, space driver.Space) (driver.Address, error) {
	a, err := d.Alloc(size, space, false)
	if err != nil {
		return driver.Address{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.own = append(d.own, a)
	return a.Address(), nil
}

type allocation struct {
	device  *device
	address driver.Address
}

func (a *allocation) Address() driver.Address { return a.address }

// Free ignores errors: they mean that the context is lost, and its memory with it.
func (a *allocation) Free() {
	d := a.device
	if a.address.Space == driver.Pinned {
		// The driver waits here for every running kernel.
		d.unpinned.Go(func() { _ = d.do(func() error { return cu.MemFreeHost(a.address.Host) }) })
		return
	}
	_ = d.do(func() error { return d.pool.free(a.address.Device, d.chores) })
}

// A reservation is a range of virtual addresses, whose memory does not come from the pool.
type reservation struct {
	device  *device
	address uint64
	size    int // whole pages
	mapped  bool
}

func (d *device) Reserve(size int) (driver.Reservation, error) {
	r := &reservation{device: d}
	err := d.do(func() (err error) {
		r.address, r.size, err = reserveAddresses(d.device, size)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *reservation) Address() driver.Address { return driver.Address{Device: r.address} }

func (r *reservation) Commit() error {
	d := r.device
	return d.do(func() error {
		err := mapMemory(d.device, r.address, r.size)
		if errors.Is(err, driver.ErrOutOfMemory) {
			if err = d.releaseFreed(); err == nil {
				err = mapMemory(d.device, r.address, r.size)
			}
		}
		r.mapped = err == nil
		return d.allocError(err, r.size, driver.Global)
	})
}

// releaseFreed returns when the card has all freed memory back. The context is current.
func (d *device) releaseFreed() error {
	d.unmapping.wait()
	m, err := d.mark(d.chores, false)
	if err != nil {
		return err
	}
	defer m.Release()
	if err := m.event.Synchronize(); err != nil { // the pool keeps what the host has not seen freed
		return err
	}
	return d.pool.trim()
}

// Free unmaps in the background, since the driver may wait there for running kernels.
func (r *reservation) Free() {
	r.device.unmapping.add(func() {
		_ = r.device.do(func() error { return freeAddresses(r.address, r.size, r.mapped) })
	})
}

// A backlog runs functions in the background, in turn. Unlike a sync.WaitGroup it may be added to
// while someone waits.
type backlog struct {
	mu   sync.Mutex
	last chan struct{} // closed when the last function has returned
}

func (b *backlog) add(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before, done := b.last, make(chan struct{})
	b.last = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		f()
	}()
}

// wait returns when the functions added so far have.
func (b *backlog) wait() {
	b.mu.Lock()
	last := b.last
	b.mu.Unlock()
	if last != nil {
		<-last
	}
}
