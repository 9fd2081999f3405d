package launch

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/event"
	"github.com/suri/suri/examples/taskgraph/cputime"
	"github.com/suri/suri/stream"
)

func init() {
	harness.Register(harness.Workload{Name: "launch/wait/gate", Setup: waitForGate})
	harness.Register(harness.Workload{Name: "launch/wait/kernel", Backend: "cuda", Setup: waitForKernel})
	harness.Register(harness.Workload{Name: "launch/priority", Setup: priority})
	harness.Register(harness.Workload{Name: "launch/beside-hostfuncs", Backend: "cpu", Setup: besideHostFuncs})
}

// waiting reports the share of a core that the process uses while it waits for
// what enqueue puts on the stream.
func waiting(env *harness.Env, enqueue func(), check func() error) harness.Case {
	var shares samples
	run := func() (time.Duration, error) {
		start, used := time.Now(), cputime.Used()
		enqueue()
		err := env.Stream.Sync(env.Ctx)
		took := time.Since(start)
		shares.add(percent(cputime.Used()-used, took))
		return took, err
	}
	return harness.Case{
		Ours:    harness.Contender{Run: run, Check: check},
		Figures: func() map[string]float64 { return map[string]float64{"percent_of_core": shares.median()} },
	}
}

func waitForGate(env *harness.Env) (harness.Case, error) {
	c := newCounter(env)
	return waiting(env, func() {
		gate, open := event.New()
		time.AfterFunc(time.Duration(env.Size(200, 1))*time.Millisecond, func() { open(nil) })
		env.Stream.Wait(gate)
		c.launch(env.Stream)
	}, c.check), nil
}

func waitForKernel(env *harness.Env) (harness.Case, error) {
	l := newLoad(env, 200*time.Millisecond)
	return waiting(env, func() { l.launch(env.Stream) }, l.check), nil
}

// priority times a short High kernel that arrives during a long Low launch. The
// time runs from when it is due, so it includes waking the goroutine that enqueues it.
func priority(env *harness.Env) (harness.Case, error) {
	c, l := newCounter(env), newLoad(env, 480*time.Millisecond)
	low, high := newStream(env, stream.Low), newStream(env, stream.High)
	var shares, lengths samples
	run := func() (time.Duration, error) {
		start := time.Now()
		l.launch(low)
		due := start.Add(time.Duration(env.Size(50, 0)) * time.Millisecond)
		time.Sleep(time.Until(due))
		c.launch(high)
		err := high.Sync(env.Ctx)
		took := time.Since(due)
		err = cmp.Or(err, low.Sync(env.Ctx))
		shares.add(percent(took, time.Since(start)))
		lengths.add(time.Since(start).Seconds() * 1e3)
		return took, err
	}
	return harness.Case{
		Ours: harness.Contender{Run: run, Check: func() error { return cmp.Or(c.check(), l.check()) }},
		Figures: func() map[string]float64 {
			return map[string]float64{"percent_of_low": shares.median(), "low_ms": lengths.median()}
		},
	}, nil
}

// besideHostFuncs times a launch while another stream runs 10,000 host
// functions a second, and without them.
func besideHostFuncs(env *harness.Env) (harness.Case, error) {
	const period = time.Second / 10_000
	l, other := newLoad(env, 200*time.Millisecond), newStream(env, stream.Normal)
	alone := env.Timed(func() { l.launch(env.Stream) })

	var rates samples
	beside := func() (time.Duration, error) {
		var (
			called   atomic.Int64
			stop     atomic.Bool
			producer sync.WaitGroup
		)
		call := func(context.Context) error { called.Add(1); return nil }
		producer.Go(func() {
			for due := time.Now(); !stop.Load(); due = due.Add(period) {
				time.Sleep(time.Until(due))
				other.HostFunc(call)
			}
		})
		took, err := alone()
		rates.add(float64(called.Load()) / took.Seconds())
		stop.Store(true)
		producer.Wait()
		return took, cmp.Or(err, other.Sync(env.Ctx))
	}
	return harness.Case{
		Ours:     harness.Contender{Run: beside, Check: l.check},
		Baseline: harness.Contender{Name: "no host functions", Run: alone, Check: l.check},
		Figures:  func() map[string]float64 { return map[string]float64{"hostfuncs_per_s": rates.median()} },
	}, nil
}
