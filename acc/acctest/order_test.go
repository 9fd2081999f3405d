package acctest_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/stream"
)

func TestWorkRunsInOrder(t *testing.T) {
	conformHeld(t, func(r rig) {
		s, x, y := r.stream(), r.cells(100), r.cells(100)
		var middle, seen [100]uint64
		release := r.hold(s)
		acc.Fill(s, x, 9)
		r.mix(s, x, 1)
		acc.Copy(s, y, x)
		r.mix(s, y, 2)
		acc.Download(s, middle[:], y)
		then(s, func() { seen = middle; middle[99] = 4 })
		acc.Upload(s, x, middle[:])
		r.mix(s, x, 3)
		release()

		got := acctest.Download(r, s, x)
		require.Equal(r, hash(8, 1, 2), seen[99])
		require.Equal(r, hash(8, 1, 2, 3), got[0])
		require.Equal(r, probe.Next(4, 3), got[99])
	})
}

func TestConcurrentProducersKeepTheirOrder(t *testing.T) {
	conform(t, func(r rig) {
		const producers, rounds = 4, 50
		s, all, own := r.stream(), r.cells(1), r.cells(producers)
		calls := 0 // unguarded: host functions of one stream never overlap
		var group sync.WaitGroup
		for p := range producers {
			group.Go(func() {
				for i := range uint64(rounds) {
					r.mix(s, own.Slice(p, p+1), i)
					r.mix(s, all, 0)
					if i%10 == 0 {
						then(s, func() { calls++ })
					}
				}
			})
		}
		group.Wait()

		var want uint64
		for i := range uint64(rounds) {
			want = probe.Next(want, i)
		}
		r.requireAll(s, own, want)
		r.requireAll(s, all, hash(make([]uint64, producers*rounds)...))
		require.Equal(r, producers*rounds/10, calls)
	})
}

func TestEnqueuingNeverWaits(t *testing.T) {
	conformHeld(t, func(r rig) {
		const launches = 1500 // more than a GPU's own queue holds
		s, x, small, large := r.stream(), r.cells(1), r.cells(16), r.cells(1<<16)
		in, out := ramp(large.Len()), make([]uint64, large.Len())
		release := r.hold(s)
		acc.Upload(s, small, in[:16])
		for range launches {
			r.mix(s, x, 0)
		}
		acc.Upload(s, large, in)
		acc.Download(s, out, large)
		r.requirePending(s.Record())
		release()

		r.requireAll(s, x, hash(make([]uint64, launches)...))
		require.Equal(r, in, out)
	})
}

func TestUploadReadsItsSliceInStreamOrder(t *testing.T) {
	conformHeld(t, func(r rig) {
		pinned, err := acc.AllocPinned[uint64](r.acc, 8)
		require.NoError(r, err)
		s, x := r.stream(), r.cells(4)
		release := r.hold(s)
		r.mix(s, pinned, 1)
		acc.Upload(s, x, pinned.Host()[2:6])
		release()
		r.requireAll(s, x, hash(1))
	})
}

func TestDepthIsBounded(t *testing.T) {
	conform(t, func(r rig) {
		const depth = 16
		s := r.stream(stream.WithDepth(depth))
		release := r.gate(s)
		calls := 0
		for range depth - 2 {
			then(s, func() { calls++ })
		}
		within := s.Record()
		require.NoError(r, s.Err())
		for range 1000 {
			s.Record()
		}
		require.ErrorIs(r, s.Err(), stream.ErrQueueFull)
		require.Same(r, s.Record(), s.Record(), "a full stream must not grow")
		release()

		require.ErrorIs(r, s.Sync(r.ctx), stream.ErrQueueFull)
		require.NoError(r, within.Err())
		require.Equal(r, depth-2, calls)
	})
}

func TestThrottlePacesAProducer(t *testing.T) {
	conform(t, func(r rig) {
		const depth, rounds = 8, 300
		s, x := r.stream(stream.WithDepth(depth)), r.cells(1)
		release := r.gate(s)
		for range depth / 2 {
			r.mix(s, x, 0)
		}
		require.ErrorIs(r, s.Throttle(r.cancelled()), context.Canceled)
		release()
		for range rounds {
			require.NoError(r, s.Throttle(r.ctx))
			r.mix(s, x, 0)
			then(s, func() {})
		}
		r.requireAll(s, x, hash(make([]uint64, depth/2+rounds)...))
	})
}

func TestHeldStreamDelaysNoOther(t *testing.T) {
	conformHeld(t, func(r rig) {
		held, x := r.stream(stream.WithPriority(stream.High)), r.cells(4)
		release := r.hold(held)
		r.mix(held, x, 1)
		r.requirePending(held.Record())
		release()
		r.requireAll(held, x, hash(1))
	})
}

func TestWorkStartsUnasked(t *testing.T) {
	conform(t, func(r rig) {
		s, ran := r.stream(), make(chan struct{})
		r.mix(s, r.cells(4), 1)
		then(s, func() { close(ran) })
		<-ran
		require.NoError(r, s.Err())
	})
}

func TestEmptyWorkIsAnOrderedNoOp(t *testing.T) {
	conformHeld(t, func(r rig) {
		s, x, allocated := r.stream(), r.cells(4), r.cells(0)
		release := r.hold(s)
		probe.LaunchMix(s, acc.Over(0), x, 1)
		for _, empty := range []acc.Buffer[uint64]{{}, allocated, x.Slice(4, 4), acc.AllocOn[uint64](s, 0)} {
			probe.LaunchMix(s, acc.Over(1).Threads(32), empty, 1)
			acc.Upload(s, empty, nil)
			acc.Download(s, nil, empty)
			acc.Copy(s, empty, x.Slice(0, 0))
			acc.Transfer(s, empty, x.Slice(0, 0))
			acc.Copy2D(s, empty, 3, x, 3, 0, 3)
			acc.Fill(s, empty, 1)
		}
		r.requirePending(s.Record())
		release()
		r.requireAll(s, x, 0)
	})
}

func TestUrgentWorkOvertakesARunningLaunch(t *testing.T) {
	conform(t, func(r rig) {
		blocks, threads, rounds := 256, 32, 1<<22
		if info := r.acc.Info(); info.Backend != "cpu" {
			blocks, threads, rounds = 64*info.Processors, 1024, 1<<16
		}
		for _, pair := range [][2]stream.Priority{{stream.Low, stream.Normal}, {stream.Normal, stream.High}} {
			slow, urgent := r.stream(stream.WithPriority(pair[0])), r.stream(stream.WithPriority(pair[1]))
			loaded := acctest.Upload(r, slow, []uint32{1, 1})
			probe.LaunchLinger(slow, acc.Blocks(1).Threads(threads), loaded, 1, 1)
			probe.LaunchOvertake(slow, one, loaded)
			require.NoError(r, slow.Sync(r.ctx))

			state := acctest.Alloc[uint32](r, r.acc, probe.StateLen)
			probe.LaunchLinger(slow, acc.Blocks(blocks).Threads(threads), state, blocks, rounds)
			probe.LaunchOvertake(urgent, one, state)
			require.NoError(r, urgent.Sync(r.ctx))
			require.Less(r, int(acctest.Download(r, slow, state)[probe.Started]), blocks/2)
		}
	})
}
