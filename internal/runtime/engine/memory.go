package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/suri/suri/internal/runtime/driver"
)

// Memory is the owner of a block, shared by a buffer and all its slices. The
// block is disowned by Free, by the collector or by closing the device.
type Memory struct {
	block   *block
	cleanup runtime.Cleanup
	freed   atomic.Bool
	cause   error // of a placeholder: why there is no memory
	skew    int   // how far borrowed memory starts past a multiple of driver.Alignment

	home   *Stream     // of a stream-ordered allocation
	shared atomic.Bool // a stream other than home has used it
}

func newMemory(b *block, home *Stream) *Memory {
	m := &Memory{block: b, home: home}
	// A slice of pinned memory does not keep its buffer reachable.
	if b.address.Space == driver.Pinned {
		return m
	}
	m.cleanup = runtime.AddCleanup(m, (*block).disown, b)
	if home == nil {
		b.device.mu.Lock()
		b.handle = weak.Make(m)
		b.device.mu.Unlock()
	}
	return m
}

// free ends the user's use of m.
func (m *Memory) free() {
	if m == nil || m.freed.Swap(true) {
		return
	}
	m.cleanup.Stop()
	if m.home != nil && !m.shared.Load() {
		m.home.spare.put(m.block)
	} else {
		m.block.disown()
	}
	runtime.KeepAlive(m)
}

// use keeps m alive until op retires.
func (op *Op) use(m *Memory) error {
	if m.freed.Load() {
		return cmp.Or(m.cause, ErrFreed)
	}
	if !m.block.retain() {
		return fmt.Errorf("%w when its %w", ErrFreed, errDeviceClosed)
	}
	op.blocks = append(op.blocks, m.block)
	if m.home != nil && m.home != op.stream {
		m.shared.Store(true)
	}
	runtime.KeepAlive(m)
	if m.block.uncommitted() {
		if op.stream.recording != nil { // a replay does not look at its steps' operands
			return m.block.commit()
		}
		op.commits = true
	}
	return nil
}

// A Region is a range of bytes in a buffer. The zero Region is empty, and
// belongs to every device.
type Region struct {
	memory       *Memory
	offset, size int
}

// Elements is a Region that holds values of type T. It underlies acc.Buffer, and its first field
// keeps a buffer of one type from being converted to one of another.
type Elements[T any] struct {
	_      [0]*T
	region Region
}

// ElementsIn returns r as values of type T.
func ElementsIn[T any](r Region) Elements[T] { return Elements[T]{region: r} }

// Region returns the bytes of e.
func (e Elements[T]) Region() Region { return e.region }

// Size returns the bytes in r.
func (r Region) Size() int { return r.size }

// Offset returns how far r lies from an aligned address at or before the start of its buffer.
func (r Region) Offset() int {
	if r.memory == nil {
		return r.offset
	}
	return r.memory.skew + r.offset
}

// Sub returns size bytes of r from offset on. The caller has checked both.
func (r Region) Sub(offset, size int) Region { return Region{r.memory, r.offset + offset, size} }

// Free frees the whole buffer that r lies in.
func (r Region) Free() { r.memory.free() }

// Address returns where r starts, or the zero Address if it is empty or freed.
func (r Region) Address() driver.Address {
	if r.size == 0 || r.memory.freed.Load() || !r.memory.block.retain() {
		return driver.Address{}
	}
	defer r.memory.block.release()
	return r.memory.block.address.Add(r.offset)
}

// Aligned reports whether r starts at a multiple of n bytes, in its buffer and in memory.
func (r Region) Aligned(n int) bool { return (uint64(r.Offset())|r.Address().Device)%uint64(n) == 0 }

// Overlaps reports whether two regions of one device have a byte in common.
func (r Region) Overlaps(other Region) bool {
	a, b := r.Address().Device, other.Address().Device
	return a != 0 && b != 0 && a < b+uint64(other.size) && b < a+uint64(r.size)
}

// Check returns the error with which work on r would fail a stream of d.
func (r Region) Check(d *Device) error {
	switch {
	case r.memory == nil:
		return nil
	case r.memory.block.device != d:
		return r.foreign(d)
	case r.memory.freed.Load():
		return cmp.Or(r.memory.cause, ErrFreed)
	}
	return nil
}

func (r Region) foreign(d *Device) error {
	return fmt.Errorf("%w (%s) than the stream's (%s); acc.Transfer copies between them",
		ErrForeign, r.memory.block.device.name, d.name)
}

// operand keeps r, which may belong to any device, alive until op retires, and
// returns its address.
func (op *Op) operand(r Region) (driver.Address, error) {
	if r.memory == nil {
		return driver.Address{}, nil
	}
	if err := op.use(r.memory); err != nil || r.size == 0 {
		return driver.Address{}, err
	}
	return r.memory.block.address.Add(r.offset), nil
}

// local is like operand for memory that must belong to op's own device.
func (op *Op) local(r Region) (driver.Address, error) {
	if r.memory != nil && r.memory.block.device != op.stream.device {
		return driver.Address{}, r.foreign(op.stream.device)
	}
	return op.operand(r)
}

// Alloc returns size zeroed bytes in the Global or Pinned space.
func (d *Device) Alloc(size int, space driver.Space) (Region, error) {
	b, err := d.allocate(max(size, 1), space, true)
	if err != nil {
		return Region{}, err
	}
	return Region{newMemory(b, nil), 0, size}, nil
}

// A Wrapper is a driver whose kernels can address ordinary host memory.
type Wrapper interface {
	Wrap(p unsafe.Pointer) driver.Allocation
}

// Wrap returns a region over size bytes of Go memory.
func (d *Device) Wrap(p unsafe.Pointer, size int) (Region, error) {
	w, ok := d.driver.(Wrapper)
	if !ok {
		return Region{}, fmt.Errorf("%w: kernels on %s cannot address a Go slice; use acc.AllocPinned, or acc.Upload", ErrArgument, d.name)
	}
	if size == 0 {
		return Region{}, nil
	}
	if err := d.enter(); err != nil {
		return Region{}, err
	}
	defer d.using.Done()
	a := w.Wrap(p)
	return Region{newMemory(d.newBlock(a.Address(), size, a.Free), nil), 0, size}, nil
}

// Placeholder returns a region of the given size that has been freed. It stands
// in for an allocation that failed, so that the caller's slicing still works.
// Work on it fails with the cause, on whichever stream.
func (d *Device) Placeholder(size int, cause error) Region {
	m := &Memory{block: &block{device: d}, cause: cause}
	m.freed.Store(true)
	return Region{m, 0, size}
}
