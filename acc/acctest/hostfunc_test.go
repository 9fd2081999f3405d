package acctest_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

func TestLaterWorkWaitsForAHostFunction(t *testing.T) {
	conform(t, func(r rig) {
		x, err := acc.AllocPinned[uint64](r.acc, 1)
		require.NoError(r, err)
		s, seen, proceed := r.stream(), make(chan uint64), make(chan uint64)
		r.mix(s, x, 1)
		then(s, func() {
			seen <- x.Host()[0]
			x.Host()[0] = <-proceed
		})
		r.mix(s, x, 2)

		require.Equal(r, hash(1), <-seen)
		r.requirePending(s.Record())
		proceed <- 40
		r.requireAll(s, x, probe.Next(40, 2))
	})
}

func TestHostFunctionMayUseTheAccelerator(t *testing.T) {
	conform(t, func(r rig) {
		s, x := r.stream(), r.cells(4)
		s.HostFunc(func(ctx context.Context) error {
			helper, err := r.acc.NewStream()
			if err != nil {
				return err
			}
			y, err := acc.Alloc[uint64](r.acc, 4)
			if err != nil {
				return err
			}
			defer y.Free()
			r.mix(helper, y, 1)
			r.absorb(s, x, y)
			return errors.Join(helper.Sync(ctx), helper.Close())
		})
		require.NoError(r, s.Sync(r.ctx))
		r.requireAll(s, x, hash(hash(1)))
	})
}

func TestHostFunctionsOfDifferentStreamsRunTogether(t *testing.T) {
	conform(t, func(r rig) {
		const streams = 12 // more than there are workers
		var arrived sync.WaitGroup
		arrived.Add(streams)
		for range streams {
			s := r.stream()
			r.mix(s, r.cells(1), 1)
			then(s, func() { arrived.Done(); arrived.Wait() })
		}
		require.NoError(r, r.acc.Sync(r.ctx))
	})
}

func TestWaitingForOneselfIsAnError(t *testing.T) {
	conform(t, func(r rig) {
		for name, wait := range map[string]func(context.Context, stream.Stream) error{
			"Sync":                 func(ctx context.Context, s stream.Stream) error { return s.Sync(ctx) },
			"Wait":                 func(ctx context.Context, s stream.Stream) error { return s.Record().Wait(ctx) },
			"Shutdown":             func(ctx context.Context, s stream.Stream) error { return s.Shutdown(ctx) },
			"Close":                func(_ context.Context, s stream.Stream) error { return s.Close() },
			"Accelerator.Close":    func(context.Context, stream.Stream) error { return r.acc.Close() },
			"All":                  func(ctx context.Context, s stream.Stream) error { return event.All(ctx, s.Record()) },
			"Accelerator.Sync":     func(ctx context.Context, _ stream.Stream) error { return r.acc.Sync(ctx) },
			"Accelerator.Shutdown": func(ctx context.Context, _ stream.Stream) error { return r.acc.Shutdown(ctx) },
			"Any": func(ctx context.Context, s stream.Stream) error {
				_, err := event.Any(ctx, s.Record(), s.Record())
				return err
			},
			"Throttle": func(ctx context.Context, s stream.Stream) error {
				for range 4 {
					s.Record()
				}
				return s.Throttle(ctx)
			},
			"derived context": func(ctx context.Context, s stream.Stream) error {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				return s.Sync(ctx)
			},
		} {
			s := r.stream(stream.WithDepth(8))
			s.HostFunc(func(ctx context.Context) error { return wait(ctx, s) })
			require.ErrorIs(r, s.Sync(r.ctx), event.ErrSelfWait, name)
		}
		r.requireWorking()
	})
}

func TestHostFunctionMayWaitForEarlierEvents(t *testing.T) {
	conformHeld(t, func(r rig) {
		s := r.stream()
		release := r.hold(s)
		earlier, kept := s.Record(), make(chan context.Context, 1)
		s.HostFunc(func(ctx context.Context) error {
			kept <- ctx
			return earlier.Wait(ctx)
		})
		release()
		require.NoError(r, s.Sync(r.ctx))

		then(s, func() {})
		require.NoError(r, s.Sync(<-kept), "a function that has returned holds nothing")
	})
}
