package protocol

import (
	"cmp"
	"slices"

	"github.com/suri/suri/comm/internal/transport"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
)

const (
	// Memory that the link cannot reach goes through a stage of pinned memory, which has
	// stageSlots for each direction. The device fills or empties some while the others travel.
	slotSize   = 1 << 20
	stageSlots = 4

	// window is the most messages that are under way in each direction otherwise.
	window = 32
)

// stageFor returns the stage that a call on regions needs, if any. The caller holds c.queue.
func (c *Comm) stageFor(d *engine.Device, regions []engine.Region) (stage engine.Region, err error) {
	q := &c.queue
	needed := slices.ContainsFunc(regions, func(r engine.Region) bool {
		at := r.Address()
		return at.Space == driver.Global && at.Device != 0 && (q.staged || at.Host == nil && !c.e.Device)
	})
	if !needed {
		return stage, nil
	}
	if stage = q.stages[d]; stage.Size() == 0 {
		stage, err = d.Alloc(2*stageSlots*slotSize, driver.Pinned)
		q.stages[d] = stage
	}
	return stage, err
}

// A Span is bytes that go to a rank, or come from one.
type Span struct {
	Peer int
	At   driver.Address
	Size int
}

// A piece is the part of a span that makes one message.
type piece struct {
	Span
	wire     driver.Address // where the link finds it: At, or a slot
	copying  engine.Copying // between the two
	transfer transport.Transfer
}

// A lane is one direction of a move. Pieces start and finish in order, so slots come free in turn.
type lane struct {
	spans   []Span         // what has not started
	slots   driver.Address // zero unless it is staged
	started int
	copying []piece // on their way into a slot, or out of one
	flying  []piece
}

func (k *Call) newLane(spans []Span, half int) lane {
	l := lane{spans: slices.DeleteFunc(spans, func(s Span) bool { return s.Size == 0 || s.Peer == k.c.e.Rank })}
	if len(l.spans) > 0 && l.spans[0].At.Space == driver.Global && k.stage.Host != nil {
		l.slots = k.stage.Add(half * stageSlots * slotSize)
	}
	return l
}

func (l *lane) staged() bool { return l.slots.Host != nil }

// hasNext reports whether there is another piece, and room for it.
func (l *lane) hasNext() bool {
	room := window
	if l.staged() {
		room = stageSlots
	}
	return len(l.spans) > 0 && len(l.copying)+len(l.flying) < room
}

func (k *Call) next(l *lane) piece {
	rest, limit := &l.spans[0], transport.MaxSize
	if k.staged || slices.Contains(k.stagers, rest.Peer) {
		limit = slotSize
	}
	p := piece{Span: *rest, wire: rest.At}
	if rest.Size > limit {
		p.Size, rest.At, rest.Size = limit, rest.At.Add(limit), rest.Size-limit
	} else {
		l.spans = l.spans[1:]
	}
	if l.staged() {
		p.wire = l.slots.Add(l.started % stageSlots * slotSize)
	}
	l.started++
	return p
}

// landed removes and returns the pieces at the front whose transfers are over. The caller holds e.mu.
func (l *lane) landed() (pieces []piece, err error) {
	n := 0
	for ; n < len(l.flying) && err == nil; n++ {
		var done bool
		if done, err = l.flying[n].transfer.Done(); !done {
			break
		}
	}
	pieces, l.flying = l.flying[:n], l.flying[n:]
	return pieces, err
}

// A move is the data of a call on its way.
type move struct {
	*Call
	out, in lane
}

// Move sends and receives spans, each list from one buffer, and takes the lists over. A
// span to this rank itself is copied to the one from it.
//
// Only some spans are under way at a time. To be sure that they meet, the i-th send of each
// rank must be the i-th receive of its peer.
func (k *Call) Move(sends, receives []Span) error {
	own := func(s Span) bool { return s.Peer == k.c.e.Rank }
	var src, dst Span
	if i, j := slices.IndexFunc(sends, own), slices.IndexFunc(receives, own); i >= 0 && j >= 0 && sends[i].At != receives[j].At {
		src, dst = sends[i], receives[j]
	}

	m := &move{Call: k, out: k.newLane(sends, 0), in: k.newLane(receives, 1)}
	m.start()
	local := k.port.Copy(dst.At, src.At, src.Size)
	var err error
	for err == nil && len(m.out.copying)+len(m.out.flying)+len(m.in.flying)+len(m.in.copying) > 0 {
		if err = m.advance(); err == nil {
			m.start()
		}
	}
	if err = cmp.Or(err, local.Wait()); err != nil {
		m.abandon(err)
	}
	return err
}

