package cma

import (
	"errors"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/comm/internal/local"
	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/internal/runtime/driver"
)

// A countingLink adds up the bytes that it is given to send.
type countingLink struct {
	transport.Link
	sent int
}

func (l *countingLink) Send(to, tag int, at driver.Address, size int) transport.Transfer {
	l.sent += size
	return l.Link.Send(to, tag, at, size)
}

// threeRanks returns links within this process, of which the first two are neighbours, and what lies under the first.
func threeRanks(t *testing.T) ([]transport.Link, *countingLink) {
	t.Helper()
	if !Self(0).Readable() {
		t.Skip("this system forbids cross-memory attach")
	}
	links, near := local.New(3), []Process{Self(0), Self(1)}
	under := &countingLink{Link: links[0]}
	return []transport.Link{Over(under, near), Over(links[1], near), Over(links[2], []Process{Self(2)})}, under
}

func message(seed byte, size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func requireDone(t *testing.T, want bool, transfers ...transport.Transfer) {
	t.Helper()
	for _, transfer := range transfers {
		done, err := transfer.Done()
		require.NoError(t, err)
		require.Equal(t, want, done)
	}
}

func TestOnlyALargeMessageToANeighbourGoesPastTheInnerLink(t *testing.T) {
	for _, c := range []struct{ to, size, carried int }{{1, MinSize, 8}, {1, 2*MinSize + 3, 8}, {1, MinSize - 1, MinSize - 1}, {2, MinSize, MinSize}} {
		links, under := threeRanks(t)
		want, got := message(1, c.size), make([]byte, c.size)
		sending := links[0].Send(c.to, 1, protocol.AddressOf(want), c.size)
		receiving := links[c.to].Receive(0, 1, protocol.AddressOf(got), c.size)
		requireDone(t, false, sending) // its memory is still needed
		requireDone(t, true, receiving, sending)
		assert.Equal(t, want, got)
		assert.Equal(t, c.carried, under.sent)
	}
}

func TestAReceiptIsNotTakenForAMessage(t *testing.T) {
	links, _ := threeRanks(t)
	large, small, got := message(1, MinSize), message(2, 8), make([]byte, 8)
	answer := links[0].Receive(1, 1, protocol.AddressOf(got), len(got))
	sending := links[0].Send(1, 1, protocol.AddressOf(large), MinSize)
	requireDone(t, true, links[1].Receive(0, 1, protocol.AddressOf(make([]byte, MinSize)), MinSize), sending)
	requireDone(t, false, answer)
	requireDone(t, true, links[1].Send(0, 1, protocol.AddressOf(small), len(small)), answer)
	assert.Equal(t, small, got)
}

func TestACancelledReceiveCopiesOnlyWhatWasOnItsWay(t *testing.T) {
	links, _ := threeRanks(t)
	want, got := message(1, MinSize), make([]byte, MinSize)
	early := links[1].Receive(0, 1, protocol.AddressOf(got), MinSize)
	early.Cancel()
	sending := links[0].Send(1, 1, protocol.AddressOf(want), MinSize)
	requireDone(t, true, early)
	requireDone(t, false, sending)
	assert.Equal(t, make([]byte, MinSize), got)

	late := links[1].Receive(0, 1, protocol.AddressOf(got), MinSize)
	late.Cancel()
	requireDone(t, true, late, sending)
	assert.Equal(t, want, got)
}

func TestMemoryThatIsGoneIsAnError(t *testing.T) {
	links, _ := threeRanks(t)
	want := message(1, MinSize)
	sending := links[0].Send(1, 1, protocol.AddressOf(want), MinSize)
	receiving, _ := links[1].Receive(0, 1, protocol.AddressOf(make([]byte, MinSize)), MinSize).(*receive)
	requireDone(t, true, receiving.offer)
	receiving.at[0] = 1 // in the page that is never mapped
	for range 2 {
		done, err := receiving.Done()
		assert.True(t, done)
		require.ErrorContains(t, err, "memory of rank 0")
	}
	requireDone(t, false, sending)
}

// A deafLink fails every receive, once it has been asked about so many times.
type deafLink struct {
	transport.Link
	after int
}

var errDeaf = errors.New("planted")

func (l *deafLink) Receive(int, int, driver.Address, int) transport.Transfer { return l }
func (*deafLink) Cancel()                                                    {}

func (l *deafLink) Done() (bool, error) {
	if l.after--; l.after >= 0 {
		return false, nil
	}
	return true, errDeaf
}

func TestASendWhoseReceiptFailsIsOverOnlyIfNoOfferHasLeft(t *testing.T) {
	for after := range 2 {
		links, under := threeRanks(t)
		under.Link = &deafLink{under.Link, after}
		done, err := links[0].Send(1, 1, protocol.AddressOf(message(1, MinSize)), MinSize).Done()
		require.ErrorIs(t, err, errDeaf)
		assert.Equal(t, 8*after, under.sent)
		assert.Equal(t, under.sent == 0, done)
	}
}

func TestAProcessWithAnotherTokenIsNotTakenForANeighbour(t *testing.T) {
	threeRanks(t)
	p := Self(0)
	require.EqualValues(t, os.Getpid(), p.PID)
	p.Token++
	assert.False(t, p.Readable())
}
