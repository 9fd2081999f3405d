package hostcuda

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/kernel"
)

// Allocations lie from arena on, with a gap after each.
const arena, gap = 1 << 45, 1 << 20

// machine has a single multiprocessor, so that a small launch fills it.
var machine = kernel.Machine{Model: kernel.GPU, Processors: 1, WarpSize: 32}

// Available returns the reason why kernels cannot run in this way here, if there is one.
func Available() error {
	if runtime.GOOS != "linux" {
		return errors.New("CUDA runs on the host only under Linux")
	}
	_, err := exec.LookPath("g++")
	return err
}

// Open returns an accelerator. If settle is not nil, it is shown the variant that suits each launch,
// and may clear some of its assumptions.
func Open(settle func(*kernel.Kernel, *kernel.Variant)) (acc.Accelerator, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "hostcuda")
	if err != nil {
		return nil, err
	}
	info := acc.Info{Backend: "cuda", Device: "CUDA on the host", Executor: "cuda", WarpSize: machine.WarpSize, Processors: machine.Processors, Memory: 1 << 30}
	return backend.New(&device{dir: dir, settle: settle, next: arena + gap}, info), nil
}

// device implements [driver.Device].
type device struct {
	dir      string
	settle   func(*kernel.Kernel, *kernel.Variant)
	programs sync.Map // from a build to its func() (path string, err error)

	mu          sync.Mutex
	next        uint64
	allocations []*allocation
}

func (d *device) NewQueue(driver.Priority) (driver.Queue, error) { return queue{d}, nil }
func (d *device) Peer(driver.Device) bool                        { return false }
func (d *device) Close() error                                   { return os.RemoveAll(d.dir) }

func (d *device) Alloc(size int, space driver.Space, _ bool) (driver.Allocation, error) {
	return d.allocate(size, space), nil
}

func (d *device) Reserve(size int) (driver.Reservation, error) {
	return d.allocate(size, driver.Global), nil
}

func (d *device) Locate(uintptr, int) (driver.Address, error) {
	return driver.Address{}, errors.New("no other library can allocate memory on this device")
}

func (d *device) allocate(size int, space driver.Space) *allocation {
	d.mu.Lock()
	defer d.mu.Unlock()
	a := &allocation{d, space, d.next, make([]byte, size, size+1)}
	d.next, d.allocations = d.next+uint64(size/gap+2)*gap, append(d.allocations, a)
	return a
}

// given returns the allocations into which some word of a launch's parameters points.
func (d *device) given(params []uint64) []*allocation {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.allocations), func(a *allocation) bool {
		return !slices.ContainsFunc(params, func(word uint64) bool { return word-a.address < uint64(len(a.bytes)) })
	})
}

type allocation struct {
	device  *device
	space   driver.Space
	address uint64
	bytes   []byte
}

func (a *allocation) Address() driver.Address {
	return driver.Address{Space: a.space, Host: unsafe.Pointer(unsafe.SliceData(a.bytes)), Device: a.address}
}

func (a *allocation) Commit() error { return nil }

func (a *allocation) Free() {
	d := a.device
	d.mu.Lock()
	defer d.mu.Unlock()
	d.allocations = slices.DeleteFunc(d.allocations, func(other *allocation) bool { return other == a })
}

// queue implements [driver.Queue].
type queue struct{ *device }

func (queue) Interrupt()   {}
func (queue) Close() error { return nil }

func (queue) Copy(c *driver.Copy) error {
	c.MoveRows(0, c.Rows)
	return nil
}

func (queue) Fill(dst driver.Address, size int, pattern []byte) error {
	for element := range slices.Chunk(dst.Bytes(size), len(pattern)) {
		copy(element, pattern)
	}
	return nil
}
