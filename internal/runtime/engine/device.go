package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/internal/runtime/completion"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/trace"
)

// DeviceHandle seals the public interface: only a [Device] satisfies it.
type DeviceHandle interface{ device() *Device }

// DeviceOf returns the device behind a handle.
func DeviceOf(h DeviceHandle) *Device { return h.device() }

// A Device is the part of acc.Accelerator that all back ends share: it owns
// the streams and the memory of one driver.
type Device struct {
	// Public is the acc.Accelerator that embeds the device.
	Public DeviceHandle

	name     string
	id       int64
	capacity int64 // bytes
	driver   driver.Device
	bytes    atomic.Int64 // of all Global blocks, whether committed or not
	tracer   atomic.Pointer[trace.Writer]

	mu       sync.Mutex
	emptied  sync.Cond // a block is gone
	closed   bool
	made     int // streams so far
	streams  map[*Stream]struct{}
	blocks   map[*block]struct{}
	pinned   []*block // by host address
	onLoan   []*block // borrowed pinned memory, in no order, since its ranges may overlap
	programs map[*program]struct{}
	using    sync.WaitGroup // calls of the driver that Close must wait for

	returning sync.WaitGroup // owners being told that their memory is unused

	closing closing
}

// lastID numbers devices and streams, for traces.
var lastID atomic.Int64

var errDeviceClosed = fmt.Errorf("accelerator is %w", ErrClosed)

// NewDevice returns a device that takes over d, which has capacity bytes.
func NewDevice(d driver.Device, name string, capacity int64) *Device {
	dev := &Device{
		name: name, id: lastID.Add(1), capacity: capacity, driver: d,
		streams:  make(map[*Stream]struct{}),
		blocks:   make(map[*block]struct{}),
		programs: make(map[*program]struct{}),
		closing:  closing{done: make(chan struct{})},
	}
	dev.emptied.L = &dev.mu
	return dev
}

func (d *Device) device() *Device { return d }

// Driver returns the device's driver.
func (d *Device) Driver() driver.Device { return d.driver }

// enter keeps the device open until d.using.Done is called.
func (d *Device) enter() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errDeviceClosed
	}
	d.using.Add(1)
	return nil
}

// OpenStream returns a new stream.
func (d *Device) OpenStream(config StreamConfig) (*Stream, error) {
	return d.openStream(config, false, d.driver.NewQueue)
}

func (d *Device) openStream(config StreamConfig, borrowed bool, open func(driver.Priority) (driver.Queue, error)) (*Stream, error) {
	switch {
	case config.Priority < driver.Low || config.Priority > driver.High:
		return nil, fmt.Errorf("%w: priority %d is none of Low, Normal and High", ErrArgument, config.Priority)
	case config.Depth < 1:
		return nil, fmt.Errorf("%w: the depth is %d, but must be at least 1", ErrArgument, config.Depth)
	}
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.using.Done()
	queue, err := open(config.Priority)
	if err != nil {
		return nil, err
	}
	s := &Stream{config: config, id: lastID.Add(1), device: d, queue: queue, borrowed: borrowed, closing: closing{done: make(chan struct{})}}
	s.async, _ = queue.(driver.AsyncQueue)
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.pumpNeeded.L, s.reaperNeeded.L = &s.mu, &s.mu
	s.goroutines.Go(s.pump)
	if s.async != nil {
		s.goroutines.Go(s.reap)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.made++; config.Name == "" {
		s.config.Name = fmt.Sprintf("stream %d", d.made)
	}
	d.streams[s] = struct{}{}
	return s, nil
}

func (d *Device) forget(s *Stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.streams, s)
}

// openStreams returns the streams that have not finished closing, oldest first.
func (d *Device) openStreams() []*Stream {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedFunc(maps.Keys(d.streams), func(a, b *Stream) int { return int(a.id - b.id) })
}

// Sync implements acc.Accelerator.
func (d *Device) Sync(ctx context.Context) error {
	if d.heldBy(ctx) {
		return completion.ErrSelfWait
	}
	streams := d.openStreams()
	ends := make([]*completion.Event, len(streams))
	for i, s := range streams {
		op := s.newOp(opFence)
		op.asks = true
		ends[i] = s.record(op, false)
	}
	var failures []error
	for i, end := range ends {
		if err := end.Wait(ctx); !end.Completed() {
			return err
		}
		failures = append(failures, streams[i].failure(end.Err()))
	}
	return errors.Join(failures...)
}

// Close implements acc.Accelerator.
func (d *Device) Close() error { return d.Shutdown(context.Background()) }

// Shutdown implements acc.Accelerator.
func (d *Device) Shutdown(ctx context.Context) error {
	if d.heldBy(ctx) || calledFrom(d.openStreams()...) {
		return completion.ErrSelfWait
	}
	d.closing.once.Do(func() { go d.close() })
	return d.closing.wait(ctx, func() {
		for _, s := range d.openStreams() {
			s.abandon()
		}
	})
}

func (d *Device) close() {
	defer close(d.closing.done)
	// Queued host functions may still allocate, and enqueue on any stream.
	_ = d.Sync(context.Background())

	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.using.Wait()

	streams := d.openStreams()
	for _, s := range streams {
		s.beginClose()
	}
	var dropped []error
	for _, s := range streams {
		<-s.closing.done
		if errors.Is(s.closing.err, closedError{s}) { // nobody else would learn of it
			dropped = append(dropped, s.closing.err)
		}
	}
	d.freeAll()
	d.returning.Wait()
	d.closing.err = errors.Join(append(dropped, d.driver.Close())...)
}
