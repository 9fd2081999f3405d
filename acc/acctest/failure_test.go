package acctest_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// A failure is one way to fail a stream.
type failure struct {
	name    string
	enqueue func(s stream.Stream)
	want    error
	text    string
}

func (r rig) failures() []failure {
	x, freed := r.cells(4), r.cells(4)
	freed.Free()
	foreign := newRig(r.T, r.target).cells(4)
	failedGate, open := event.New()
	open(errPlanted)
	return []failure{
		{"index", func(s stream.Stream) { r.fault(s, 3) }, acc.ErrOutOfRange, "index 3 is out of range"},
		{"Fail", func(s stream.Stream) { s.Fail(errPlanted) }, errPlanted, ""},
		{"gate", func(s stream.Stream) { s.Wait(failedGate) }, errPlanted, ""},
		{"error", func(s stream.Stream) { s.HostFunc(func(context.Context) error { return errPlanted }) }, errPlanted, ""},
		{"panic", func(s stream.Stream) { then(s, func() { panic("boom") }) }, stream.ErrPanic, "boom"},
		{"panic with error", func(s stream.Stream) { then(s, func() { panic(errPlanted) }) }, errPlanted, "failure_test.go"},
		{"Goexit", func(s stream.Stream) { then(s, runtime.Goexit) }, stream.ErrPanic, "Goexit"},
		{"nil function", func(s stream.Stream) { s.HostFunc(nil) }, acc.ErrArgument, "HostFunc"},
		{"nil event", func(s stream.Stream) { s.Wait(nil) }, acc.ErrArgument, "Wait"},
		{"negative grid", func(s stream.Stream) { probe.LaunchMix(s, acc.Over(-1), x, 0) }, acc.ErrArgument, "probe.Mix"},
		{"upload length", func(s stream.Stream) { acc.Upload(s, x, ramp(5)) }, acc.ErrArgument, "has 4 elements, but the source has 5"},
		{"download length", func(s stream.Stream) { acc.Download(s, ramp(3), x) }, acc.ErrArgument, "acc.Download"},
		{"copy length", func(s stream.Stream) { acc.Copy(s, x, x.Slice(0, 1)) }, acc.ErrArgument, "acc.Copy"},
		{"overlap", func(s stream.Stream) { acc.Copy(s, x.Slice(0, 3), x.Slice(1, 4)) }, acc.ErrArgument, "overlap"},
		{"rows overlap", func(s stream.Stream) { acc.Copy2D(s, x, 2, x.Slice(1, 4), 1, 2, 1) }, acc.ErrArgument, "overlap"},
		{"rows too many", func(s stream.Stream) { acc.Copy2D(s, x, 2, x, 2, 3, 1) }, acc.ErrArgument, "do not fit"},
		{"stride too large", func(s stream.Stream) { acc.Copy2D(s, x, math.MaxInt, x, 1, 3, 1) }, acc.ErrArgument, "do not fit"},
		{"stride too small", func(s stream.Stream) { acc.Copy2D(s, x, 1, x, 2, 2, 2) }, acc.ErrArgument, "stride"},
		{"freed in a launch", func(s stream.Stream) { r.absorb(s, x, freed) }, acc.ErrFreed, "probe.Absorb"},
		{"freed in a fill", func(s stream.Stream) { acc.Fill(s, freed.Slice(1, 2), 0) }, acc.ErrFreed, "acc.Fill"},
		{"foreign in a launch", func(s stream.Stream) { r.absorb(s, x, foreign) }, acc.ErrForeign, "acc.Transfer"},
		{"foreign in a copy", func(s stream.Stream) { acc.Copy(s, x, foreign) }, acc.ErrForeign, "acc.Copy"},
		{"scratch memory", func(s stream.Stream) { acc.Fill(s, acc.AllocOn[uint8](s, math.MaxInt).Slice(0, 9), 0) }, acc.ErrOutOfMemory, "acc.AllocOn"},
	}
}

