package launch

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/panjf2000/ants/v2"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/stream"
)

func init() {
	harness.Register(harness.Workload{Name: "launch/empty", Backend: "cpu", Setup: empty})
	harness.Register(harness.Workload{Name: "launch/enqueue", Backend: "cuda", Setup: enqueue})
	harness.Register(harness.Workload{Name: "launch/graph", Backend: "cuda", Setup: graph})
	harness.Register(harness.Workload{Name: "launch/hostfunc", Backend: "cuda", Setup: hostFunc})
}

// empty times launches that are each waited for, beside tasks on a bare pool.
func empty(env *harness.Env) (harness.Case, error) {
	rounds, c := env.Size(1000, 10), newCounter(env)
	pool := harness.Must(ants.NewPool(env.Acc.Info().Processors))
	env.Cleanup(pool.Release)

	var (
		submitted, ran int
		done           sync.WaitGroup
	)
	task := func() { ran++; done.Done() }
	return harness.Case{
		Ours: harness.Contender{Check: c.check, Run: repeat(rounds, func() error {
			c.launch(env.Stream)
			return env.Stream.Sync(env.Ctx)
		})},
		Baseline: harness.Contender{
			Name: "ants submit and wait",
			Run: repeat(rounds, func() error {
				submitted++
				done.Add(1)
				if err := pool.Submit(task); err != nil {
					return err
				}
				done.Wait()
				return nil
			}),
			Check: func() error { return harness.Equal([]int{ran}, []int{submitted}) },
		},
	}, nil
}

func repeat(rounds int, f func() error) func() (time.Duration, error) {
	return harness.WallTime(func() error { return harness.Repeat(rounds, f) })
}

// inC returns the contender that does the same through CUDA's C interface.
func inC(env *harness.Env, name, mode string, launches int) harness.Contender {
	missed := []int64{-1}
	return env.Peer(harness.Peer{
		Name: name, Source: "cuda/launch.cu", Flags: []string{"-lcuda"},
		Params:  map[string]any{"mode": mode, "launches": launches, "replays": replays},
		Outputs: map[string]any{"missed": missed},
		Check:   func() error { return harness.Equal(missed, []int64{0}) },
	})
}

// enqueue times the host's share of a burst of launches.
func enqueue(env *harness.Env) (harness.Case, error) {
	const launches = 512
	c := newCounter(env)
	var allocations samples
	run := func() (time.Duration, error) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start := time.Now()
		for range launches {
			c.launch(env.Stream)
		}
		took := time.Since(start)
		runtime.ReadMemStats(&after)
		allocations.add(float64(after.Mallocs-before.Mallocs) / launches)
		return took, env.Stream.Sync(env.Ctx)
	}
	return harness.Case{
		Ours:     harness.Contender{Run: run, Check: c.check},
		Baseline: inC(env, "cuLaunchKernel", "enqueue", launches),
		Figures:  func() map[string]float64 { return map[string]float64{"allocs_per_launch": allocations.median()} },
	}, nil
}

const replays = 20

// graph times replays of a graph of short kernels.
func graph(env *harness.Env) (harness.Case, error) {
	const launches = 50
	c := newCounter(env)
	g := harness.Must(acc.NewGraph(env.Acc, func(s stream.Stream) {
		for range launches {
			c.launch(s)
		}
	}))
	env.Cleanup(g.Free)
	c.launched = 0
	run := env.Timed(func() {
		for range replays {
			g.Launch(env.Stream)
		}
		c.launched += replays * launches
	})
	return harness.Case{
		Ours:     harness.Contender{Run: run, Check: c.check},
		Baseline: inC(env, "cuGraphLaunch", "graph", launches),
	}, nil
}

// hostFunc times a chain of kernels, each followed by a host function.
func hostFunc(env *harness.Env) (harness.Case, error) {
	launches, c := env.Size(100, 5), newCounter(env)
	var called int64
	call := func(context.Context) error { called++; return nil }
	run := harness.WallTime(func() error {
		for range launches {
			c.launch(env.Stream)
			env.Stream.HostFunc(call)
		}
		return env.Stream.Sync(env.Ctx)
	})
	check := func() error { return cmp.Or(c.check(), harness.Equal([]int64{called}, []int64{c.launched})) }
	return harness.Case{
		Ours:     harness.Contender{Run: run, Check: check},
		Baseline: inC(env, "cuLaunchHostFunc", "hostfunc", launches),
	}, nil
}
