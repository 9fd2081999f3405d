package main

import (
	"context"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// A team is one subdomain's link to the others. Subdomains are strips of whole
// rows, ranked from the top.
type team interface {
	rank() int
	size() int

	// exchange gives this strip's first and last row to the neighbours above and
	// below, and replaces each with the neighbour's. With no neighbour it leaves it alone.
	exchange(ctx context.Context, top, bottom []float64) error

	// gather returns every strip's part, joined in order, to rank 0, and nil to the others.
	gather(ctx context.Context, part []float64) ([]float64, error)
}

// A strip is one subdomain: its own rows, with a halo row above and below.
type strip struct {
	team            team
	rows, width     int
	now, next       acc.Buffer[float64]
	edges, interior stream.Stream
	top, bottom     []float64 // on their way to and from the neighbours
}

// solve advances this member's strip through all steps, and returns its rows.
func solve(ctx context.Context, a acc.Accelerator, p problem, tm team) ([]float64, error) {
	first, last := tm.rank()*p.n/tm.size(), (tm.rank()+1)*p.n/tm.size()
	s := &strip{team: tm, rows: last - first, width: p.width()}
	s.top, s.bottom = make([]float64, s.width), make([]float64, s.width)

	var err error
	if s.edges, err = a.NewStream(stream.WithPriority(stream.High)); err != nil {
		return nil, err
	}
	if s.interior, err = a.NewStream(stream.WithPriority(stream.Low)); err != nil {
		return nil, err
	}
	if s.now, err = acc.Alloc[float64](a, (s.rows+2)*s.width); err != nil {
		return nil, err
	}
	if s.next, err = acc.Alloc[float64](a, s.now.Len()); err != nil {
		return nil, err
	}

	u := p.exact(first, last, 0)
	acc.Upload(s.edges, s.span(s.now, 1, s.rows), u)
	s.interior.Wait(s.edges.Record())
	s.fillHalos(s.now)
	for range p.steps {
		s.step()
		if err := s.edges.Throttle(ctx); err != nil {
			return nil, err
		}
	}
	acc.Download(s.edges, u, s.span(s.now, 1, s.rows))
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
	launchDiffuse(on, acc.Over2(last-first+1, s.width-2),
		s.span(s.next, first-1, last+1), s.span(s.now, first-1, last+1), s.width, ratio)
}

// fillHalos trades the edge rows of u with the neighbours. The exchange is a host
// function, so it happens in stream order and no goroutine polls for it.
func (s *strip) fillHalos(u acc.Buffer[float64]) {
	acc.Download(s.edges, s.top, s.span(u, 1, 1))
	acc.Download(s.edges, s.bottom, s.span(u, s.rows, s.rows))
	s.edges.HostFunc(func(ctx context.Context) error { return s.team.exchange(ctx, s.top, s.bottom) })
	if s.team.rank() > 0 {
		acc.Upload(s.edges, s.span(u, 0, 0), s.top)
	}
	if s.team.rank() < s.team.size()-1 {
		acc.Upload(s.edges, s.span(u, s.rows+1, s.rows+1), s.bottom)
	}
}

// span returns rows first to last of u, where row 0 is the upper halo.
func (s *strip) span(u acc.Buffer[float64], first, last int) acc.Buffer[float64] {
	return u.Slice(first*s.width, (last+1)*s.width)
}
