package engine

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/suri/suri/internal/runtime/driver"
)

// A block is something that a driver holds for the user: an allocation or a
// graph. It has a reference from its owner and one from each queued operation,
// and is freed with the last.
type block struct {
	device  *Device
	address driver.Address
	size    int
	free    func()

	deferral *deferral // nil if it had memory from the start
	borrowed bool      // it is another library's, and takes none of the device's room

	refs      atomic.Int64
	disowned  sync.Once // a second caller waits, so the memory is back when it returns
	ownerless atomic.Bool

	// handle is the owner, if the block should go when that is unreachable.
	// It is guarded by device.mu.
	handle weak.Pointer[Memory]
}

// newBlock returns an owned block. The caller has entered d.
func (d *Device) newBlock(address driver.Address, size int, free func()) *block {
	b := &block{device: d, address: address, size: size, free: free}
	b.refs.Store(1)
	if address.Space == driver.Global {
		d.bytes.Add(int64(size))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.blocks[b] = struct{}{}
	if address.Space == driver.Pinned {
		i, _ := d.findPinned(address.Host)
		d.pinned = slices.Insert(d.pinned, i, b)
	}
	return b
}

// allocate returns an owned block of memory. When there is no room, it frees
// what nobody needs and tries once more.
func (d *Device) allocate(size int, space driver.Space, zeroed bool) (*block, error) {
	b, err := d.tryAllocate(size, space, zeroed)
	if errors.Is(err, driver.ErrOutOfMemory) && int64(size) <= d.capacity {
		d.reclaim()
		return d.tryAllocate(size, space, zeroed)
	}
	return b, err
}

func (d *Device) tryAllocate(size int, space driver.Space, zeroed bool) (*block, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.using.Done()
	a, err := d.driver.Alloc(size, space, zeroed)
	if err != nil {
		return nil, err
	}
	return d.newBlock(a.Address(), size, a.Free), nil
}

// reclaim disowns spare blocks, and those whose buffers are unreachable. The
// collector would get to the latter, but does not feel a device fill up.
func (d *Device) reclaim() {
	for _, s := range d.openStreams() {
		s.spare.empty()
	}
	runtime.GC()
	var lost []*block
	d.mu.Lock()
	for b := range d.blocks {
		if b.handle != (weak.Pointer[Memory]{}) && b.handle.Value() == nil {
			lost = append(lost, b)
		}
	}
	d.mu.Unlock()
	for _, b := range lost {
		b.disown()
	}
}

// retain adds a reference, unless b is gone.
func (b *block) retain() bool {
	for {
		n := b.refs.Load()
		if n == 0 {
			return false
		}
		if b.refs.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// release drops a reference, and reports whether it was the last.
func (b *block) release() bool {
	if b.refs.Add(-1) > 0 {
		return false
	}
	d := b.device
	switch {
	case b.borrowed:
		d.mu.Lock()
		d.onLoan = slices.DeleteFunc(d.onLoan, func(other *block) bool { return other == b })
		d.mu.Unlock()
	case b.address.Space == driver.Pinned:
		d.mu.Lock()
		i, _ := d.findPinned(b.address.Host)
		d.pinned = slices.Delete(d.pinned, i, i+1)
		d.mu.Unlock()
	default:
		d.bytes.Add(-int64(b.size))
	}
	b.free()
	b.free, b.address = nil, driver.Address{} // stale buffers must not keep host memory alive

	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.blocks, b)
	d.emptied.Broadcast()
	return true
}

// disown drops the owner's reference, once. If work still uses b, it sees to it
// that the work retires without anyone waiting for it.
func (b *block) disown() {
	inUse := false
	b.disowned.Do(func() {
		b.ownerless.Store(true)
		inUse = !b.release()
	})
	if !inUse {
		return
	}
	for _, s := range b.device.openStreams() {
		if s.async != nil {
			s.tryFlush()
		}
	}
}

// freeAll disowns every block and waits until all are gone. Only a copy on
// another device's stream can delay that.
func (d *Device) freeAll() {
	d.mu.Lock()
	blocks := slices.Collect(maps.Keys(d.blocks))
	d.mu.Unlock()
	for _, b := range blocks {
		b.disown()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.blocks) > 0 {
		d.emptied.Wait()
	}
}

// retainPinned returns a pinned block that holds the size bytes at p, with a new reference, or else nil.
func (d *Device) retainPinned(p unsafe.Pointer, size int) *block {
	d.mu.Lock()
	defer d.mu.Unlock()
	if i, found := d.findPinned(p); found && d.pinned[i].retain() {
		return d.pinned[i]
	}
	for _, b := range d.onLoan {
		if size <= b.size && uintptr(p)-uintptr(b.address.Host) <= uintptr(b.size-size) && b.retain() {
			return b
		}
	}
	return nil
}

// findPinned returns the index of the pinned block that holds p, or where one
// would go. The caller holds d.mu.
func (d *Device) findPinned(p unsafe.Pointer) (int, bool) {
	return slices.BinarySearchFunc(d.pinned, uintptr(p), func(b *block, p uintptr) int {
		switch start := uintptr(b.address.Host); {
		case p < start:
			return 1
		case p-start >= uintptr(b.size):
			return -1
		default:
			return 0
		}
	})
}
