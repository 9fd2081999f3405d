package cpu

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/race"
)

const (
	// alignment is a cache line, and the widest vector.
	alignment = 64

	// Buffers of mapFrom bytes or more are kept out of the Go heap, where they
	// would let as much garbage again pile up. Under the race detector, which
	// sees only Go memory, none is.
	mapFrom = 4 << 20

	// Mapped buffers start at one of several offsets, so that the elements with
	// one index in different buffers do not compete for a cache set.
	staggers, stagger = 16, 4096 + 4*alignment

	// minCollect is the least growth in mapped bytes that starts a collection.
	minCollect = 1 << 30
)

// memory hands out a device's buffers.
type memory struct {
	limit int64
	pin   bool // C code will use them

	mu       sync.Mutex
	used     int64
	lowWater int64 // the least that used has been since the last collection
	mappings int
}

func (m *memory) Alloc(size int, space driver.Space, _ bool) (driver.Allocation, error) {
	a := &allocation{memory: m, size: int64(size)}
	if err := a.Commit(); err != nil {
		return nil, err
	}
	if err := a.place(space); err != nil {
		a.Free()
		return nil, err
	}
	return a, nil
}

// Reserve relies on the system, which gives a page memory when it is first touched.
func (m *memory) Reserve(size int) (driver.Reservation, error) {
	a := &allocation{memory: m, size: int64(size)}
	if err := a.place(driver.Global); err != nil {
		return nil, err
	}
	return a, nil
}

// Wrap implements engine.Wrapper.
func (m *memory) Wrap(p unsafe.Pointer) driver.Allocation {
	a := &allocation{memory: m}
	a.hold(p, driver.Global)
	return a
}

// Locate takes the caller's word, since nothing says what lies behind a host pointer.
func (m *memory) Locate(pointer uintptr, _ int) (driver.Address, error) {
	return driver.Address{Host: *(*unsafe.Pointer)(unsafe.Pointer(&pointer)), Device: uint64(pointer)}, nil
}

// charge adds to the bytes in use, or takes from them.
func (m *memory) charge(size int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if size > m.limit-m.used {
		return fmt.Errorf("%w: %d bytes were asked for, with %d of %d in use", driver.ErrOutOfMemory, size, m.used, m.limit)
	}
	m.used += size
	m.lowWater = min(m.lowWater, m.used)
	return nil
}

// noteMapping returns the next offset, and whether use has grown by half since
// the last collection.
func (m *memory) noteMapping() (offset int, collect bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if collect = m.used-m.lowWater > max(minCollect, m.lowWater/2); collect {
		m.lowWater = m.used
	}
	m.mappings++
	return m.mappings % staggers * stagger, collect
}

type allocation struct {
	memory  *memory
	address driver.Address
	size    int64
	charged bool   // size is counted as in use
	pages   []byte // if mapped
	pinner  runtime.Pinner
}

// place gives a its address.
func (a *allocation) place(space driver.Space) (err error) {
	if a.size < mapFrom || !canMap || race.Enabled {
		bytes := make([]byte, a.size+alignment)
		a.hold(unsafe.Pointer(&bytes[-uintptr(unsafe.Pointer(&bytes[0]))%alignment]), space)
		return nil
	}
	offset, collect := a.memory.noteMapping()
	if collect {
		// The collector frees dropped buffers, but does not see their size.
		runtime.GC()
	}
	if a.pages, err = mapPages(offset + int(a.size)); err != nil {
		return fmt.Errorf("%w: the system refused %d bytes: %w", driver.ErrOutOfMemory, a.size, err)
	}
	a.hold(unsafe.Pointer(&a.pages[offset]), space)
	return nil
}

func (a *allocation) hold(p unsafe.Pointer, space driver.Space) {
	a.address = driver.Address{Space: space, Host: p, Device: uint64(uintptr(p))}
	if a.memory.pin {
		a.pinner.Pin(p)
		// A pinned object must be unpinned, even if the accelerator is dropped unclosed.
		runtime.SetFinalizer(a, func(a *allocation) { a.pinner.Unpin() })
	}
}

func (a *allocation) Commit() error {
	err := a.memory.charge(a.size)
	a.charged = err == nil
	return err
}

func (a *allocation) Address() driver.Address { return a.address }

func (a *allocation) Free() {
	runtime.SetFinalizer(a, nil)
	a.pinner.Unpin()
	if a.pages != nil {
		unmapPages(a.pages)
	}
	if a.charged {
		_ = a.memory.charge(-a.size)
	}
}
