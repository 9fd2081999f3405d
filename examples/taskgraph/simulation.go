package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

//go:generate go tool surigen

// A graph is a ring of subdomains that advance in steps. Each task advances one
// subdomain and then sends its edge to the next, whose following task needs it.
type graph struct {
	domains, steps, cells int
	latency               time.Duration
}

func next(cell, halo uint32) uint32 { return cell*31 + halo + 1 }

// advance mixes the value from the neighbour into every cell, and leaves the
// first cell in edge.
//
//suri:kernel
func advance(t *device.Thread, cells, edge, halo []uint32) {
	for i := range t.Grid(len(cells)) {
		cells[i] = next(cells[i], halo[0])
		if i == 0 {
			edge[0] = cells[0]
		}
	}
}

type simulation struct {
	graph
	parts []part
}

// A part is one subdomain. Its edges and halos have an element for each step.
type part struct {
	stream       stream.Stream
	cells        acc.Buffer[uint32]
	edges, halos acc.Buffer[uint32] // pinned
}

func (g graph) start(ctx context.Context, a acc.Accelerator) (*simulation, error) {
	sim := &simulation{g, make([]part, g.domains)}
	for d := range sim.parts {
		p := &sim.parts[d]
		var errs [4]error
		p.stream, errs[0] = a.NewStream()
		p.cells, errs[1] = acc.Alloc[uint32](a, g.cells)
		p.edges, errs[2] = acc.AllocPinned[uint32](a, g.steps)
		p.halos, errs[3] = acc.AllocPinned[uint32](a, g.steps+1)
		if err := errors.Join(errs[:]...); err != nil {
			return nil, err
		}
		sim.compute(d, 0) // loads the kernel before the clock starts
		acc.Fill(p.stream, p.cells, uint32(d))
	}
	return sim, a.Sync(ctx)
}

// compute enqueues the accelerator's share of a task.
func (sim *simulation) compute(d, step int) {
	p := sim.parts[d]
	launchAdvance(p.stream, acc.Over(sim.cells), p.cells, p.edges.Slice(step, step+1), p.halos.Slice(step, step+1))
}

// send is the host's share of a task. It calls arrived once the next subdomain
// has the edge, after a delay that stands for a network.
func (sim *simulation) send(d, step int, arrived func(error)) {
	edge := sim.parts[d].edges.Host()[step]
	time.AfterFunc(sim.latency, func() {
		sim.parts[(d+1)%sim.domains].halos.Host()[step+1] = edge
		arrived(nil)
	})
}

// check compares the last edges with those of a plain loop.
func (sim *simulation) check() error {
	cells, halos := make([]uint32, sim.domains), make([]uint32, sim.domains)
	for d := range cells {
		cells[d] = uint32(d)
	}
	for range sim.steps {
		for d := range cells {
			cells[d] = next(cells[d], halos[d])
		}
		for d := range cells {
			halos[(d+1)%sim.domains] = cells[d]
		}
	}
	for d, want := range cells {
		if got := sim.parts[d].edges.Host()[sim.steps-1]; got != want {
			return fmt.Errorf("subdomain %d ended with %d, but should have %d", d, got, want)
		}
	}
	return nil
}

// A message is the event of a halo's arrival, and the function that completes it.
type message struct {
	event.Event
	arrived func(error)
}

// messages returns those that each subdomain needs before each step. The first
// have arrived already.
func (sim *simulation) messages() [][]message {
	inbox := make([][]message, sim.domains)
	for d := range inbox {
		inbox[d] = make([]message, sim.steps+1)
		for step := range inbox[d] {
			inbox[d][step].Event, inbox[d][step].arrived = event.New()
		}
		inbox[d][0].arrived(nil)
	}
	return inbox
}
