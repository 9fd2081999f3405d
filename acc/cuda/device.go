//go:build cuda

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"gorgonia.org/cu"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
)

// keepShare is the fraction of the card's memory that stays mapped when unused,
// which makes the next allocation quick.
const keepShare = 16

// device implements [driver.Device].
type device struct {
	*gpu
	priorities map[driver.Priority]int
	pool       memoryPool
	chores     cu.Stream // allocates, zeroes and frees; never waits for a queue
	clock      clock

	marks    [2]freeList[*mark] // untimed, timed
	controls freeList[*control]
	stages   freeList[*stage]
	logs     freeList[uint64]

	mu        sync.Mutex
	own       []driver.Allocation // behind controls, stages and logs
	unpinned  sync.WaitGroup      // pinned memory being freed
	unmapping backlog             // reservations being freed
}

func open(ordinal int) (acc.Accelerator, error) {
	all, err := gpus()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= len(all) {
		return nil, fmt.Errorf("%w: there is no device %d: this machine shows %d, numbered from 0", acc.ErrArgument, ordinal, len(all))
	}
	d := &device{gpu: all[ordinal]}
	if err := d.start(); err != nil {
		return nil, err
	}
	if err := d.do(d.init); err != nil {
		_ = d.Close()
		return nil, err
	}
	return backend.New(d, d.info), nil
}

func (d *device) init() error {
	least, most, err := cu.StreamPriorityRange()
	if err != nil {
		return err
	}
	d.priorities = map[driver.Priority]int{driver.Low: least, driver.Normal: (least + most) / 2, driver.High: most}
	if d.chores, err = cu.MakeStreamWithPriority(most, cu.NonBlocking); err != nil {
		return err
	}
	if d.pool, err = newMemoryPool(d.device, d.info.Memory/keepShare); err != nil {
		return err
	}
	if err = d.clock.start(d); err != nil {
		return err
	}
	return d.addControls()
}

func (d *device) Peer(other driver.Device) bool {
	_, ok := other.(*device)
	return ok
}

// finish parks until s is idle. The context is current.
func (d *device) finish(s cu.Stream) error {
	if err := s.Query(); !errors.Is(err, cu.NotReady) {
		return err
	}
	m, err := d.mark(s, false)
	if err != nil {
		return err
	}
	defer m.Release()
	return m.event.Synchronize()
}

func (d *device) Close() error {
	for _, a := range d.own {
		a.Free()
	}
	d.unpinned.Wait()
	d.unmapping.wait()
	d.own, d.controls.items, d.stages.items, d.logs.items = nil, nil, nil, nil // a stale buffer keeps d reachable
	return d.do(func() error {
		var errs []error
		if d.chores != cu.NoStream {
			errs = append(errs, explain(d.finish(d.chores)), explain(d.chores.Destroy()))
		}
		d.clock.stop()
		for i := range d.marks {
			for m, ok := d.marks[i].take(); ok; m, ok = d.marks[i].take() {
				_ = cu.DestroyEvent(&m.event) // fails only if the context is lost, as reported above
			}
		}
		return cmp.Or(append(errs, d.pool.destroy())...)
	})
}

// A freeList holds driver resources for reuse. Unlike a sync.Pool it drops none.
type freeList[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *freeList[T]) put(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *freeList[T]) take() (item T, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.items); n > 0 {
		item, ok, l.items = l.items[n-1], true, l.items[:n-1]
	}
	return item, ok
}
