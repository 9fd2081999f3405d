package acctest_test

// The tests in this package are the conformance suite: the behaviour of streams,
// events and buffers that every back end shares. A new back end joins it by
// appearing in acctest.Targets.

import (
	"context"
	"errors"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

var errPlanted = errors.New("planted")

// watchdog is far longer than any test takes.
const watchdog = 2 * time.Minute

// A rig is a test on one target.
type rig struct {
	*testing.T
	ctx    context.Context
	target acctest.Target
	acc    acc.Accelerator

	// hold holds s until release is called. It is set by conformHeld.
	hold func(s stream.Stream) (release func())
}

// targets adds a simulated asynchronous device to the real ones, and gives the
// CPU enough workers for kernels that wait for each other.
func targets() []acctest.Target {
	all := acctest.Targets()
	for i, e := range cpu.Executors() {
		all[i].Open = func() (acc.Accelerator, error) { return cpu.Open(cpu.WithExecutor(e), cpu.WithWorkers(4)) }
	}
	return append(all, acctest.Target{Name: "async", Open: openAsync})
}

func newRig(t *testing.T, target acctest.Target) rig {
	t.Helper()
	dog := time.AfterFunc(watchdog, func() {
		debug.SetTraceback("all")
		panic(t.Name() + " hangs")
	})
	t.Cleanup(func() { dog.Stop() })
	return rig{T: t, ctx: t.Context(), target: target, acc: acctest.Open(t, target)}
}

// conform runs test on every target.
func conform(t *testing.T, test func(r rig)) {
	t.Helper()
	for _, target := range targets() {
		t.Run(target.Name, func(t *testing.T) { test(newRig(t, target)) })
	}
}

// conformHeld runs test on every target with a gate to hold streams, and then
// with a kernel, behind which work waits on the device and not on the host.
func conformHeld(t *testing.T, test func(r rig)) {
	t.Helper()
	for _, target := range targets() {
		t.Run(target.Name+"/gate", func(t *testing.T) {
			r := newRig(t, target)
			r.hold = r.gate
			test(r)
		})
		t.Run(target.Name+"/kernel", func(t *testing.T) {
			r := newRig(t, target)
			r.hold = r.kernelHold()
			test(r)
		})
	}
}

func (r rig) gate(s stream.Stream) (release func()) {
	gate, open := event.New()
	s.Wait(gate)
	release = func() { open(nil) }
	r.Cleanup(release)
	return release
}

// kernelHold returns a hold that can be used once.
func (r rig) kernelHold() func(stream.Stream) func() {
	flag, err := acc.AllocPinned[uint32](r.acc, 1)
	require.NoError(r, err)
	host := flag.Host()

	// Loading a kernel can wait for those that are running.
	s := r.stream()
	x := r.cells(1)
	r.mix(s, x, 0)
	r.absorb(s, x, x)
	r.poke(s, acc.Cast[uint8](x), 0)
	require.NoError(r, s.Close())

	return func(s stream.Stream) func() {
		probe.LaunchHold(s, one, flag)
		released := false
		release := func() {
			if !released { // afterwards the memory may be gone
				released = true
				atomic.StoreUint32(&host[0], 1)
			}
		}
		r.Cleanup(release)
		return release
	}
}

// one is the smallest grid.
var one = acc.Blocks(1).Threads(32)

func (r rig) stream(options ...stream.Option) stream.Stream {
	return acctest.Stream(r, r.acc, options...)
}

func (r rig) cells(n int) acc.Buffer[uint64] { return acctest.Alloc[uint64](r, r.acc, n) }

func (r rig) mix(s stream.Stream, x acc.Buffer[uint64], value uint64) {
	probe.LaunchMix(s, acc.Over(x.Len()).Threads(32), x, value)
}

func (r rig) absorb(s stream.Stream, x, y acc.Buffer[uint64]) {
	probe.LaunchAbsorb(s, acc.Over(x.Len()).Threads(32), x, y)
}

func (r rig) poke(s stream.Stream, x acc.Buffer[uint8], i int) { probe.LaunchPoke(s, one, x, i, 7) }

// fault enqueues a kernel that indexes an empty buffer with i.
func (r rig) fault(s stream.Stream, i int) { r.poke(s, acc.Buffer[uint8]{}, i) }

// requireAll waits for s, and checks that every element of x is want.
func (r rig) requireAll(s stream.Stream, x acc.Buffer[uint64], want uint64) {
	r.Helper()
	for i, got := range acctest.Download(r, s, x) {
		if got != want {
			require.Equal(r, want, got, "element %d", i)
		}
	}
}

// requireWorking checks that a new stream runs a kernel.
func (r rig) requireWorking() {
	r.Helper()
	s, x := r.stream(), r.cells(8)
	r.mix(s, x, 5)
	r.requireAll(s, x, hash(5))
}

// requirePending checks that e is still pending after other work has been all
// the way through the accelerator.
func (r rig) requirePending(e event.Event) {
	r.Helper()
	r.requireWorking()
	select {
	case <-e.Done():
		r.Fatalf("the event completed, with error %v, while its stream was held", e.Err())
	default:
	}
}

// hash returns what Mix makes of a zero, given these values in turn.
func hash(values ...uint64) (state uint64) {
	for _, v := range values {
		state = probe.Next(state, v)
	}
	return state
}

// then enqueues a host function that cannot fail.
func then(s stream.Stream, f func()) {
	s.HostFunc(func(context.Context) error { f(); return nil })
}

// cancelled returns a context that has ended.
func (r rig) cancelled() context.Context {
	ctx, cancel := context.WithCancel(r.ctx)
	cancel()
	return ctx
}

func ramp(n int) []uint64 {
	xs := make([]uint64, n)
	for i := range xs {
		xs[i] = uint64(i)*0x9e3779b97f4a7c15 + 1
	}
	return xs
}
