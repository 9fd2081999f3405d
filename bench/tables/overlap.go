package tables

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func init() { harness.Register(harness.Workload{Name: "embedding/overlap", Setup: overlap}) }

// A pacedStore serves one call at a time, and takes a set time for each row.
type pacedStore struct {
	store.Store
	mu           sync.Mutex
	perRow, busy atomic.Int64 // nanoseconds
}

func (p *pacedStore) pace(rows int, call func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	start := time.Now()
	err := call()
	time.Sleep(time.Duration(int64(rows)*p.perRow.Load()) - time.Since(start))
	p.busy.Add(int64(time.Since(start)))
	return err
}

func (p *pacedStore) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	return p.pace(len(keys), func() error { return p.Store.Get(ctx, keys, rows, found) })
}

func (p *pacedStore) Set(ctx context.Context, keys []int64, rows []byte) error {
	return p.pace(len(keys), func() error { return p.Store.Set(ctx, keys, rows) })
}

// A pipeline trains on a cycle of batches, always with the next one prefetched.
type pipeline struct {
	env       *harness.Env
	tables    *embedding.Tables
	batches   []embedding.Batch
	out, grad acc.Buffer[float32]
	rounds    int // of the stand-in for the rest of the model
}

func newPipeline(env *harness.Env, cfg embedding.Config, batches []embedding.Batch) (*pipeline, error) {
	t, err := open(env, cfg)
	if err != nil {
		return nil, err
	}
	n := batches[0].IDs.Len() * width
	return &pipeline{env, t, batches, harness.Alloc[float32](env, n), harness.Alloc[float32](env, n), 0}, t.Prefetch(env.Stream, batches[0])
}

// run goes once through the batches and returns the time of one step.
func (p *pipeline) run() (time.Duration, error) {
	s, t := p.env.Stream, p.tables
	elapsed, err := p.env.Timed(func() {
		for i := range p.batches {
			s.Fail(errors.Join(t.Prefetch(s, p.batches[(i+1)%len(p.batches)]), t.Forward(s, p.out)))
			for range p.env.Size(layers, 1) {
				launchDense(s, acc.Over(p.out.Len()).Cost(p.rounds), p.grad, p.out, p.rounds)
			}
			s.Fail(t.Backward(s, p.grad))
		}
	})()
	if err == nil {
		_, err = t.Stats(p.env.Ctx) // leaves the store idle for the other contender
	}
	return elapsed / time.Duration(len(p.batches)), err
}

// overlap compares steps through a store that takes as long as the computing does with the same
// steps in device memory. With no overlap the speedup would be 0.5.
func overlap(env *harness.Env) (harness.Case, error) {
	n, batches := env.Size(2048, 32), make([]embedding.Batch, env.Size(16, 4))
	rows := 8 * n
	for b := range batches {
		ids := make([]int64, n)
		for i := range ids {
			ids[i] = env.Rand.Int64N(int64(rows))
		}
		batches[b].IDs = harness.Upload(env, ids)
	}
	cfg := embedding.Config{Tables: []embedding.Table{{Rows: int64(rows), Width: width}}, Pooling: embedding.None}
	plain, errPlain := newPipeline(env, cfg, batches)
	paced := &pacedStore{Store: store.NewMemory()}
	cfg.L1Rows, cfg.L2Rows, cfg.Store = 2*n, 3*n, paced
	tiered, err := newPipeline(env, cfg, batches)
	if err = errors.Join(errPlain, err); err != nil {
		return harness.Case{}, err
	}

	// Give the model enough work for a step of about 20 ms, and then slow the store to match.
	var compute time.Duration
	var before, after embedding.Stats
	for round := range env.Size(5, 1) {
		if plain.rounds = 1; round > 0 {
			plain.rounds += int(int64(tiered.rounds) * int64(20*time.Millisecond) / int64(compute))
		}
		var errs [3]error
		tiered.rounds, before = plain.rounds, after
		compute, errs[0] = plain.run()
		_, errs[1] = tiered.run()
		after, errs[2] = tiered.tables.Stats(env.Ctx)
		if err := errors.Join(errs[:]...); err != nil {
			return harness.Case{}, err
		}
	}
	moved := after.Store.Reads + after.Store.Writes - before.Store.Reads - before.Store.Writes
	paced.perRow.Store(int64(compute) * int64(len(batches)) / moved)
	paced.busy.Store(0)
	first := tiered.tables.Step()

	check := func() error {
		got, want := make([]float32, rows*width), make([]float32, rows*width)
		paced.perRow.Store(0)
		busy := paced.busy.Load()
		err := errors.Join(tiered.tables.ReadRows(env.Ctx, 0, 0, got, nil), plain.tables.ReadRows(env.Ctx, 0, 0, want, nil))
		paced.busy.Store(busy)
		return errors.Join(err, harness.Equal(got, want))
	}
	return harness.Case{
		Ours:     harness.Contender{Run: tiered.run, Check: check},
		Baseline: harness.Contender{Name: "compute alone", Run: plain.run, Check: harness.IsReference},
		Figures: func() map[string]float64 {
			return map[string]float64{"store_ms": float64(paced.busy.Load()) / float64(tiered.tables.Step()-first) / 1e6}
		},
	}, nil
}

// layers is how many kernels stand for the rest of a model. Each is large enough to fill a GPU.
const layers = 50

// dense takes a time in proportion to rounds.
//
//suri:kernel
func dense(t *device.Thread, grad, out []float32, rounds int) {
	for i := range t.Grid(len(out)) {
		x := out[i]
		for range rounds {
			x = 0.5*x + out[i]
		}
		grad[i] = x
	}
}
