package comm_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/internal/local"
	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/internal/runtime/driver"
)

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
		var ranks sync.WaitGroup
		for rank, link := range links {
			ranks.Go(func() {
				protocol.Run(t.Context(), link, func(c *protocol.Comm) error {
					r := rig{T: t, a: a, c: (*comm.Comm)(c)}
					r.s = r.stream()
					comm.AllToAll(r.s, r.c, alloc[int32](r, n), alloc[int32](r, n))
					comm.Barrier(r.s, r.c)
					err := r.s.Sync(t.Context())
					require.ErrorContains(t, err, "planted", "transfer %d, rank %d", left, rank)
					return err
				}, func(error) {}, func(err error) { assert.ErrorContains(t, err, "planted") })
			})
		}
		ranks.Wait()
	}
}
