package main

import (
	"context"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/views"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// A strip is one rank's part of the square: its own rows, with a halo row above and below.
type strip struct {
	c               *comm.Comm
	rows            int
	now, next       acc.View2[float64]
	edges, interior stream.Stream
}

// newStrip returns this rank's strip at time zero.
func newStrip(a acc.Accelerator, c *comm.Comm, p problem) (s *strip, err error) {
	first, last := p.rowsOf(c.Rank(), c.Size())
	s = &strip{c: c, rows: last - first}
	if s.edges, err = a.NewStream(stream.WithPriority(stream.High)); err != nil {
		return nil, err
	}
	if s.interior, err = a.NewStream(stream.WithPriority(stream.Low)); err != nil {
		return nil, err
	}
	if s.now, err = acc.Alloc2[float64](a, s.rows+2, p.width()); err != nil {
		return nil, err
	}
	if s.next, err = acc.Alloc2[float64](a, s.rows+2, p.width()); err != nil {
		return nil, err
	}
	views.Upload(s.edges, s.now.Slice(0, 1, s.rows+1), p.exact(first, last, 0))
	s.interior.Wait(s.edges.Record())
	s.fillHalos(s.now)
	return s, nil
}

// solve takes the steps, and returns how long they took.
func (s *strip) solve(ctx context.Context, steps int) (time.Duration, error) {
	comm.Barrier(s.edges, s.c)
	start := s.edges.RecordTimed()
	s.interior.Wait(start)
	for range steps {
		s.step()
		if err := s.edges.Throttle(ctx); err != nil {
			return 0, err
		}
	}
	comm.Barrier(s.edges, s.c)
	end := s.edges.RecordTimed()
	if err := end.Wait(ctx); err != nil {
		return 0, err
	}
	return event.Elapsed(start, end)
}

// gather returns the rows of all strips to rank 0.
func (s *strip) gather(ctx context.Context, p problem) ([]float64, error) {
	own := s.now.Slice(0, 1, s.rows+1)
	if s.c.Rank() > 0 {
		comm.Send(s.edges, s.c, own, 0)
		return nil, s.edges.Sync(ctx)
	}
	u := make([]float64, p.n*p.width())
	views.Download(s.edges, u[:own.Len()], own)
	for rank := 1; rank < s.c.Size(); rank++ {
		first, last := p.rowsOf(rank, s.c.Size())
		part := s.next.Slice(0, 0, last-first) // no strip has more than a row over this one
		comm.Receive(s.edges, s.c, part, rank)
		views.Download(s.edges, u[first*p.width():last*p.width()], part)
	}
	return u, s.edges.Sync(ctx)
}

// step enqueues one time step. The two edge rows jump the queue, so that they
// travel to the neighbours while the interior is still being computed.
func (s *strip) step() {
	s.advance(s.interior, 2, s.rows-1)
	interiorDone := s.interior.Record()

	s.advance(s.edges, 1, 1)
	s.advance(s.edges, s.rows, s.rows)
	s.interior.Wait(s.edges.Record()) // its next step needs the edges, but not the halos
	s.fillHalos(s.next)
	s.edges.Wait(interiorDone)

	s.now, s.next = s.next, s.now
}

// advance computes rows first to last of the next step.
func (s *strip) advance(on stream.Stream, first, last int) {
	next, now := s.next.Slice(0, first-1, last+2), s.now.Slice(0, first-1, last+2)
	launchDiffuse(on, acc.Over(now.Interior(1).Len()), next, now, ratio)
}

// fillHalos passes the edge rows of u up, and then down.
func (s *strip) fillHalos(u acc.View2[float64]) {
	above, below := s.c.Rank()-1, s.c.Rank()+1 // for rank 0, above is comm.Nobody
	if below == s.c.Size() {
		below = comm.Nobody
	}
	row := func(j int) acc.View2[float64] { return u.Slice(0, j, j+1) }
	comm.Exchange(s.edges, s.c, row(s.rows+1), below, row(1), above)
	comm.Exchange(s.edges, s.c, row(0), above, row(s.rows), below)
}
