package acctest_test

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/internal/runtime/kernel"
)

// asyncDevice makes the CPU's driver run beside the host, as a GPU does, so that
// a machine without one still tests fences, waits on the device and captures.
type asyncDevice struct {
	driver.Device
	host acc.Accelerator
}

func openAsync() (acc.Accelerator, error) {
	host, err := cpu.Open(cpu.WithExecutor(cpu.Go), cpu.WithWorkers(4))
	if err != nil {
		return nil, err
	}
	return backend.New(&asyncDevice{engine.DeviceOf(host).Driver(), host}, host.Info()), nil
}

func (d *asyncDevice) Close() error { return d.host.Close() }

func (d *asyncDevice) Wrap(p unsafe.Pointer) driver.Allocation {
	return d.Device.(engine.Wrapper).Wrap(p)
}

func (d *asyncDevice) NewQueue(priority driver.Priority) (driver.Queue, error) {
	inner, err := d.Device.NewQueue(priority)
	work := make(chan func() error, 1024) // a GPU's queue is finite too
	q := &asyncQueue{inner: inner, submit: func(f func() error) { work <- f }, stop: func() { close(work) }}
	go func() {
		for f := range work {
			err := f()
			q.fault = cmp.Or(q.fault, err)
		}
	}()
	return q, err
}

type asyncQueue struct {
	inner  driver.Queue
	submit func(func() error)
	stop   func()
	fault  error // since the last mark
}

func (q *asyncQueue) Launch(l *kernel.Launch) error {
	own := *l
	own.Params = slices.Clone(l.Params)
	own.Body = reflect.NewAt(reflect.TypeOf(l.Body).Elem(), own.Args()).Interface()
	q.submit(func() error { return q.inner.Launch(&own) })
	return nil
}

func (q *asyncQueue) Fill(dst driver.Address, size int, pattern []byte) error {
	pattern = slices.Clone(pattern)
	q.submit(func() error { return q.inner.Fill(dst, size, pattern) })
	return nil
}

func (q *asyncQueue) Copy(c *driver.Copy) error {
	own := *c
	if c.Src.Space == driver.Pageable && !c.Settles() {
		own.Src.Host = unsafe.Pointer(&slices.Clone(c.Src.Bytes(c.Width))[0])
	}
	q.submit(func() error { return q.inner.Copy(&own) })
	if c.Settles() {
		m, _ := q.Mark(false)
		return m.Wait()
	}
	return nil
}

func (q *asyncQueue) Mark(bool) (driver.Mark, error) {
	m := &asyncMark{reached: make(chan struct{})}
	q.submit(func() error {
		m.fault, m.at, q.fault = q.fault, time.Now(), nil
		close(m.reached)
		return nil
	})
	return m, nil
}

func (q *asyncQueue) After(point driver.Mark) error {
	m, _ := point.(*asyncMark)
	if m.released {
		panic("a queue waits for a mark that was released")
	}
	q.submit(func() error { <-m.reached; return nil })
	return nil
}

func (q *asyncQueue) Capture(record func(driver.Queue) error) (driver.Graph, error) {
	g := &asyncGraph{queue: q}
	return g, record(&asyncQueue{inner: q.inner, submit: func(f func() error) { g.steps = append(g.steps, f) }})
}

// handles holds, for as long as a Native call lasts, the queue that its handle stands for.
var handles sync.Map

func (q *asyncQueue) Native(f func(uintptr) error) error {
	handle := uintptr(unsafe.Pointer(q))
	handles.Store(handle, q)
	defer handles.Delete(handle)
	return f(handle)
}

// borrow returns a queue whose work runs in turn with that of the one with the handle.
func (d *asyncDevice) borrow(handle uintptr) (driver.Queue, error) {
	stored, _ := handles.Load(handle)
	owner, _ := stored.(*asyncQueue)
	inner, err := d.Device.NewQueue(driver.Normal)
	q := &asyncQueue{inner: inner, stop: func() {}}
	q.submit = func(f func() error) {
		owner.submit(func() error {
			err := f()
			q.fault = cmp.Or(q.fault, err)
			return nil
		})
	}
	return q, err
}

func (q *asyncQueue) Interrupt()   {}
func (q *asyncQueue) Close() error { q.stop(); return q.inner.Close() }

type asyncMark struct {
	reached  chan struct{}
	fault    error
	at       time.Time
	released bool
}

func (m *asyncMark) Wait() error     { <-m.reached; return m.fault }
func (m *asyncMark) Time() time.Time { return m.at }
func (m *asyncMark) Release()        { m.released = true }

type asyncGraph struct {
	queue *asyncQueue
	steps []func() error
}

func (g *asyncGraph) Replay() error {
	g.queue.submit(func() (err error) {
		for _, step := range g.steps {
			err = cmp.Or(err, step())
		}
		return err
	})
	return nil
}

func (g *asyncGraph) Release() { g.steps = nil }
