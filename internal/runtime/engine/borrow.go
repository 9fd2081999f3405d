package engine

import (
	"fmt"

	"github.com/suri/suri/internal/runtime/driver"
)

// BorrowStream returns a stream over a queue to which another library also gives work.
func (d *Device) BorrowStream(config StreamConfig, open func() (driver.Queue, error)) (*Stream, error) {
	return d.openStream(config, true, func(driver.Priority) (driver.Queue, error) { return open() })
}

// Borrow returns a region over size bytes of another library's, which must start at a multiple of
// align. Release, if not nil, is called when the device has finished with them.
func (d *Device) Borrow(pointer uintptr, size, align int, release func()) (Region, error) {
	if err := d.enter(); err != nil {
		return Region{}, err
	}
	defer d.using.Done()
	address, err := d.locate(pointer, size, align)
	if err != nil {
		return Region{}, err
	}
	b := &block{device: d, address: address, size: size, borrowed: true, free: func() {
		if release != nil {
			d.returning.Go(release) // it may block or use d, and the caller may be a stream's reaper
		}
	}}
	b.refs.Store(1)
	d.mu.Lock()
	d.blocks[b] = struct{}{}
	if address.Space == driver.Pinned {
		d.onLoan = append(d.onLoan, b)
	}
	d.mu.Unlock()

	m := newMemory(b, nil)
	m.skew = int(address.Device % driver.Alignment)
	return Region{m, 0, size}, nil
}

// locate checks a pointer. That of an empty array can be anything.
func (d *Device) locate(pointer uintptr, size, align int) (driver.Address, error) {
	switch {
	case size == 0:
		return driver.Address{}, nil
	case pointer == 0:
		return driver.Address{}, fmt.Errorf("%w: the pointer is null", ErrArgument)
	case pointer%uintptr(align) != 0:
		return driver.Address{}, fmt.Errorf("%w: the pointer %#x is not aligned to %d bytes, as its elements must be", ErrArgument, pointer, align)
	case pointer+uintptr(size) < pointer:
		return driver.Address{}, fmt.Errorf("%w: %d bytes from %#x pass the end of the address space", ErrArgument, size, pointer)
	}
	return d.driver.Locate(pointer, size)
}
