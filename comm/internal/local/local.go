package local

import (
	"bytes"
	"slices"
	"sync"

	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/internal/runtime/driver"
)

// eagerSize is the longest message that is copied so that its sender need not wait.
const eagerSize = 1 << 10

// New returns the links of a network of n ranks.
func New(n int) []transport.Link {
	boxes, links := make([]mailbox, n), make([]transport.Link, n)
	for rank := range links {
		links[rank] = &link{rank, boxes}
	}
	return links
}

// A mailbox holds the sends to one rank and its receives, until they meet.
type mailbox struct {
	mu       sync.Mutex
	sends    []*send
	receives []*receive
	changed  chan struct{} // nil if nobody has asked since the last change
}

// ring tells the mailbox's rank of a change. The caller holds m.mu.
func (m *mailbox) ring() {
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

type link struct {
	rank  int
	boxes []mailbox
}

func (l *link) Info() transport.Info {
	return transport.Info{Rank: l.rank, Size: len(l.boxes), NodeRank: l.rank}
}

func (l *link) Send(to, tag int, at driver.Address, size int) transport.Transfer {
	s := &send{home: &l.boxes[l.rank], from: l.rank, tag: tag, bytes: at.Bytes(size), done: size <= eagerSize}
	if s.done {
		s.bytes = bytes.Clone(s.bytes)
	}
	m := &l.boxes[to]
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.receives, s.meets); i >= 0 {
		m.receives[i].send = s
		m.receives = slices.Delete(m.receives, i, i+1)
		m.ring()
	} else {
		m.sends = append(m.sends, s)
	}
	return s
}

func (l *link) Receive(from, tag int, at driver.Address, size int) transport.Transfer {
	m := &l.boxes[l.rank]
	r := &receive{home: m, from: from, tag: tag, bytes: at.Bytes(size)}
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.sends, func(s *send) bool { return s.meets(r) }); i >= 0 {
		r.send = m.sends[i]
		m.sends = slices.Delete(m.sends, i, i+1)
	} else {
		m.receives = append(m.receives, r)
	}
	return r
}

func (l *link) Changed() <-chan struct{} {
	m := &l.boxes[l.rank]
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	return m.changed
}

func (*link) Close(bool) error { return nil }

type send struct {
	home      *mailbox // the sender's, whose lock guards done
	from, tag int
	bytes     []byte
	done      bool
}

func (s *send) meets(r *receive) bool {
	return s.tag == r.tag && (s.from == r.from || r.from == transport.Anyone)
}

func (s *send) Done() (bool, error) {
	s.home.mu.Lock()
	defer s.home.mu.Unlock()
	return s.done, nil
}

func (*send) Cancel() {}

func (s *send) finish() {
	s.home.mu.Lock()
	defer s.home.mu.Unlock()
	if !s.done {
		s.done = true
		s.home.ring()
	}
}

type receive struct {
	home      *mailbox // whose lock guards send
	from, tag int
	bytes     []byte
	send      *send
	done      bool
}

func (r *receive) Done() (bool, error) {
	r.home.mu.Lock()
	s := r.send
	r.home.mu.Unlock()
	if s != nil && !r.done {
		copy(r.bytes, s.bytes)
		s.finish()
		r.done = true
	}
	return r.done, nil
}

func (r *receive) Cancel() {
	m := r.home
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.Index(m.receives, r); i >= 0 {
		m.receives, r.done = slices.Delete(m.receives, i, i+1), true
	}
}
