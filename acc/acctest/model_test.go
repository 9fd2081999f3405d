package acctest_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first `seed` of the random programs")
	programs  = flag.Uint64("programs", 25, "how many random programs to run on each target")
)

// TestRandomProgramsMatchASequentialModel gives each step of a random program to
// real streams and to a model. A step waits only for events made before it, so
// the model can run the steps one by one, as they are chosen.
func TestRandomProgramsMatchASequentialModel(t *testing.T) {
	conform(t, func(r rig) {
		var reached struct{ values, failures int }
		for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
			p := &program{rig: r, seed: seed, random: rand.New(rand.NewPCG(seed, 0))}
			p.run()
			for _, s := range p.streams {
				reached.values += len(s.want)
				if s.err != nil && !errors.Is(s.err, stream.ErrClosed) {
					reached.failures++
				}
			}
		}
		if *programs > 5 {
			require.Positive(r, reached.values)
			require.Positive(r, reached.failures)
		}
	})
}

type program struct {
	rig
	seed    uint64
	random  *rand.Rand
	streams []*modelStream
	events  []modelEvent
	gates   []func() // that are still shut
}

// A modelStream is a real stream with one cell, beside what the model says of it.
type modelStream struct {
	stream.Stream
	cell      acc.Buffer[uint64]
	graph     *acc.Graph
	got, want []uint64 // what host functions saw in the cell

	state uint64
	err   error
}

// A modelEvent comes with a copy of its stream's cell, unless it is a gate.
type modelEvent struct {
	event.Event
	cell  acc.Buffer[uint64]
	state uint64
	err   error
}

func (p *program) run() {
	for range 2 + p.random.IntN(3) {
		p.addStream()
	}
	for range 120 {
		p.step(p.streams[p.random.IntN(len(p.streams))])
	}
	p.openGates(len(p.gates))
	for i, s := range p.streams {
		p.requireCause(s.err, s.Sync(p.ctx), "stream %d", i)
		require.Equal(p, s.want, s.got, "seed %d, stream %d", p.seed, i)
		_ = s.Close()
	}
	for i, e := range p.events {
		p.requireCause(e.err, e.Wait(p.ctx), "event %d", i)
	}
}

func (p *program) addStream() {
	s := &modelStream{Stream: p.stream(stream.WithPriority(stream.Low + stream.Priority(p.random.IntN(3)))), cell: p.cells(1)}
	s.graph = p.graph(func(recorder stream.Stream) { p.mix(recorder, s.cell, 8); p.mix(recorder, s.cell, 9) })
	p.streams = append(p.streams, s)
}

func (p *program) step(s *modelStream) {
	switch choice := p.random.IntN(100); {
	case choice < 22:
		value := p.random.Uint64()
		p.mix(s, s.cell, value)
		s.state = probe.Next(s.state, value)
	case choice < 27:
		s.graph.Launch(s)
		s.state = probe.Next(probe.Next(s.state, 8), 9)
	case choice < 32:
		value, scratch := p.random.Uint64(), acc.AllocOn[uint64](s, 1)
		acc.Upload(s, scratch, []uint64{value})
		p.absorb(s, s.cell, scratch)
		scratch.Free()
		s.state = probe.Next(s.state, value)
	case choice < 47:
		p.observe(s)
	case choice < 65:
		cell := acc.AllocOn[uint64](s, 1)
		acc.Copy(s, cell, s.cell)
		p.events = append(p.events, modelEvent{s.Record(), cell, s.state, s.err})
	case choice < 86:
		p.wait(s)
	case choice < 91:
		p.addGate()
	case choice < 95:
		p.openGates(min(1, len(p.gates)))
	case choice < 97:
		p.addStream()
	case choice < 99:
		p.fail(s)
	default:
		p.openGates(len(p.gates)) // or Close might wait for ever
		_ = s.Close()
		s.err = cmp.Or(s.err, stream.ErrClosed)
	}
}

func (p *program) observe(s *modelStream) {
	seen := make([]uint64, 1)
	acc.Download(s, seen, s.cell)
	then(s, func() { s.got = append(s.got, seen[0]) })
	if s.err == nil {
		s.want = append(s.want, s.state)
	}
}

func (p *program) wait(s *modelStream) {
	if len(p.events) == 0 {
		return
	}
	recent := p.events[max(0, len(p.events)-5):]
	e := recent[p.random.IntN(len(recent))]
	s.Wait(e.Event)
	// Behind a failed event the cell's contents are unspecified, and so is
	// whether its own stream is still writing it.
	if s.err = cmp.Or(s.err, e.err); e.cell.Len() > 0 && s.err == nil {
		p.absorb(s, s.cell, e.cell)
		s.state = probe.Next(s.state, e.state)
	}
}

func (p *program) addGate() {
	gate, open := event.New()
	var err error
	if p.random.IntN(10) == 0 {
		err = fmt.Errorf("gate %d", len(p.events))
	}
	p.events = append(p.events, modelEvent{Event: gate, err: err})
	p.gates = append(p.gates, func() { open(err) })
}

func (p *program) openGates(n int) {
	for range n {
		i := p.random.IntN(len(p.gates))
		p.gates[i]()
		p.gates = slices.Delete(p.gates, i, i+1)
	}
}

func (p *program) fail(s *modelStream) {
	id := p.random.IntN(1 << 30)
	err := fmt.Errorf("failure %d", id)
	switch p.random.IntN(4) {
	case 0:
		s.Fail(err)
	case 1:
		s.HostFunc(func(context.Context) error { return err })
	case 2:
		then(s, func() { panic(err) })
	default:
		p.fault(s, id)
		err = &acc.Fault{Index: id}
	}
	s.err = cmp.Or(s.err, err)
}

func (p *program) requireCause(want, got error, format string, index int) {
	p.Helper()
	where := fmt.Sprintf("seed %d, "+format, p.seed, index)
	if planted, ok := errors.AsType[*acc.Fault](want); ok {
		var fault *acc.Fault
		require.ErrorAs(p, got, &fault, where)
		require.Equal(p, planted.Index, fault.Index, where)
	} else {
		require.ErrorIs(p, got, want, where)
	}
}