func TestFailureSticksToItsStreamAndSpreadsByWaits(t *testing.T) {
	conformHeld(t, func(r rig) {
		type outcome struct {
			failure
			stream, waiter stream.Stream
			before, after  event.Event
			later          bool
		}
		var outcomes []*outcome
		for _, f := range r.failures() {
			outcomes = append(outcomes, &outcome{failure: f, stream: r.stream(), waiter: r.stream()})
		}
		holder := r.stream()
		release := r.hold(holder)
		for _, o := range outcomes {
			s := o.stream
			s.Wait(holder.Record())
			o.before = s.Record()
			o.enqueue(s)
			o.after = s.Record()
			then(s, func() { o.later = true })
			s.Fail(errors.New("second cause"))
			o.waiter.Wait(o.after)
			r.fault(o.waiter, 99)
			then(o.waiter, func() { o.later = true })
		}
		release()

		for _, o := range outcomes {
			for _, err := range []error{o.stream.Sync(r.ctx), o.after.Err(), o.stream.Err(), o.waiter.Sync(r.ctx), o.stream.Close()} {
				require.ErrorIs(r, err, o.want, o.name)
				require.ErrorContains(r, err, o.text, o.name)
				require.NotContains(r, err.Error(), "index 99", o.name)
			}
			require.NoError(r, o.before.Err(), o.name)
			require.False(r, o.later, o.name)
		}
		require.NoError(r, holder.Sync(r.ctx))
		r.requireWorking()
	})
}

func TestFaultNamesItsPlace(t *testing.T) {
	conform(t, func(r rig) {
		s := r.stream()
		r.poke(s, acctest.Alloc[uint8](r, r.acc, 10), 12)
		var fault *acc.Fault
		require.ErrorAs(r, s.Sync(r.ctx), &fault)
		require.Equal(r, []any{"probe.Poke", "probe.go", 12, 10}, []any{fault.Kernel, fault.File, fault.Index, fault.Length})
		require.Equal(r, "x[i] = value", strings.TrimSpace(strings.Split(probe.Source, "\n")[fault.Line-1]))
	})
}

// The device may run far past an event before the host hears of that event.
func TestEventsBeforeAFaultSucceed(t *testing.T) {
	conformHeld(t, func(r rig) {
		s, x := r.stream(), r.cells(1)
		release := r.hold(s)
		var before []event.Event
		for range 50 {
			r.mix(s, x, 0)
			before = append(before, s.Record())
		}
		r.fault(s, 1)
		first := s.Record()
		r.fault(s, 2)
		release()

		require.ErrorContains(r, s.Sync(r.ctx), "index 1 ")
		require.ErrorContains(r, first.Err(), "index 1 ")
		require.NoError(r, event.All(r.ctx, before...))
	})
}

func TestFaultComesBeforeWhatFollowsIt(t *testing.T) {
	conform(t, func(r rig) {
		never, _ := event.New()
		for name, follow := range map[string]func(stream.Stream){
			"bad argument": func(s stream.Stream) { s.Fail(errPlanted) },
			"closed gate":  func(s stream.Stream) { s.Wait(never) },
			"download":     func(s stream.Stream) { acc.Download(s, ramp(1), r.cells(1)) },
			"host function": func(s stream.Stream) {
				then(s, func() { r.Error("a host function ran after a fault") })
			},
		} {
			s := r.stream()
			r.fault(s, 1)
			follow(s)
			require.ErrorIs(r, s.Sync(r.ctx), acc.ErrOutOfRange, name)
		}
		require.ErrorIs(r, r.acc.Sync(r.ctx), acc.ErrOutOfRange)
	})
}

func TestOutOfMemoryIsRecoverable(t *testing.T) {
	conform(t, func(r rig) {
		for _, n := range []int{int(min(r.acc.Info().Memory/8+1, math.MaxInt)), math.MaxInt} {
			_, err := acc.Alloc[uint64](r.acc, n)
			require.ErrorIs(r, err, acc.ErrOutOfMemory)
		}
		r.requireWorking()
	})
}
