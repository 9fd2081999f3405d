package cma

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/internal/runtime/driver"
)

// MinSize is the shortest message that repays waking other cores.
const MinSize = 1 << 20

// Over returns a link that takes large messages straight from its neighbours, and leaves the rest to
// inner. All neighbours must do the same, and each must be [Process.Readable] by the others. A large message
// must lie in the host's memory at both ends, and its receive must be just as long. Receipts match by
// their order, so receives with one sender and tag must be asked about in the order in which they were started.
func Over(inner transport.Link, neighbours []Process) transport.Link {
	l := &link{inner, make(map[int]Process)}
	for _, p := range neighbours {
		l.neighbours[int(p.Rank)] = p
	}
	return l
}

type link struct {
	transport.Link
	neighbours map[int]Process // by rank
}

// Each tag has two on the inner link, so that no receipt is taken for a message that goes the same way.
func messageTag(tag int) int { return 2 * tag }
func receiptTag(tag int) int { return 2*tag + 1 }

// An offer is one word: where the message lies in its sender's memory.
const offerSize = 8

func (l *link) Send(to, tag int, at driver.Address, size int) transport.Transfer {
	if _, near := l.neighbours[to]; !near || size < MinSize {
		return l.Link.Send(to, messageTag(tag), at, size)
	}
	receipt := l.Link.Receive(to, receiptTag(tag), driver.Address{}, 0)
	if _, err := receipt.Done(); err != nil {
		return receipt
	}
	offer := protocol.AddressOf([]uint64{uint64(uintptr(at.Host))})
	return &send{message: at.Host, offer: l.Link.Send(to, messageTag(tag), offer, offerSize), receipt: receipt}
}

type send struct {
	message        unsafe.Pointer // keeps Go's memory alive
	offer, receipt transport.Transfer
}

func (s *send) Done() (bool, error) {
	offered, err := s.offer.Done()
	if err != nil {
		s.Cancel()
		return true, err
	}
	taken, err := s.receipt.Done()
	return offered && taken && err == nil, err // without a receipt, the receiver may still be reading
}

func (s *send) Cancel() {
	s.offer.Cancel()
	s.receipt.Cancel()
	_, _ = s.receipt.Done() // frees it. If it is not over yet, it has no memory to write to
}

func (l *link) Receive(from, tag int, at driver.Address, size int) transport.Transfer {
	sender, near := l.neighbours[from]
	if !near || size < MinSize {
		return l.Link.Receive(from, messageTag(tag), at, size)
	}
	r := &receive{inner: l.Link, sender: sender, tag: tag, dst: at.Bytes(size), at: make([]uint64, 1)}
	r.offer = l.Link.Receive(from, messageTag(tag), protocol.AddressOf(r.at), offerSize)
	return r
}

type receive struct {
	inner  transport.Link
	sender Process
	tag    int
	dst    []byte

	at             []uint64 // stays zero if the offer is cancelled
	offer, receipt transport.Transfer
	err            error
}

func (r *receive) Done() (bool, error) {
	if r.receipt == nil {
		if done, err := r.offer.Done(); !done || cmp.Or(err, r.err) != nil || r.at[0] == 0 {
			return done, cmp.Or(err, r.err)
		}
		if err := r.sender.pull(r.dst, r.at[0]); err != nil {
			r.err = fmt.Errorf("copying a message from the memory of rank %d, which SURI_COMM=mpi would leave to MPI: %w", r.sender.Rank, err)
			return true, r.err
		}
		r.receipt = r.inner.Send(int(r.sender.Rank), receiptTag(r.tag), driver.Address{}, 0)
	}
	return r.receipt.Done()
}

func (r *receive) Cancel() { r.offer.Cancel() }
