package tier

import (
	"context"
	"errors"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/scratch"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// A mailbox carries keys and rows between kernels and the store. They lie in pinned memory, where
// both sides reach them. Kernels count them on the device, and a copy brings the count to the host.
type mailbox struct {
	cache.Outbox
	hostCount acc.Buffer[int32]
	stream    stream.Stream // runs the mailbox's store calls
	done      event.Event   // the last of those has returned
}

// open readies m for up to n rows, on s. It reports whether there was memory, and fails s if not.
func (m *mailbox) open(s stream.Stream, n, stride int) bool {
	if m.done != nil {
		s.Wait(m.done)
	}
	if n = max(n, 1); m.Keys.Len() < n {
		if err := m.grow(scratch.Capacity(m.Keys.Len(), n), stride); err != nil {
			s.Fail(fmt.Errorf("embedding: staging %d rows for the store: %w", n, err))
			return false
		}
	}
	acc.Fill(s, m.Count, 0)
	return true
}

func (m *mailbox) grow(n, stride int) error {
	// A stream keeps buffers alive for its kernels, but not for its host functions.
	if old := *m; m.done != nil {
		event.AfterFunc(m.done, func(error) { old.free() })
	} else {
		m.free()
	}
	a := acc.Of(m.stream)
	var errs [4]error
	m.Keys, errs[0] = acc.AllocPinned[int64](a, n)
	m.Rows, errs[1] = acc.AllocPinned[float32](a, n*stride)
	m.Count, errs[2] = acc.Alloc[int32](a, 1)
	m.hostCount, errs[3] = acc.AllocPinned[int32](a, 1)
	err := errors.Join(errs[:]...)
	if err != nil {
		m.free()
	}
	return err
}

// post has the mailbox's stream call deliver with what the work so far on s has put in it.
func (m *mailbox) post(s stream.Stream, stride int, deliver delivery) {
	count, keys, rows := m.hostCount.Host(), m.Keys.Host(), m.Rows.Host()
	m.stream.Wait(s.Record())
	acc.Copy(m.stream, m.hostCount, m.Count)
	m.stream.HostFunc(func(ctx context.Context) error {
		n := int(count[0])
		return deliver(ctx, keys[:n], rows[:n*stride])
	})
	m.done = m.stream.Record()
}

type delivery func(ctx context.Context, keys []int64, rows []float32) error

func (m *mailbox) free() {
	m.Keys.Free()
	m.Rows.Free()
	m.Count.Free()
	m.hostCount.Free()
	*m = mailbox{stream: m.stream}
}