// start starts as many pieces as there is room for. Sends go first: if a message is already
// there, MPI copies it within the receive, and the peer should have its own to copy meanwhile.
func (m *move) start() {
	for m.out.hasNext() {
		if p := m.next(&m.out); m.out.staged() {
			p.copying = m.port.Copy(p.wire, p.At, p.Size)
			m.out.copying = append(m.out.copying, p)
		} else {
			m.fly(&m.out, p, m.c.e.link.Send)
		}
	}
	for m.in.hasNext() {
		m.fly(&m.in, m.next(&m.in), m.c.e.link.Receive)
	}
}

func (m *move) fly(l *lane, p piece, begin func(peer, tag int, at driver.Address, size int) transport.Transfer) {
	m.c.e.mu.Lock()
	defer m.c.e.mu.Unlock()
	p.transfer = begin(p.Peer, m.c.id, p.wire, p.Size)
	l.flying = append(l.flying, p)
}

// advance takes some piece a step further. It waits for the device if that holds a piece up,
// since the device waits for nobody, and otherwise for the link.
func (m *move) advance() error {
	stepped := true
	switch {
	case len(m.out.copying) > 0:
		if err := m.out.copying[0].copying.Wait(); err != nil {
			return err
		}
		m.fly(&m.out, m.out.copying[0], m.c.e.link.Send)
		m.out.copying = m.out.copying[1:]
	case len(m.in.copying) > 0 && (len(m.in.spans) > 0 || len(m.in.flying) == 0):
		if err := m.in.copying[0].copying.Wait(); err != nil {
			return err
		}
		m.in.copying = m.in.copying[1:]
	default:
		stepped = false
	}

	var arrived []piece
	err := m.await(true, func() (bool, error) {
		sent, sendErr := m.out.landed()
		var receiveErr error
		arrived, receiveErr = m.in.landed()
		return stepped || len(sent)+len(arrived) > 0, cmp.Or(sendErr, receiveErr)
	})
	if err == nil && m.in.staged() {
		for _, p := range arrived {
			p.copying = m.port.Copy(p.At, p.wire, p.Size)
			m.in.copying = append(m.in.copying, p)
		}
	}
	return err
}

// abandon returns once nothing uses the move's memory, in the order that the package's comment gives.
// What else goes wrong on the way adds nothing to cause.
func (m *move) abandon(cause error) {
	c, e := m.c, m.c.e
	over := func(p piece) bool {
		done, _ := p.transfer.Done()
		return done
	}
	e.mu.Lock()
	for _, p := range slices.Backward(m.in.flying) { // or a later one could take an earlier one's message
		p.transfer.Cancel()
	}
	e.mu.Unlock()
	for len(m.in.flying) > 0 { // even if the link is broken
		_ = e.await(wait{moving: true}, func() bool {
			m.in.flying = slices.DeleteFunc(m.in.flying, over)
			return len(m.in.flying) == 0
		})
	}

	e.mu.Lock()
	c.halt(cause)
	c.announce()
	e.mu.Unlock()

	_ = e.await(patiently, func() bool {
		m.out.flying = slices.DeleteFunc(m.out.flying, over)
		return !slices.ContainsFunc(m.out.flying, func(p piece) bool { return c.stops[p.Peer] == nil })
	})
	e.mu.Lock()
	for _, p := range m.out.flying {
		p.transfer.Cancel()
	}
	e.mu.Unlock()

	for _, p := range slices.Concat(m.out.copying, m.in.copying) {
		_ = p.copying.Wait()
	}
}
