//go:build cuda

package cuda_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cuda"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/internal/runtime/race"
	"github.com/suri/suri/stream"
)

// The behaviour that all back ends share is tested in acc/acctest.

func open(t *testing.T) acc.Accelerator {
	t.Helper()
	return acctest.Open(t, acctest.Target{Open: func() (acc.Accelerator, error) { return cuda.Open(0) }})
}

// call runs f through cuda.Call, with the stream as package cu wants it.
func call(s stream.Stream, f func(cu.Stream, []uintptr) error, pointers ...cuda.Pointer) {
	cuda.Call(s, func(handle uintptr, addresses []uintptr) error {
		return f(*(*cu.Stream)(unsafe.Pointer(&handle)), addresses)
	}, pointers...)
}

const childVariable = "SURI_TEST_CHILD"

// rerun runs the test again in a process of its own, with more in its environment.
func rerun(t *testing.T, env ...string) (string, error) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	child.Env = append(append(os.Environ(), childVariable+"=1"), env...)
	out, err := child.CombinedOutput()
	return string(out), err
}

func TestOpenNamesTheDevicesThereAre(t *testing.T) {
	devices, err := cuda.Devices()
	require.NoError(t, err)
	require.Regexp(t, `^sm_\d+$`, devices[0].VectorLevel)
	for _, ordinal := range []int{-1, len(devices)} {
		_, err = cuda.Open(ordinal)
		require.ErrorContains(t, err, fmt.Sprintf("this machine shows %d", len(devices)))
	}
}

func TestWithoutAGPUTheProgramSaysWhatToDo(t *testing.T) {
	require.Empty(t, os.Getenv(childVariable))
	out, err := rerun(t, "CUDA_VISIBLE_DEVICES=")
	require.Error(t, err)
	require.Contains(t, out, "no GPU is visible")
	require.Contains(t, out, "build it without that tag")
}

func TestPrioritiesAreThreeLevelsOfNonBlockingStreams(t *testing.T) {
	a := open(t)
	var levels [3]int
	for i, priority := range []stream.Priority{stream.Low, stream.Normal, stream.High} {
		s := acctest.Stream(t, a, stream.WithPriority(priority))
		var flags cu.StreamFlags
		call(s, func(raw cu.Stream, _ []uintptr) (err error) {
			if flags, err = raw.Flags(); err == nil {
				levels[i], err = raw.Priority()
			}
			return err
		})
		require.NoError(t, s.Sync(t.Context()))
		require.Equal(t, cu.NonBlocking, flags)
	}
	require.True(t, levels[0] > levels[1] && levels[1] > levels[2], "%v", levels)
}

func TestCallRunsBetweenKernelsAndInGraphs(t *testing.T) {
	a := open(t)
	s, x := acctest.Stream(t, a), acctest.Alloc[uint64](t, a, 3)
	work := func(s stream.Stream) {
		probe.LaunchMix(s, acc.Over(3), x, 1)
		call(s, func(raw cu.Stream, addresses []uintptr) error {
			return cu.MemsetD8Async(cu.DevicePtr(addresses[0]), 0, 8, raw)
		}, cuda.PointerTo(x.Slice(1, 2)))
		probe.LaunchMix(s, acc.Over(3), x, 2)
	}
	g, err := acc.NewGraph(a, work)
	require.NoError(t, err)
	for _, run := range []func(stream.Stream){work, g.Launch, g.Launch} {
		acc.Fill(s, x, 0)
		run(s)
		both := probe.Next(probe.Next(0, 1), 2)
		require.Equal(t, []uint64{both, probe.Next(0, 2), both}, acctest.Download(t, s, x))
	}
	call(s, func(cu.Stream, []uintptr) error { panic("boom") })
	require.ErrorIs(t, s.Sync(t.Context()), stream.ErrPanic)
}

func TestLaunchAllocatesNothing(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector empties pools at random")
	}
	a := open(t)
	s, x := acctest.Stream(t, a), acctest.Alloc[uint64](t, a, 8)
	allocations := func(launches int) float64 {
		return testing.AllocsPerRun(20, func() {
			for range launches {
				probe.LaunchMix(s, acc.Over(8), x, 1)
			}
			_ = s.Sync(t.Context())
		})
	}
	require.Less(t, allocations(300)-allocations(0), 10.0)
	require.NoError(t, s.Err())
}

