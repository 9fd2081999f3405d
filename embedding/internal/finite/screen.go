package finite

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

// ErrNonFinite is wrapped by the errors that report a NaN or an infinity.
var ErrNonFinite = errors.New("not finite")

// A Screen calls off the update of a step whose gradient is not finite. The device decides, so the
// update does not wait for the host. Each step must be ordered after the one before, and its verdict.
type Screen struct {
	Last acc.Buffer[int64] // the last step that was called off, or 0

	// Across ranks, Own is the last step at which this rank's gradient was not finite, and Worst the last
	// at which any rank's was.
	Own, Worst acc.Buffer[int64]
	uncounted  acc.Buffer[pooling.NonFiniteCount]

	a       acc.Accelerator
	halt    bool // every later step is called off too
	meter   *Meter
	copied  acc.Buffer[int64] // Last, pinned
	watch   stream.Stream     // reads it, off the caller's path
	refusal atomic.Pointer[refusal]
}

type refusal struct {
	step int64
	err  error
}

// NewScreen returns a Screen that has been started. Warn is that of its [Meter].
func NewScreen(a acc.Accelerator, halt bool, warn func(firstStep int64)) (*Screen, error) {
	sc := &Screen{a: a, halt: halt}
	var errs [6]error
	sc.Last, errs[0] = acc.Alloc[int64](a, 1)
	sc.copied, errs[1] = acc.AllocPinned[int64](a, 1)
	sc.meter, errs[2] = NewMeter(a, warn)
	sc.Own, errs[3] = acc.Alloc[int64](a, 1)
	sc.Worst, errs[4] = acc.Alloc[int64](a, 1)
	sc.uncounted, errs[5] = acc.Alloc[pooling.NonFiniteCount](a, 1)
	err := errors.Join(errs[:]...)
	if err == nil {
		err = sc.Start()
	}
	if err != nil {
		sc.Stop()
		sc.Free()
		return nil, err
	}
	return sc, nil
}

// Start makes the screen's stream, and forgets a refusal.
func (sc *Screen) Start() (err error) {
	if sc.watch, err = sc.a.NewStream(stream.WithPriority(stream.High), stream.WithName("gradients")); err != nil {
		return err
	}
	sc.refusal.Store(nil)
	acc.Fill(sc.watch, sc.Last, 0)
	return sc.watch.Sync(context.Background())
}

// Stop waits for the screen's stream and releases it.
func (sc *Screen) Stop() {
	if sc.watch != nil {
		_ = sc.watch.Close() // a verdict has already carried its error
		sc.watch = nil
	}
}

// Free releases the screen's memory.
func (sc *Screen) Free() {
	sc.Last.Free()
	sc.Own.Free()
	sc.Worst.Free()
	sc.uncounted.Free()
	sc.copied.Free()
	sc.meter.Free()
}

// Check looks at the gradient of a step, and at the factors of its terms. With clamped, the gradient
// may be infinite. If the screen halts, it returns an event that fails when the step is called off.
func (sc *Screen) Check(s stream.Stream, grad, factors acc.Buffer[float32], clamped bool, step int64) (verdict event.Event) {
	look(s, sc.Last, sc.meter.Total, grad, factors, clamped, step)
	return sc.judge(s, step)
}

// Look is the half of Check that sets Own.
func (sc *Screen) Look(s stream.Stream, grad, factors acc.Buffer[float32], clamped bool, step int64) {
	look(s, sc.Own, sc.uncounted, grad, factors, clamped, step)
}

// Adopt is the half of Check that reads Worst.
func (sc *Screen) Adopt(s stream.Stream, step int64) (verdict event.Event) {
	launchAdopt(s, acc.Over(1), sc.Last, sc.meter.Total, sc.Worst, step)
	return sc.judge(s, step)
}

func look(s stream.Stream, last acc.Buffer[int64], total acc.Buffer[pooling.NonFiniteCount], grad, factors acc.Buffer[float32], clamped bool, step int64) {
	limit := int32(infinity - 1)
	launchScreen(s, acc.Over(factors.Len()), last, total, factors, limit, step)
	if clamped {
		limit = infinity
	}
	launchScreen(s, acc.Over((grad.Len()+perThread-1)/perThread).Cost(perThread), last, total, grad, limit, step)
}

func (sc *Screen) judge(s stream.Stream, step int64) (verdict event.Event) {
	if !sc.halt {
		return nil
	}
	sc.watch.Wait(s.Record())
	acc.Copy(sc.watch, sc.copied, sc.Last)
	sc.watch.HostFunc(func(context.Context) error {
		if sc.copied.Host()[0] == 0 {
			return nil
		}
		r := &refusal{step, fmt.Errorf("embedding: %w: the gradient of step %d, or a weight of its batch, is NaN or infinite", ErrNonFinite, step)}
		sc.refusal.Store(r)
		return r.err
	})
	return sc.watch.Record()
}

// Admit sets trained to count, or to 0 if the step is called off. Last is [Screen.Last] or a copy.
func (sc *Screen) Admit(s stream.Stream, trained, count acc.Buffer[int32], last acc.Buffer[int64], step int64) {
	if sc.halt {
		step = 1
	}
	launchAdmit(s, acc.Over(1), trained, count, last, step)
}

// Read sets dst to the count of the steps that were called off, once after has completed, which
// may be nil. The event completes when it has.
func (sc *Screen) Read(after event.Event, dst *pooling.NonFiniteCount) event.Event {
	if after != nil {
		sc.watch.Wait(after)
	}
	sc.meter.Read(sc.watch, dst)
	return sc.watch.Record()
}

// Refused returns the step of the verdict that err comes from, or 0 if it comes from none.
func (sc *Screen) Refused(err error) int64 {
	if r := sc.refusal.Load(); r != nil && errors.Is(err, r.err) {
		return r.step
	}
	return 0
}

const (
	infinity  = 0x7f800000 // its bits; those of a NaN are more
	perThread = 16
)

// screen calls the step off if the bits of any value's magnitude exceed limit.
//
//suri:kernel
func screen(t *device.Thread, last []int64, total []pooling.NonFiniteCount, values []float32, limit int32, step int64) {
	var most int32
	for i := range t.Grid(len(values)) {
		most = max(most, device.BitCast[int32](values[i])&0x7fffffff)
	}
	if most > limit {
		callOff(last, total, step)
	}
}

//suri:kernel
func adopt(t *device.Thread, last []int64, total []pooling.NonFiniteCount, worst []int64, step int64) {
	if t.FirstInGrid() && worst[0] == step {
		callOff(last, total, step)
	}
}

func callOff(last []int64, total []pooling.NonFiniteCount, step int64) {
	if device.AtomicSwap(&last[0], step) != step {
		device.AtomicAdd(&total[0].Count, 1)
		device.AtomicCompareAndSwap(&total[0].FirstStep, 0, step)
	}
}

// admit passes on the count unless a step from first on has been called off.
//
//suri:kernel
func admit(t *device.Thread, trained, count []int32, last []int64, first int64) {
	for i := range t.Grid(len(trained)) {
		if trained[i] = count[i]; last[0] >= first {
			trained[i] = 0
		}
	}
}
