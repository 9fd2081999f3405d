package comm_test

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/internal/runtime/kernel"
)

// A lazyDevice is the CPU with what makes a GPU hard to communicate from. The host cannot
// address its memory, and its copies happen as late as they may.
type lazyDevice struct {
	driver.Device
	host    acc.Accelerator
	natives atomic.Int32 // calls of Native that are running
}

func openLazy() (acc.Accelerator, error) {
	host, err := cpu.Open(cpu.WithExecutor(cpu.Go))
	if err != nil {
		return nil, err
	}
	return backend.New(&lazyDevice{Device: engine.DeviceOf(host).Driver(), host: host}, host.Info()), nil
}

func (d *lazyDevice) Close() error { return d.host.Close() }

func (d *lazyDevice) Alloc(size int, space driver.Space, zeroed bool) (driver.Allocation, error) {
	a, err := d.Device.Alloc(size, space, zeroed)
	if err != nil || space != driver.Global {
		return a, err
	}
	return hidden{a}, nil
}

type hidden struct{ driver.Allocation }

func (h hidden) Address() driver.Address {
	return driver.Address{Device: h.Allocation.Address().Device}
}

func revealed(at driver.Address) driver.Address {
	if at.Host == nil {
		at.Host = *(*unsafe.Pointer)(unsafe.Pointer(&at.Device))
	}
	return at
}

func (d *lazyDevice) NewQueue(priority driver.Priority) (driver.Queue, error) {
	q, err := d.Device.NewQueue(priority)
	return &lazyQueue{Queue: q, device: d}, err
}

type lazyQueue struct {
	driver.Queue
	device *lazyDevice

	mu     sync.Mutex
	copies []driver.Copy // that have not been made
	made   int
}

// after makes the queue's first n copies, and then does something else.
func (q *lazyQueue) after(n int, then func() error) (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; q.made < n; q.made, q.copies = q.made+1, q.copies[1:] {
		err = cmp.Or(err, q.Queue.Copy(&q.copies[0]))
	}
	return cmp.Or(err, then())
}

func (q *lazyQueue) end() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.made + len(q.copies)
}

func (q *lazyQueue) Launch(l *kernel.Launch) error {
	return q.after(q.end(), func() error { return q.Queue.Launch(l) })
}

func (q *lazyQueue) Fill(dst driver.Address, size int, pattern []byte) error {
	return q.after(q.end(), func() error { return q.Queue.Fill(revealed(dst), size, pattern) })
}

func (q *lazyQueue) Copy(c *driver.Copy) error {
	own := *c
	own.Dst, own.Src = revealed(c.Dst), revealed(c.Src)
	if c.Settles() || c.Src.Space == driver.Pageable {
		return q.after(q.end(), func() error { return q.Queue.Copy(&own) })
	}
	return q.after(0, func() error { q.copies = append(q.copies, own); return nil })
}

func (q *lazyQueue) Mark(bool) (driver.Mark, error) { return lazyMark{q, q.end()}, nil }
func (*lazyQueue) After(m driver.Mark) error        { return m.Wait() }

func (*lazyQueue) Capture(func(driver.Queue) error) (driver.Graph, error) { return nil, errPlanted }

func (q *lazyQueue) Native(f func(uintptr) error) error {
	q.device.natives.Add(1)
	defer q.device.natives.Add(-1)
	return f(0)
}

type lazyMark struct {
	queue  *lazyQueue
	copies int
}

func (m lazyMark) Wait() error   { return m.queue.after(m.copies, func() error { return nil }) }
func (lazyMark) Time() time.Time { return time.Now() }
func (lazyMark) Release()        {}
