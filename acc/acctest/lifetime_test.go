package acctest_test

import (
	"context"
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

func TestQueuedWorkKeepsItsOperands(t *testing.T) {
	conformHeld(t, func(r rig) {
		const n = 512
		s, other, x, freed := r.stream(), r.stream(), r.cells(n), r.cells(n)
		release := r.hold(s)
		for _, y := range []acc.Buffer[uint64]{freed, r.cells(n)} { // the second is dropped
			r.mix(s, y, 1)
			acc.Upload(s, y, make([]uint64, n))
			r.mix(s, y, 2)
			r.absorb(s, x, y)
		}
		freed.Free()
		freed.Free()
		runtime.GC()
		for range 8 { // these would take the place of anything freed too soon
			acc.Fill(other, r.cells(n), 77)
		}
		require.NoError(r, other.Sync(r.ctx))
		release()
		r.requireAll(s, x, hash(hash(2), hash(2)))
	})
}

func TestFinishedWorkReleasesItsCaptures(t *testing.T) {
	conform(t, func(r rig) {
		s, x := r.stream(), r.cells(1<<13)
		captured, uploaded, downloaded := new([64]uint64), ramp(x.Len()), ramp(x.Len())
		held := []weak.Pointer[uint64]{weak.Make(&captured[0]), weak.Make(&uploaded[0]), weak.Make(&downloaded[0])}
		then(s, func() { captured[0]++ })
		acc.Upload(s, x, uploaded)
		acc.Download(s, downloaded, x)
		require.NoError(r, s.Sync(r.ctx))

		runtime.GC()
		for i, p := range held {
			require.Nil(r, p.Value(), "capture %d", i)
		}
		runtime.KeepAlive(s)
	})
}

func TestCloseDrains(t *testing.T) {
	conformHeld(t, func(r rig) {
		s, x, closed := r.stream(), r.cells(4), make(chan error)
		release := r.hold(s)
		r.mix(s, x, 1)
		last := s.Record()
		for range 2 {
			go func() { closed <- s.Close() }()
		}
		r.requirePending(last)
		release()
		require.NoError(r, <-closed)
		require.NoError(r, <-closed)
		require.NoError(r, last.Wait(r.cancelled()))

		r.mix(s, x, 2)
		require.ErrorIs(r, s.Err(), stream.ErrClosed)
		require.ErrorIs(r, s.Sync(r.ctx), stream.ErrClosed)
		require.NoError(r, s.Close())
		require.NoError(r, r.acc.Sync(r.ctx))
		r.requireAll(r.stream(), x, hash(1))
	})
}

func TestClosingAnAcceleratorClosesItsStreams(t *testing.T) {
	conform(t, func(r rig) {
		s, next, x, got := r.stream(), r.stream(), r.cells(4), make([]uint64, 4)
		gate, open := event.New()
		s.Wait(gate)
		r.mix(s, x, 1)
		then(s, func() { acc.Download(next, got, x) })
		go open(nil)
		require.NoError(r, r.acc.Close())
		require.Equal(r, hash(1), got[3])

		require.NoError(r, r.acc.Close())
		r.mix(s, x, 1)
		x.Free()
		require.ErrorIs(r, s.Sync(r.ctx), stream.ErrClosed)
		_, err := r.acc.NewStream()
		require.ErrorIs(r, err, stream.ErrClosed)
		_, err = acc.Alloc[uint8](r.acc, 1)
		require.ErrorIs(r, err, stream.ErrClosed)
	})
}

func TestShutdownAbandonsQueuedWork(t *testing.T) {
	for name, shutdown := range map[string]func(rig, stream.Stream, context.Context) error{
		"stream":      func(_ rig, s stream.Stream, ctx context.Context) error { return s.Shutdown(ctx) },
		"accelerator": func(r rig, _ stream.Stream, ctx context.Context) error { return r.acc.Shutdown(ctx) },
	} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(r rig) {
				never, _ := event.New()
				gated, busy, running := r.stream(), r.stream(), make(chan struct{})
				gated.Wait(never)
				busy.HostFunc(func(ctx context.Context) error {
					close(running)
					<-ctx.Done()
					return nil
				})
				<-running

				var ends []event.Event
				for _, s := range []stream.Stream{gated, busy} {
					then(s, func() { r.Error("abandoned work ran") })
					ends = append(ends, s.Record())
				}
				require.ErrorIs(r, shutdown(r, gated, r.cancelled()), context.Canceled)
				_ = shutdown(r, busy, r.cancelled()) // the accelerator may have closed by now
				for _, end := range ends {
					require.ErrorIs(r, end.Wait(r.ctx), stream.ErrAbandoned)
				}
				require.ErrorIs(r, gated.Close(), stream.ErrAbandoned)
			})
		})
	}
}

func TestRepeatedUseLeavesNothingBehind(t *testing.T) {
	conform(t, func(r rig) {
		use := func(times int) usage {
			for range times {
				a, err := r.target.Open()
				require.NoError(r, err)
				for range 3 {
					s := acctest.Stream(r, a)
					x := acctest.Upload(r, s, ramp(1<<13))
					r.mix(s, x.Slice(0, 8), 1)
					then(s, func() {})
					acc.AllocOn[uint64](s, 1<<13).Free()
				}
				require.NoError(r, a.Close())
			}
			return measureUsage()
		}
		before := use(3)
		requireFlat(r, before, use(30))
	})
}

func TestQueuedCopyKeepsThePinnedBufferBehindItsSlice(t *testing.T) {
	conform(t, func(r rig) {
		const n = 1 << 20 // large enough to be mapped, and so really gone when freed
		s, x := r.stream(), r.cells(n)
		pinned, err := acc.AllocPinned[uint64](r.acc, n)
		require.NoError(r, err)
		pinned.Host()[n-1] = 7
		release := r.gate(s)
		acc.Upload(s, x, pinned.Host())
		pinned.Free()
		release()
		r.requireAll(s, x.Slice(n-1, n), 7)
	})
}

func TestOtherAcceleratorCannotKeepOneFromClosing(t *testing.T) {
	conform(t, func(r rig) {
		other, err := cpu.Open()
		require.NoError(r, err)
		s, x, y := r.stream(), r.cells(4), acctest.Alloc[uint64](r, other, 4)
		_, err = acc.NewGraph(r.acc, func(s stream.Stream) { acc.Transfer(s, x, y) })
		require.ErrorIs(r, err, acc.ErrForeign)

		acc.Transfer(s, x, y) // and nobody waits for it
		require.NoError(r, other.Close())
	})
}

func TestSyncDoesNotFillAStream(t *testing.T) {
	conform(t, func(r rig) {
		s, x := acctest.Stream(r, r.acc, stream.WithDepth(4)), r.cells(1)
		release := r.gate(s)
		for range 6 {
			require.ErrorIs(r, s.Sync(r.cancelled()), context.Canceled)
			require.ErrorIs(r, r.acc.Sync(r.cancelled()), context.Canceled)
		}
		r.mix(s, x, 1)
		release()
		r.requireAll(s, x, hash(1))
	})
}

func TestClosingAnAcceleratorReportsWorkThatCameTooLate(t *testing.T) {
	conform(t, func(r rig) {
		a, err := r.target.Open()
		require.NoError(r, err)
		s := acctest.Stream(r, a)
		var again func()
		again = func() { then(s, again) }
		again()
		require.ErrorIs(r, a.Close(), stream.ErrClosed)
	})
}
