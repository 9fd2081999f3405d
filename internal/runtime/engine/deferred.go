package engine

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/internal/runtime/driver"
)

// A stream's request may find no room only because queued work still holds memory that has been
// freed. The request cannot wait for that work, which may lie behind a gate. So it is deferred: it
// gets an address at once, and memory when the stream reaches it.
//
// No operation runs on a block that has no memory. Whichever comes to it first commits it, or else
// fails its stream.

// A deferral is the part of a deferred block that commits it.
type deferral struct {
	mu          sync.Mutex
	reservation driver.Reservation
	committed   atomic.Bool
}

// uncommitted reports whether b is an address without memory.
func (b *block) uncommitted() bool { return b.deferral != nil && !b.deferral.committed.Load() }

// allocateInOrder returns an owned block for work enqueued on s from now on, and whether it is deferred.
func (s *Stream) allocateInOrder(size int) (b *block, deferred bool, err error) {
	d := s.device
	switch {
	case int64(size) > d.capacity || s.recording != nil:
		b, err = d.allocate(d.sizeClass(size), driver.Global, false)
		return b, false, err
	case s.deferred.Load() > 0 && d.bytes.Load()+int64(d.sizeClass(size)) > s.proven.Load():
		// Memory taken now might be the room that an earlier request counts on.
		s.spare.empty()
		b, err = d.reserve(size)
		return b, true, err
	}
	if b, err = d.allocate(d.sizeClass(size), driver.Global, false); !errors.Is(err, driver.ErrOutOfMemory) {
		return b, false, err
	}
	if d.owed() {
		if s.deferred.Load() == 0 {
			s.proven.Store(d.bytes.Load())
		}
		if b, err = d.reserve(size); err == nil {
			return b, true, nil
		}
	}
	b, err = d.tryAllocate(max(size, 1), driver.Global, false) // the work may just have retired
	return b, false, err
}

// owed reports whether queued work holds memory that has been freed.
func (d *Device) owed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for b := range d.blocks {
		if b.size > 0 && !b.borrowed && b.ownerless.Load() {
			return true
		}
	}
	return false
}

// reserve returns an owned block that has no memory yet.
func (d *Device) reserve(size int) (*block, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.using.Done()
	size = max(size, 1)
	r, err := d.driver.Reserve(size)
	if err != nil {
		return nil, err
	}
	b := d.newBlock(r.Address(), size, r.Free)
	b.deferral = &deferral{reservation: r}
	return b, nil
}

// enqueueCommit has s commit a deferred region in its turn, whether or not any work uses it.
func (s *Stream) enqueueCommit(r Region) {
	op := s.newOp(opCommit)
	s.deferred.Add(1) // until op is recycled
	op.err = op.use(r.memory)
	s.enqueue(op)
}

// commit gives memory to those of op's operands that have none.
func (op *Op) commit() error {
	for _, b := range op.blocks {
		if err := b.commit(); err != nil {
			return err
		}
	}
	return nil
}

// commit gives b memory if it has none. The caller has retained it.
func (b *block) commit() error {
	if !b.uncommitted() {
		return nil
	}
	b.deferral.mu.Lock()
	defer b.deferral.mu.Unlock()
	if !b.uncommitted() {
		return nil
	}
	err := b.deferral.reservation.Commit()
	if errors.Is(err, driver.ErrOutOfMemory) {
		b.device.reclaim()
		err = b.deferral.reservation.Commit()
	}
	if err != nil {
		return fmt.Errorf("acc.AllocOn: %w", err)
	}
	b.deferral.committed.Store(true)
	return nil
}
