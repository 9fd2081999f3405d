package acctest_test

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cuda"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// lent returns memory of a second accelerator, which plays another library, and a stream there.
func (r rig) lent(n int) (pointer uintptr, theirs acc.Buffer[uint64], owner stream.Stream) {
	other := acctest.Open(r, r.target)
	theirs = acctest.Alloc[uint64](r, other, n)
	r.Cleanup(func() { runtime.KeepAlive(theirs) })
	return uintptr(engine.Elements[uint64](theirs).Region().Address().Device), theirs, acctest.Stream(r, other)
}

func wrap[T any](r rig, pointer uintptr, n int, release func()) acc.Buffer[T] {
	r.Helper()
	b, err := acc.WrapPointer[T](r.acc, pointer, n, release)
	require.NoError(r, err)
	return b
}

func TestAWrappedPointerIsItsOwnersMemory(t *testing.T) {
	conform(t, func(r rig) {
		pointer, theirs, owner := r.lent(5)
		s, x := r.stream(), wrap[uint64](r, pointer+8, 3, nil)
		r.mix(s, x, 1)
		x.Free()
		require.NoError(r, s.Sync(r.ctx))
		require.Equal(r, []uint64{0, hash(1), hash(1), hash(1), 0}, acctest.Download(r, owner, theirs))
	})
}

func TestReleaseComesOnceAndAfterQueuedWork(t *testing.T) {
	conformHeld(t, func(r rig) {
		pointer, theirs, owner := r.lent(4)
		released, open := event.New()
		var calls atomic.Int32
		s, x := r.stream(), wrap[uint64](r, pointer, 4, func() { calls.Add(1); open(nil) })
		letGo := r.hold(s)
		r.mix(s, x, 1)
		x.Free()
		x.Free()
		r.requirePending(released)

		letGo()
		require.NoError(r, released.Wait(r.ctx)) // though nothing waits for s
		require.NoError(r, s.Sync(r.ctx))
		r.requireAll(owner, theirs, hash(1))
		require.NoError(r, r.acc.Close())
		require.EqualValues(r, 1, calls.Load())
	})
}

func TestCloseWaitsForEveryRelease(t *testing.T) {
	conform(t, func(r rig) {
		pointer, _, _ := r.lent(1)
		var buffers [2]acc.Buffer[uint64]
		var released [2]bool
		for n := range buffers {
			buffers[n] = wrap[uint64](r, pointer*uintptr(n), n, func() { buffers[n].Free(); released[n] = true })
		}
		require.NoError(r, r.acc.Close())
		require.Equal(r, [2]bool{true, true}, released)
		_, err := acc.WrapPointer[uint64](r.acc, pointer, 1, nil)
		require.ErrorIs(r, err, stream.ErrClosed)
	})
}

func TestWrapPointerRefusesWhatCannotBeElements(t *testing.T) {
	conform(t, func(r rig) {
		pointer, _, _ := r.lent(2)
		for _, c := range []struct {
			pointer uintptr
			n       int
			want    string
		}{
			{0, 1, "null"},
			{pointer + 2, 1, "not aligned to 4 bytes"},
			{pointer, -1, "negative"},
			{math.MaxUint &^ 3, 2, "end of the address space"},
		} {
			_, err := acc.WrapPointer[float32](r.acc, c.pointer, c.n, func() { r.Error("released what was refused") })
			require.ErrorIs(r, err, acc.ErrArgument)
			require.ErrorContains(r, err, c.want)
		}
	})
}

func TestCastGoesByTheAddressOfAWrappedPointer(t *testing.T) {
	conform(t, func(r rig) {
		pointer, _, _ := r.lent(3)
		bytes := wrap[uint8](r, pointer+3, 21, nil)
		require.Panics(r, func() { acc.Cast[uint64](bytes) })
		s, x := r.stream(), acc.Cast[uint64](bytes.Slice(5, 21))
		r.mix(s, x, 1)
		require.Equal(r, []uint64{hash(1), hash(1)}, acctest.Download(r, s, x))
	})
}

func TestCopiesSeeThatTwoWrappingsOverlap(t *testing.T) {
	conform(t, func(r rig) {
		pointer, _, _ := r.lent(4)
		at := func(i uintptr) acc.Buffer[uint64] { return wrap[uint64](r, pointer+8*i, 2, nil) }
		for _, move := range []func(stream.Stream, acc.Buffer[uint64], acc.Buffer[uint64]){acc.Copy[uint64], acc.Transfer[uint64]} {
			s := r.stream()
			acc.Upload(s, at(0), []uint64{1, 2})
			move(s, at(0), at(0))
			move(s, at(2), at(0))
			require.Equal(r, []uint64{2, 1}, acctest.Download(r, s, at(1)))
			move(s, at(0), at(1))
			require.ErrorContains(r, s.Sync(r.ctx), "overlap")
		}
	})
}

