package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/acc/cpu"
)

// Options say how to run the workloads.
type Options struct {
	Peers    fs.FS         // the sources that [Peer.Source] names; nil leaves peers out
	Prebuilt string        // a folder that [Prebuild] has filled, or empty
	Budget   time.Duration // how long to sample each workload, beyond the least number of rounds
	Quick    bool          // see [Env.Quick]; each contender gets a single turn
	Report   Reporter
}

// Run measures the workloads that suit this build's accelerator. A workload that
// fails does not stop the others; the error names every one that did.
func Run(ctx context.Context, workloads []Workload, opts Options) (results []Result, err error) {
	dir, err := os.MkdirTemp("", "suri-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	peers, err := newToolchain(filepath.Join(dir, "peers"), opts.Peers)
	if err != nil {
		return nil, err
	}
	defer peers.close()
	if err := peers.adopt(opts.Prebuilt); err != nil {
		return nil, err
	}
	a, err := auto.Open()
	if err != nil {
		return nil, err
	}
	defer a.Close()

	backend := a.Info().Backend
	workloads = slices.DeleteFunc(slices.Clone(workloads), func(w Workload) bool { return w.Backend != "" && w.Backend != backend })
	peers.prepare(ctx, workloads, map[string]string{"cpu": ".c", "cuda": ".cu"}[backend])
	if backend == "cuda" {
		warm(ctx, a, workloads)
	}

	var failures []error
	for _, w := range workloads {
		env := &Env{Ctx: ctx, Acc: a, Rand: rand.New(rand.NewPCG(1, 2)), Quick: opts.Quick, OneCore: w.OneCore, peers: peers, dir: dir}
		result, err := runWorkload(env, w, opts.Budget)
		debug.FreeOSMemory() // so that no collection of this input falls in the next workload
		if ctx.Err() != nil {
			return results, context.Cause(ctx)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", w.Name, err))
			continue
		}
		results = append(results, result)
		if err := opts.Report(result); err != nil {
			return results, err
		}
	}
	return results, errors.Join(failures...)
}

// warm calls every Warm, on all cores. What fails here fails again in its workload, which reports it.
func warm(ctx context.Context, a acc.Accelerator, workloads []Workload) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, w := range workloads {
		if w.Warm == nil {
			continue
		}
		group.Go(func() (err error) {
			env := &Env{Ctx: ctx, Acc: a, Quick: true}
			if env.Stream, err = a.NewStream(); err != nil {
				return err
			}
			defer env.Stream.Close()
			defer env.release()
			w.Warm(env)
			return env.Stream.Sync(ctx)
		})
	}
	_ = group.Wait()
}

func runWorkload(env *Env, w Workload, budget time.Duration) (r Result, err error) {
	if w.OneCore {
		if env.Acc, err = cpu.Open(cpu.WithWorkers(1)); err != nil {
			return r, err
		}
		defer env.Acc.Close()
	}
	if env.Stream, err = env.Acc.NewStream(); err != nil {
		return r, err
	}
	defer env.Stream.Close()
	defer env.release()

	info := env.Acc.Info()
	r = Result{Name: w.Name, Backend: info.Backend, Device: info.Device, Set: w.Set}
	c, err := attempt(func() (Case, error) { return w.Setup(env) })
	if errors.Is(err, ErrMissing) {
		r.Missing = err.Error()
		return r, nil
	}
	if err == nil {
		err = env.Stream.Sync(env.Ctx)
	}
	if err != nil {
		return r, err
	}
	rounds := minRounds
	if env.Quick {
		rounds, budget = 1, 0
	}
	m, err := measure(env.Ctx, c, rounds, budget)
	if err != nil {
		return r, err
	}
	r.fill(c, m)
	return r, nil
}
