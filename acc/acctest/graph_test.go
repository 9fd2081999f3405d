package acctest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

func (r rig) graph(record func(s stream.Stream)) *acc.Graph {
	r.Helper()
	g, err := acc.NewGraph(r.acc, record)
	require.NoError(r, err)
	return g
}

func TestGraphReplaysOnAnyStream(t *testing.T) {
	conformHeld(t, func(r rig) {
		s, other, x := r.stream(), r.stream(), r.cells(40)
		inner := r.graph(func(s stream.Stream) { r.mix(s, x, 2) })
		g := r.graph(func(s stream.Stream) {
			require.Same(r, r.acc, acc.Of(s))
			scratch := acc.AllocOn[uint64](s, x.Len())
			defer scratch.Free()
			acc.Fill(s, scratch, 1<<40)
			r.absorb(s, x, scratch)
			acc.Copy(s, scratch, x)
			inner.Launch(s)
			acc.Copy2D(s, scratch, 2, x, 2, 20, 1)
		})
		inner.Free()
		r.requireAll(s, x, 0)

		release := r.hold(s)
		g.Launch(s)
		r.mix(s, x, 3)
		g.Launch(s)
		other.Wait(s.Record())
		g.Launch(other)
		r.graph(func(stream.Stream) {}).Launch(other)
		g.Free()
		release()
		r.requireAll(other, x, hash(1<<40, 2, 3, 1<<40, 2, 1<<40, 2))

		g.Launch(s)
		require.ErrorIs(r, s.Sync(r.ctx), acc.ErrFreed)
	})
}

func TestGraphReadsItsSlicesAtEachReplay(t *testing.T) {
	conform(t, func(r rig) {
		s, x, in, out := r.stream(), r.cells(1), []uint64{0}, []uint64{0}
		g := r.graph(func(s stream.Stream) {
			acc.Upload(s, x, in)
			r.mix(s, x, 1)
			acc.Download(s, out, x)
		})
		for in[0] = range uint64(3) {
			g.Launch(s)
			require.NoError(r, s.Sync(r.ctx))
			require.Equal(r, probe.Next(in[0], 1), out[0])
		}
	})
}

func TestFaultInAGraphFailsOnlyWhatFollows(t *testing.T) {
	conformHeld(t, func(r rig) {
		s, index := r.stream(), r.cells(1)
		g := r.graph(func(s stream.Stream) { probe.LaunchFollow(s, one, index) })
		g.Launch(s)
		require.NoError(r, s.Sync(r.ctx))

		release := r.hold(s)
		var before []event.Event
		for range 20 {
			g.Launch(s)
			before = append(before, s.Record())
		}
		acc.Fill(s, index, 6)
		g.Launch(s)
		release()
		require.ErrorContains(r, s.Sync(r.ctx), "index 6 ")
		require.NoError(r, event.All(r.ctx, before...))

		other := r.stream()
		acc.Fill(other, index, 0)
		g.Launch(other)
		require.NoError(r, other.Sync(r.ctx))
	})
}

func TestGraphRefusesWhatItCannotHold(t *testing.T) {
	conform(t, func(r rig) {
		x := r.cells(4)
		gate, _ := event.New()
		for text, misuse := range map[string]func(stream.Stream){
			"HostFunc":   func(s stream.Stream) { then(s, func() {}) },
			"Wait":       func(s stream.Stream) { s.Wait(gate) },
			"Sync":       func(s stream.Stream) { require.Error(r, s.Sync(r.ctx)) },
			"Close":      func(s stream.Stream) { require.Error(r, s.Close()) },
			"acc.Upload": func(s stream.Stream) { acc.Upload(s, x, nil) },
		} {
			_, err := acc.NewGraph(r.acc, func(s stream.Stream) {
				r.mix(s, x, 1)
				misuse(s)
				r.mix(s, x, 1)
			})
			require.ErrorIs(r, err, acc.ErrArgument)
			require.ErrorContains(r, err, text)
		}
		require.Panics(r, func() { r.graph(func(s stream.Stream) { r.mix(s, x, 1); panic("boom") }) })

		var leaked stream.Stream
		g := r.graph(func(s stream.Stream) { leaked = s })
		r.mix(leaked, x, 1)
		require.ErrorIs(r, leaked.Sync(r.ctx), stream.ErrClosed)

		foreign := newRig(r.T, r.target).stream()
		g.Launch(foreign)
		require.ErrorIs(r, foreign.Sync(r.ctx), acc.ErrForeign)
	})
}