func TestFlushWaitsForWorkThatIsHeldOnTheHost(t *testing.T) {
	conform(t, func(r rig) {
		s := r.stream()
		letGo := r.gate(s)
		ran := false
		s.HostFunc(func(ctx context.Context) error {
			ran = true
			require.ErrorIs(r, s.Flush(ctx), event.ErrSelfWait)
			return nil
		})
		require.ErrorIs(r, s.Flush(r.cancelled()), context.Canceled)
		letGo()
		require.NoError(r, s.Flush(r.ctx))
		require.True(r, ran)
	})
}

func TestFlushReportsAFailureThatSkippedWork(t *testing.T) {
	conform(t, func(r rig) {
		for _, fail := range []func(stream.Stream){
			func(s stream.Stream) { s.Fail(errPlanted) },
			func(s stream.Stream) { s.HostFunc(func(context.Context) error { return errPlanted }) },
		} {
			s, x := r.stream(), r.cells(1)
			r.mix(s, x, 1)
			fail(s)
			r.mix(s, x, 2)
			require.ErrorIs(r, s.Flush(r.ctx), errPlanted)
		}
		s := r.stream()
		require.NoError(r, s.Close())
		require.ErrorIs(r, s.Flush(r.ctx), stream.ErrClosed)
		require.NoError(r, s.Close())

		_, err := acc.NewGraph(r.acc, func(s stream.Stream) { _ = s.Flush(r.ctx) })
		require.ErrorContains(r, err, "Flush")
	})
}

// conformShared runs test where streams can be shared, with two that feed one queue of the device.
// The first plays the library that owns it.
func conformShared(t *testing.T, test func(r rig, owner, s stream.Stream)) {
	t.Helper()
	for _, target := range targets() {
		if target.Name != "async" && target.Name != "cuda" {
			continue
		}
		t.Run(target.Name, func(t *testing.T) {
			r := newRig(t, target)
			r.hold = r.kernelHold()
			var s stream.Stream
			owner, device := r.stream(), engine.DeviceOf(r.acc)
			engine.StreamOf(owner).Native("lend", func(handle uintptr) (err error) {
				if async, ok := device.Driver().(*asyncDevice); ok {
					s, err = device.BorrowStream(engine.Configure[stream.Option](nil), func() (driver.Queue, error) { return async.borrow(handle) })
				} else {
					s, err = cuda.WrapStream(r.acc, handle)
				}
				return err
			}, nil)
			require.NoError(r, owner.Sync(r.ctx))
			r.Cleanup(func() { _ = s.Close() }) // before its owner
			test(r, owner, s)
		})
	}
}

func TestASharedStreamTakesTurnsWithoutWaitingForTheDevice(t *testing.T) {
	conformShared(t, func(r rig, owner, s stream.Stream) {
		x, side := r.cells(8), r.stream()
		letGo := r.hold(owner)
		r.mix(owner, x, 1)
		require.NoError(r, owner.Flush(r.ctx))

		// A detour over another stream, which holds s on the host until the gate opens.
		open := r.gate(side)
		side.Wait(s.Record())
		r.mix(side, x, 2)
		s.Wait(side.Record())
		r.mix(s, x, 3)
		require.ErrorIs(r, s.Flush(r.cancelled()), context.Canceled)
		open()
		require.NoError(r, s.Flush(r.ctx))

		r.mix(owner, x, 4)
		letGo()
		r.requireAll(owner, x, hash(1, 2, 3, 4))
	})
}

func TestAnIdleSharedStreamWaitsForItsOwnersWork(t *testing.T) {
	for name, watch := range map[string]func(s stream.Stream) event.Event{
		"event": stream.Stream.Record,
		"host function": func(s stream.Stream) event.Event {
			ran, open := event.New()
			then(s, func() { open(nil) })
			return ran
		},
	} {
		t.Run(name, func(t *testing.T) {
			conformShared(t, func(r rig, owner, s stream.Stream) {
				require.NoError(r, s.Sync(r.ctx))
				letGo := r.hold(owner)
				require.NoError(r, owner.Flush(r.ctx))
				e := watch(s)
				r.requirePending(e)
				letGo()
				require.NoError(r, e.Wait(r.ctx))
			})
		})
	}
}

func TestTheOwnerGoesOnAfterASharedStreamHasFailed(t *testing.T) {
	conformShared(t, func(r rig, owner, s stream.Stream) {
		x := r.cells(8)
		r.fault(s, 3)
		var fault *acc.Fault
		require.ErrorAs(r, s.Sync(r.ctx), &fault)
		require.ErrorAs(r, s.Flush(r.ctx), &fault)
		require.ErrorAs(r, s.Close(), &fault)
		r.mix(owner, x, 1)
		r.requireAll(owner, x, hash(1))
	})
}
