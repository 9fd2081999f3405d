//go:build cuda

package cuda

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gorgonia.org/cu"
)

// mark implements driver.Mark with an event whose waiters sleep. Without the
// blocking flag they would spin on a core.
type mark struct {
	device  *device
	event   cu.Event
	list    *freeList[*mark]
	timed   bool
	refs    atomic.Int32 // its user's, and the clock's
	control *control     // of the launches since the mark before
	at      time.Time
}

// mark records a mark on s. The context is current.
func (d *device) mark(s cu.Stream, timed bool) (*mark, error) {
	list, flags := &d.marks[0], cu.BlockingSyncEvent|cu.DisableTiming
	if timed {
		list, flags = &d.marks[1], cu.BlockingSyncEvent
	}
	m, ok := list.take()
	if !ok {
		event, err := cu.MakeEvent(flags)
		if err != nil {
			return nil, err
		}
		m = &mark{device: d, event: event, list: list, timed: timed}
	}
	m.refs.Store(1)
	if err := m.event.Record(s); err != nil {
		m.Release()
		return nil, err
	}
	return m, nil
}

func (m *mark) Wait() error {
	d, c := m.device, m.control
	m.control = nil
	err := d.do(func() error {
		if err := m.event.Synchronize(); err != nil || !m.timed {
			return err
		}
		return d.clock.read(m)
	})
	if err != nil {
		return lost(err)
	}
	return d.collect(c)
}

// lost explains an error from waiting for the device, which CUDA repeats for
// every later call in the process.
func lost(err error) error {
	return fmt.Errorf("the CUDA context is lost, and the process must restart to use the GPU: %w", err)
}

func (m *mark) Time() time.Time { return m.at }

func (m *mark) Release() {
	if m.refs.Add(-1) == 0 {
		m.list.put(m)
	}
}

// A clock turns marks into times. CUDA gives only the milliseconds between two
// events, as a float32, so the clock measures from a mark that it keeps recent.
type clock struct {
	mu   sync.Mutex
	base *mark
}

// start sets the clock by the host's. The context is current.
func (c *clock) start(d *device) (err error) {
	if c.base, err = d.mark(d.chores, true); err != nil {
		return err
	}
	err = d.chores.Synchronize() // spins, which is what makes it prompt
	c.base.at = time.Now()
	return err
}

// read sets the time of a mark that has been reached. The context is current.
func (c *clock) read(m *mark) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	ms, err := c.base.event.Elapsed(m.event)
	if err != nil {
		return err
	}
	since := time.Duration(ms * float64(time.Millisecond))
	if m.at = c.base.at.Add(since); since > time.Second {
		m.refs.Add(1)
		c.base.Release()
		c.base = m
	}
	return nil
}

func (c *clock) stop() {
	if c.base != nil {
		c.base.Release()
	}
}
