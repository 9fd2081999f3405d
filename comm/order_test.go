package comm_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

func TestCallsEnqueueAndKeepTheirBuffersAlive(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		const n = 50_000
		got := alloc[int32](r, n)
		gate, open := event.New()
		r.s.Wait(gate)
		for round := range 3 { // each reuses the scratch memory of the one before
			sent := acc.AllocOn[int32](r.s, n)
			acc.Upload(r.s, sent, values(r.rank, round, round+n))
			comm.Exchange(r.s, r.c, got, r.previous(), sent, r.next())
			sent.Free()
		}
		open(nil)
		holds(r, got, values(r.previous(), 2, 2+n))
	})
}

func TestCallsOnOneCommKeepTheirOrderAcrossStreams(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		first, second := upload(r, values(r.rank, 0, 4)), upload(r, values(r.rank, 4, 8))
		require.NoError(r, r.s.Sync(r.Context()))
		other := r.stream()
		gate, open := event.New()
		if r.rank == 0 {
			other.Wait(gate)
		}
		comm.Broadcast(other, r.c, first, 0)
		r.s.HostFunc(func(context.Context) error { open(nil); return nil })
		comm.Broadcast(r.s, r.c, second, 0)
		holds(r, second, values(0, 4, 8))
		holds(r, first, values(0, 0, 4))
	})
}

func TestDupsDoNotWaitForEachOther(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		dup, other := r.c.Dup(), r.stream()
		defer dup.Close()
		a, b := upload(r, values(r.rank, 0, 9000)), upload(r, values(r.rank, 1, 9001))
		require.NoError(r, r.s.Sync(r.Context()))

		// Rank 0 does not begin the first call until the second has ended.
		gate, open := event.New()
		if r.rank == 0 {
			other.Wait(gate)
		}
		comm.AllReduce(other, dup, a, a, kernels.Max)
		comm.AllReduce(r.s, r.c, b, b, kernels.Min)
		holds(r, b, values(0, 1, 9001))
		open(nil)
		r.s.Wait(other.Record())
		holds(r, a, values(r.size-1, 0, 9000))
	})
}

func TestABarrierHoldsUntilTheLastRankComes(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		dup, other := r.c.Dup(), r.stream()
		defer dup.Close()
		if r.rank > 0 {
			comm.Barrier(r.s, r.c)
		}
		passed := r.s.Record()
		for range 2 { // the others look between the two, and rank 0 comes after both
			assert.False(r, r.rank > 0 && isDone(passed))
			comm.Barrier(other, dup)
			require.NoError(r, other.Sync(r.Context()))
		}
		if r.rank == 0 {
			comm.Barrier(r.s, r.c)
		}
		assert.NoError(r, r.s.Sync(r.Context()))
	})
}

func isDone(e event.Event) bool {
	select {
	case <-e.Done():
		return true
	default:
		return false
	}
}

func TestATraceNamesTheCall(t *testing.T) {
	a := acctest.Open(t, acctest.Target{Open: auto.Open})
	var trace strings.Builder
	stop := acc.Trace(&trace, a)
	onRanksOf(t, a, 1, func(r rig) {
		comm.Barrier(r.s, r.c)
		assert.NoError(r, r.s.Sync(r.Context()))
	}, setting{2, 0})
	require.NoError(t, stop())
	assert.Contains(t, trace.String(), `"comm.Barrier"`)
}

func TestCloseWaitsForCallsAndRefusesLaterOnes(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		b := upload(r, values(r.rank, 0, 9000))
		comm.Broadcast(r.s, r.c, b, 0)
		assert.NoError(r, r.c.Close())
		assert.NoError(r, r.c.Close())
		holds(r, b, values(0, 0, 9000))

		comm.Barrier(r.s, r.c)
		r.failsWith(stream.ErrClosed, "comm.Barrier")
	})
}
