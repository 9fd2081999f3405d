package acctest_test

import (
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// A scarceDevice is any driver, with room for only scarceCells cells.
type scarceDevice struct {
	driver.Device
	mu   sync.Mutex
	used int
}

const scarceCells = 6400

type scarceAllocation struct {
	driver.Allocation
	device        *scarceDevice
	size, charged int
}

func (d *scarceDevice) Close() error { return nil }

func (d *scarceDevice) Alloc(size int, space driver.Space, zeroed bool) (_ driver.Allocation, err error) {
	a := &scarceAllocation{device: d, size: size}
	if err = a.charge(); err == nil {
		a.Allocation, err = d.Device.Alloc(size, space, zeroed)
	}
	return a, err
}

func (d *scarceDevice) Reserve(size int) (driver.Reservation, error) {
	r, err := d.Device.Reserve(size)
	return &scarceAllocation{Allocation: r, device: d, size: size}, err
}

func (a *scarceAllocation) charge() error {
	a.device.mu.Lock()
	defer a.device.mu.Unlock()
	if a.device.used+a.size > 8*scarceCells {
		return driver.ErrOutOfMemory
	}
	a.device.used, a.charged = a.device.used+a.size, a.size
	return nil
}

func (a *scarceAllocation) Commit() error {
	if err := a.charge(); err != nil {
		return err
	}
	return a.Allocation.(driver.Reservation).Commit()
}

func (a *scarceAllocation) Free() {
	a.Allocation.Free()
	a.device.mu.Lock()
	defer a.device.mu.Unlock()
	a.device.used -= a.charged
}

// scarce returns r with little memory.
func (r rig) scarce() rig {
	info := r.acc.Info()
	info.Memory = 8 * scarceCells
	d := &scarceDevice{Device: engine.DeviceOf(r.acc).Driver()}
	r.acc = acctest.Open(r, acctest.Target{Open: func() (acc.Accelerator, error) { return backend.New(d, info), nil }})
	return r
}

// temporary fills n new cells with a value, and has sum absorb the last of them.
func (r rig) temporary(s stream.Stream, sum acc.Buffer[uint64], n int, value uint64) acc.Buffer[uint64] {
	x := acc.AllocOn[uint64](s, n)
	acc.Fill(s, x, value)
	r.absorb(s, sum, x.Slice(n-1, n))
	return x
}

func TestFreedMemoryServesARequestOfAnySize(t *testing.T) {
	conform(t, func(r rig) {
		r = r.scarce()
		random := rand.New(rand.NewPCG(1, 2))
		sizes := []int{3200, 3600, 1000, scarceCells - 1, 1}
		for range 10 {
			sizes = append(sizes, 1+random.IntN(scarceCells-1))
		}
		for _, gated := range []bool{true, false} {
			s, sum, release := r.stream(), r.cells(1), func() {}
			if gated {
				release = r.gate(s)
			}
			var values []uint64
			for i, n := range sizes {
				r.temporary(s, sum, n, uint64(i)).Free()
				values = append(values, uint64(i))
			}
			release()
			r.requireAll(s, sum, hash(values...))
			sum.Free()
			require.NoError(r, s.Close())
		}
	})
}

func TestOneFreedBufferServesSeveralRequests(t *testing.T) {
	conform(t, func(r rig) {
		r = r.scarce()
		s, other, sum := r.stream(), r.stream(), r.cells(1)
		release := r.gate(s)
		r.temporary(s, sum, 6000, 1).Free()
		first, second := r.temporary(s, sum, 3100, 2), r.temporary(s, sum, 3100, 3)
		other.Wait(s.Record())
		r.absorb(other, sum, first)
		r.absorb(other, sum, second)
		release()
		r.requireAll(other, sum, hash(1, 2, 3, 2, 3))
	})
}

func TestARequestThatNeverFitsFailsItsStream(t *testing.T) {
	conform(t, func(r rig) {
		r = r.scarce()
		s, sum, kept := r.stream(), r.cells(1), r.cells(3000)
		release := r.gate(s)
		r.temporary(s, sum, 2000, 1).Free()
		before := s.Record()
		x := acc.AllocOn[uint64](s, 4000)
		release()
		require.NoError(r, before.Wait(r.ctx))
		require.ErrorIs(r, s.Sync(r.ctx), acc.ErrOutOfMemory)

		// No work reaches the buffer until there is room for it.
		fill := func(s stream.Stream) { acc.Fill(s, x, 7) }
		_, err := acc.NewGraph(r.acc, fill)
		require.ErrorIs(r, err, acc.ErrOutOfMemory)
		s = r.stream()
		fill(s)
		require.ErrorIs(r, s.Sync(r.ctx), acc.ErrOutOfMemory)
		kept.Free()
		s = r.stream()
		fill(s)
		r.requireAll(s, x, 7)
	})
}