func TestTheCPUCannotReachGPUMemory(t *testing.T) {
	host := acctest.Open(t, acctest.Targets()[0])
	s := acctest.Stream(t, host)
	acc.Transfer(s, acctest.Alloc[int](t, host, 1), acctest.Alloc[int](t, open(t), 1))
	require.ErrorIs(t, s.Sync(t.Context()), acc.ErrForeign)
}

// With one GPU, its two accelerators are each other's peers.
func TestTransferBetweenGPUs(t *testing.T) {
	devices, err := cuda.Devices()
	require.NoError(t, err)
	a, b := open(t), acctest.Open(t, acctest.Target{Open: func() (acc.Accelerator, error) { return cuda.Open(len(devices) - 1) }})
	s, want := acctest.Stream(t, a), []int{1, 2, 3}
	there, further, back := acctest.Alloc[int](t, b, 4).Slice(1, 4), acctest.Alloc[int](t, b, 3), acctest.Alloc[int](t, a, 3)
	acc.Transfer(s, there, acctest.Upload(t, s, want))
	acc.Transfer(s, further, there)
	acc.Transfer(s, back, further)
	require.Equal(t, want, acctest.Download(t, s, back))
}

func TestMemoryIsGivenBack(t *testing.T) {
	if !*alone {
		t.Skip("fills the GPU; pass -alone if nothing else is using it")
	}
	watcher := acctest.Stream(t, open(t))
	unused := func() (bytes int64) {
		call(watcher, func(cu.Stream, []uintptr) (err error) {
			bytes, _, err = cu.MemInfo()
			return err
		})
		require.NoError(t, watcher.Sync(t.Context()))
		return bytes
	}
	before := unused()
	a, most := open(t), int(before/3*2)
	s, first := acctest.Stream(t, a), acctest.Alloc[uint8](t, a, most)
	_, err := acc.Alloc[uint8](a, most)
	require.ErrorIs(t, err, acc.ErrOutOfMemory)

	first.Free()
	acc.AllocOn[uint8](s, most).Free()
	require.NoError(t, s.Err())

	gate, openGate := event.New()
	s.Wait(gate)
	last := acctest.Alloc[uint8](t, a, 3)
	for i := range last.Len() { // no two of these fit together
		x := acc.AllocOn[uint8](s, most+i*most/8)
		acc.Fill(s, x, uint8(i+1))
		acc.Copy(s, last.Slice(i, i+1), x.Slice(x.Len()-1, x.Len()))
		x.Free()
	}
	openGate(nil)
	require.Equal(t, []uint8{1, 2, 3}, acctest.Download(t, s, last))

	for range 2 {
		acctest.Alloc[uint8](t, a, most) // and is dropped
	}
	require.NoError(t, a.Close())
	require.InDelta(t, before, unused(), 8<<20)
}

func TestNobodyHangsWhenTheContextIsLost(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		out, err := rerun(t)
		require.NoError(t, err, out)
		return
	}
	a, err := cuda.Open(0)
	require.NoError(t, err)
	s, waiter, x := acctest.Stream(t, a), acctest.Stream(t, a), acctest.Alloc[uint64](t, a, 1)

	// No checked kernel can do this: its slice claims far more memory than there is.
	forged := acc.Buffer[uint8](engine.ElementsIn[uint8](engine.Elements[uint64](x).Region().Sub(0, 1<<46)))
	probe.LaunchPoke(s, acc.Over(1), forged, 1<<45, 1)
	lost := s.Record()
	waiter.Wait(lost)
	for _, s := range []stream.Stream{s, waiter} {
		acc.Download(s, make([]uint64, 1), x)
		s.HostFunc(func(context.Context) error { panic("ran after the context was lost") })
	}
	require.ErrorContains(t, lost.Wait(t.Context()), "CUDA_ERROR_ILLEGAL_ADDRESS")
	require.ErrorContains(t, waiter.Sync(t.Context()), "CUDA_ERROR_ILLEGAL_ADDRESS")
	_, err = acc.Alloc[uint8](a, 1)
	require.Error(t, err)
	require.Error(t, a.Close())
}

var alone = flag.Bool("alone", false, "run the tests that need the GPU to themselves")
