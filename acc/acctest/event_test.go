package acctest_test

import (
	"context"
	"runtime"
	"runtime/pprof"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/race"
	"github.com/suri/suri/stream"
)

func TestEventCompletesOnceAfterEarlierWork(t *testing.T) {
	conformHeld(t, func(r rig) {
		s := r.stream()
		before := s.Record()
		release := r.hold(s)
		after, again := s.Record(), s.Record()
		require.NotSame(r, after, again)

		require.NoError(r, before.Wait(r.ctx))
		r.requirePending(after)
		require.NoError(r, after.Err())
		release()
		<-again.Done()
		require.NoError(r, after.Wait(r.cancelled()), "events of a stream complete in order")

		defer r.gate(s)()
		require.NoError(r, after.Wait(r.ctx), "later work does not reopen an event")
	})
}

func TestCancelledWaitLeavesTheWorkRunning(t *testing.T) {
	conformHeld(t, func(r rig) {
		s, x := r.stream(), r.cells(4)
		release := r.hold(s)
		r.mix(s, x, 1)
		require.ErrorIs(r, s.Record().Wait(r.cancelled()), context.Canceled)
		require.ErrorIs(r, s.Sync(r.cancelled()), context.Canceled)
		require.ErrorIs(r, r.acc.Sync(r.cancelled()), context.Canceled)
		release()
		r.requireAll(s, x, hash(1))
	})
}

func TestWaitOrdersStreams(t *testing.T) {
	conformHeld(t, func(r rig) {
		streams, x := []stream.Stream{r.stream(), r.stream(), r.stream()}, r.cells(70)
		release := r.hold(streams[0])
		var values []uint64
		last := streams[0]
		for i := range uint64(12) {
			s := streams[i%3]
			s.Wait(last.Record())
			r.mix(s, x, i)
			last, values = s, append(values, i)
		}
		r.requirePending(last.Record())
		release()
		r.requireAll(last, x, hash(values...))
	})
}

func TestWaitAndTransferAcrossAccelerators(t *testing.T) {
	conformHeld(t, func(r rig) {
		other := newRig(r.T, acctest.Targets()[0]) // the CPU
		s, o := r.stream(), other.stream()
		x, y := r.cells(5000), other.cells(5000)

		release := r.hold(s)
		r.mix(s, x, 1)
		acc.Transfer(s, y, x)
		o.Wait(s.Record())
		other.mix(o, y, 2)
		back := o.Record()
		s.Wait(back)
		acc.Transfer(s, x, y)
		r.mix(s, x, 3)
		other.requirePending(back)
		release()
		r.requireAll(s, x, hash(1, 2, 3))
	})
}

func TestTransferBetweenTwins(t *testing.T) {
	conform(t, func(r rig) {
		twin := newRig(r.T, r.target)
		s, o := r.stream(), twin.stream()
		x, y := acctest.Upload(r, s, ramp(100)), twin.cells(100)
		acc.Transfer(s, y, x)
		o.Wait(s.Record())
		require.Equal(r, ramp(100), acctest.Download(r, o, y))
	})
}

func TestAfterFuncHoldsNoStream(t *testing.T) {
	conform(t, func(r rig) {
		s, got := r.stream(), make(chan error)
		release := r.gate(s)
		event.AfterFunc(s.Record(), func(err error) { got <- err })
		release()
		require.NoError(r, s.Sync(r.ctx)) // although the function is stuck sending
		require.NoError(r, <-got)

		r.fault(s, 0)
		event.AfterFunc(s.Record(), func(err error) { got <- err })
		require.ErrorIs(r, <-got, acc.ErrOutOfRange)
	})
}

func TestAnyAndAllOverStreams(t *testing.T) {
	conformHeld(t, func(r rig) {
		held, free := r.stream(), r.stream()
		release := r.hold(held)
		r.mix(free, r.cells(4), 1)
		events := []event.Event{held.Record(), free.Record()}

		first, err := event.Any(r.ctx, events...)
		require.NoError(r, err)
		require.Equal(r, 1, first)
		require.ErrorIs(r, event.All(r.cancelled(), events...), context.Canceled)
		release()
		require.NoError(r, event.All(r.ctx, events...))
	})
}

func TestTimedEventsSpanTheWorkBetweenThem(t *testing.T) {
	conformHeld(t, func(r rig) {
		s := r.stream()
		outerStart := time.Now()
		start := s.RecordTimed()
		release := r.hold(s)
		end := s.RecordTimed()

		require.NoError(r, start.Wait(r.ctx))
		innerStart := time.Now()
		r.requirePending(end)
		inner := time.Since(innerStart)
		_, err := event.Elapsed(start, end)
		require.ErrorIs(r, err, event.ErrPending)
		release()
		require.NoError(r, end.Wait(r.ctx))
		outer := time.Since(outerStart)

		elapsed, err := event.Elapsed(start, end)
		require.NoError(r, err)
		require.GreaterOrEqual(r, elapsed, inner*9/10) // the clocks may differ a little
		require.LessOrEqual(r, elapsed, outer*11/10)
		_, err = event.Elapsed(start, s.Record())
		require.ErrorIs(r, err, event.ErrNotTimed)
	})
}

func TestEventsNeedNoClosing(t *testing.T) {
	conform(t, func(r rig) {
		events := 1_000_000
		if name := r.target.Name; race.Enabled || name == "go" || name == "simt" { // whose events are those of native
			events = 5000
		}
		s, x := r.stream(), r.cells(1)
		record := func(n int) usage {
			for i := range n {
				if s.Record(); i%1000 == 0 {
					r.mix(s, x, 0)
					s.RecordTimed()
					require.NoError(r, s.Throttle(r.ctx))
				}
			}
			require.NoError(r, s.Sync(r.ctx))
			return measureUsage()
		}
		before := record(events / 10)
		requireFlat(r, before, record(events))
	})
}

type usage struct{ heap, threads int }

func measureUsage() usage {
	var stats runtime.MemStats
	for range 3 { // pools, and the cleanups of dropped buffers, each hold on for a collection
		cleaned := make(chan struct{})
		runtime.AddCleanup(new([64]byte), func(c chan struct{}) { close(c) }, cleaned)
		runtime.GC()
		<-cleaned
	}
	runtime.ReadMemStats(&stats)
	return usage{int(stats.HeapAlloc), pprof.Lookup("threadcreate").Count()}
}

func requireFlat(r rig, before, after usage) {
	r.Helper()
	require.Less(r, after.heap-before.heap, 256<<10, "bytes of heap gained")
	require.LessOrEqual(r, after.threads-before.threads, runtime.GOMAXPROCS(0)+8, "threads gained")
}
