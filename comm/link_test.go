package comm_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/internal/local"
	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
)

// An awareLink takes the memory of a lazyDevice, as an MPI that knows CUDA takes a GPU's.
type awareLink struct {
	transport.Link
	device *lazyDevice
	taken  int // bytes of that memory, on a thread that may use it
}

func (l *awareLink) Info() transport.Info {
	info := l.Link.Info()
	info.Device = true
	return info
}

func (l *awareLink) take(at driver.Address, size int) driver.Address {
	if at.Host == nil && l.device.natives.Load() > 0 {
		l.taken += size
	}
	return revealed(at)
}

func (l *awareLink) Send(to, tag int, at driver.Address, size int) transport.Transfer {
	return l.Link.Send(to, tag, l.take(at, size), size)
}

func (l *awareLink) Receive(from, tag int, at driver.Address, size int) transport.Transfer {
	return l.Link.Receive(from, tag, l.take(at, size), size)
}

func TestDeviceMemoryGoesStraightToATransportThatTakesIt(t *testing.T) {
	const n = 300_000 // two pieces for the other rank, which stages
	a, links := acctest.Open(t, acctest.Target{Open: openLazy}), local.New(2)
	aware := &awareLink{Link: links[0], device: engine.DeviceOf(a).Driver().(*lazyDevice)}
	links[0] = aware
	onLinks(t, a, links, func(r rig) error {
		got := alloc[int32](r, n)
		comm.Exchange(r.s, r.c, got, r.next(), upload(r, values(r.rank, 0, n)), r.next())
		holds(r, got, values(r.next(), 0, n))
		return nil
	}, func(err error) { assert.NoError(t, err) })
	assert.Equal(t, 2*4*n, aware.taken)
}

// onLinks runs a rank on each link, and gives done the result of each.
func onLinks(t *testing.T, a acc.Accelerator, links []transport.Link, test func(rig) error, done func(error)) {
	t.Helper()
	var ranks sync.WaitGroup
	for rank, link := range links {
		ranks.Go(func() {
			protocol.Run(t.Context(), link, func(c *protocol.Comm) error {
				r := rig{T: t, a: a, c: (*comm.Comm)(c), rank: rank, size: len(links)}
				r.s = r.stream()
				return test(r)
			}, func(error) {}, done)
		})
	}
	ranks.Wait()
}

// A faultyLink must be asked, like MPI, and fails one of the transfers that it starts.
type faultyLink struct {
	transport.Link
	left int // before that one
}

func (*faultyLink) Changed() <-chan struct{} { return nil }

func (l *faultyLink) Send(to, tag int, at driver.Address, size int) transport.Transfer {
	if l.left--; l.left == -1 {
		return failedTransfer{}
	}
	return l.Link.Send(to, tag, at, size)
}

func (l *faultyLink) Receive(from, tag int, at driver.Address, size int) transport.Transfer {
	if l.left--; l.left == -1 {
		return failedTransfer{}
	}
	return l.Link.Receive(from, tag, at, size)
}

type failedTransfer struct{}

func (failedTransfer) Done() (bool, error) { return true, errPlanted }
func (failedTransfer) Cancel()             {}

func TestAnErrorOfTheTransportFailsTheStreamWhereverItStrikes(t *testing.T) {
	a := acctest.Open(t, acctest.Target{Open: auto.Open})
	const size, n = 3, 3000
	for left := range 9 { // the all-to-all takes at least nine
		links := local.New(size)
		links[1] = &faultyLink{links[1], left}
		onLinks(t, a, links, func(r rig) error {
			comm.AllToAll(r.s, r.c, alloc[int32](r, n), alloc[int32](r, n))
			comm.Barrier(r.s, r.c)
			err := r.s.Sync(t.Context())
			require.ErrorContains(t, err, "planted", "transfer %d, rank %d", left, r.rank)
			return err
		}, func(err error) { assert.ErrorContains(t, err, "planted") })
	}
}
