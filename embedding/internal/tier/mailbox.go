package tier

import (
	"context"
	"errors"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/cache"
	"github.com/suri/suri/stream"
)

// A mailbox carries keys and rows between kernels and the store. They lie in pinned memory, where
// both sides reach them. Kernels count them on the device, and a copy brings the count to the host.
type mailbox struct {
	cache.Outbox
	counts, hostCounts acc.Buffer[int32] // Count, and what it was at the mark
	marked             bool
	stream             stream.Stream // runs the mailbox's store calls
	clerk              *clerk        // belongs to that stream
	done               event.Event   // the last of those has returned
}

// open readies m for up to n rows, on s. It reports whether there was memory, and fails s if not.
func (m *mailbox) open(s stream.Stream, n, stride int, tagged bool) bool {
	if m.done != nil {
		s.Wait(m.done)
	}
	if n = max(n, 1); m.Keys.Len() < n || m.Rows.Len() < n*stride {
		room := scratch.Capacity(m.Keys.Len(), n)
		if err := m.grow(max(room, m.Keys.Len()), max(room*stride, m.Rows.Len()), tagged); err != nil {
			s.Fail(fmt.Errorf("embedding: staging %d rows for the store: %w", n, err))
			return false
		}
	}
	acc.Fill(s, m.Count, 0)
	m.marked = false
	return true
}

// mark has the rows that later work on s adds counted apart.
func (m *mailbox) mark(s stream.Stream) {
	acc.Copy(s, m.counts.Slice(1, 2), m.Count)
	m.marked = true
}

func (m *mailbox) grow(keys, words int, tagged bool) error {
	// A stream keeps buffers alive for its kernels, but not for its host functions.
	if old := *m; m.done != nil {
		event.AfterFunc(m.done, func(error) { old.free() })
	} else {
		m.free()
	}
	a := acc.Of(m.stream)
	var errs [5]error
	m.Keys, errs[0] = acc.AllocPinned[int64](a, keys)
	m.Rows, errs[1] = acc.AllocPinned[float32](a, words)
	m.counts, errs[2] = acc.Alloc[int32](a, 2)
	m.hostCounts, errs[3] = acc.AllocPinned[int32](a, 2)
	if tagged {
		m.Tags, errs[4] = acc.AllocPinned[int32](a, keys)
	}
	if err := errors.Join(errs[:]...); err != nil {
		m.free()
		return err
	}
	m.Count = m.counts.Slice(0, 1)
	return nil
}

// send has the mailbox's stream call deliver with what the work so far on s has put in it.
func (m *mailbox) send(s stream.Stream, stride int, deliver delivery) {
	counts, keys, tags, rows := m.hostCounts.Host(), m.Keys.Host(), m.Tags.Host(), m.Rows.Host()
	clerk, marked := m.clerk, m.marked
	m.stream.Wait(s.Record())
	acc.Copy(m.stream, m.hostCounts, m.counts)
	m.stream.HostFunc(func(ctx context.Context) error {
		n, sinceMark := int(counts[0]), 0
		if marked {
			sinceMark = n - int(counts[1])
		}
		return deliver(ctx, clerk, parcel{keys[:n], tags, rows[:n*stride]}, sinceMark)
	})
	m.done = m.stream.Record()
}

type delivery func(ctx context.Context, c *clerk, p parcel, sinceMark int) error

func (m *mailbox) free() {
	m.Keys.Free()
	m.Tags.Free()
	m.Rows.Free()
	m.counts.Free()
	m.hostCounts.Free()
	*m = mailbox{stream: m.stream, clerk: m.clerk}
}
