package ssd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
)

const (
	columns = 128
	// phaseTime cuts a phase short on a slow store.
	phaseTime = 1500 * time.Millisecond
)

func init() {
	harness.Register(harness.Workload{Name: "embedding/ssd/step/free", Setup: steps(nil)})
	harness.Register(harness.Workload{Name: "embedding/ssd/step/disk", Setup: steps(openDisk)})
	harness.Register(harness.Workload{Name: "embedding/ssd/step/pebble", Setup: steps(openPebble)})
}

// A trainer runs pooled training steps through L1, L2 and a filled store. Its caches are full of
// changed rows, so each miss costs a write as well as a read, as in a long run.
type trainer struct {
	model
	env       *harness.Env
	tables    *embedding.Tables
	templates []template
	offsets   []acc.Buffer[int32] // by template
	out, grad acc.Buffer[float32]
	cursor    int64 // among the cold ranks
	figures   map[string]float64
}

// steps reports the milliseconds of a step at several rates of misses to a store, or to the free
// one if open is nil. Its Run is a step with no misses.
func steps(open opener) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (c harness.Case, err error) {
		var f *folder
		var backing store.Store = free{store.NewMemory()}
		if open != nil {
			f = newFolder(env, open)
			backing = f.Store
		}
		t := newTrainer(env, backing, f != nil)
		t.phases("", 1, 5, 20)
		if f != nil {
			t.commitInBackground("commit")
			harness.Require(evict(f.dir))
			t.phases("cold_", 1, 5)
		}
		c.Figures = func() map[string]float64 { return t.figures }
		c.Ours.Run = func() (time.Duration, error) { return t.meanStep(0, env.Size(8, 1)), nil }
		c.Ours.Check = t.check
		return c, nil
	}
}

func newTrainer(env *harness.Env, backing store.Store, fill bool) *trainer {
	m := model{rows: 20_000_000 / features, hot: 60_000, l1: 1_000_000, l2: 3_000_000, samples: 4096}
	switch {
	case env.Quick:
		m = model{rows: 200, hot: 10, l1: 400, l2: 800, samples: 2}
	case !env.CUDA():
		m = model{rows: m.rows / 10, hot: m.hot / 10, l1: m.l1 / 10, l2: m.l2 / 10, samples: m.samples / 16}
	}
	cfg := embedding.Config{
		Tables: slices.Repeat([]embedding.Table{{Rows: m.rows, Width: columns}}, features),
		L1Rows: m.l1, L2Rows: m.l2, Store: backing, Optimizer: embedding.Optimizer{Method: embedding.RowwiseAdagrad},
	}
	t := &trainer{model: m, env: env, templates: m.templates(env.Size(16, 2)), figures: map[string]float64{}}
	t.tables = harness.Closing(env, harness.Must(embedding.Open(env.Ctx, env.Acc, cfg)))
	if fill {
		t.fill()
	}
	for _, template := range t.templates {
		t.offsets = append(t.offsets, harness.Upload(env, template.offsets))
	}
	t.out, t.grad = harness.Alloc[float32](env, m.samples*features*columns), harness.Alloc[float32](env, m.samples*features*columns)
	acc.Fill(env.Stream, t.grad, 1e-3)
	if fill { // This commit has few rows, but a GPU compiles its kernels unless they are cached.
		t.warm(1, len(t.templates))
		t.commitInBackground("first_commit")
	}
	t.warm(50, max((m.l1+m.l2)/t.templates[0].distinct, len(t.templates)))
	t.warm(0, 2*len(t.templates))
	return t
}

func (t *trainer) warm(percent, steps int) {
	batches := t.upload(percent, steps)
	defer release(batches)
	harness.Must(t.run(batches, steps, func() bool { return false }))
}

func (t *trainer) fill() {
	start, weights := time.Now(), harness.Uniform[float32](t.env, int(t.rows)*columns)
	for feature := range features {
		harness.Require(t.tables.WriteRows(t.env.Ctx, feature, 0, weights, nil))
	}
	harness.Require(t.tables.Commit(t.env.Ctx, nil))
	t.figures["filling_s"] = time.Since(start).Seconds()
}

func (t *trainer) phases(prefix string, percents ...int) {
	for _, percent := range percents {
		mean := t.meanStep(percent, t.env.Size(100, 2))
		t.figures[fmt.Sprintf("%s%d%%_ms", prefix, percent)] = mean.Seconds() * 1e3
	}
}

// meanStep counts the writes that follow the last step too.
func (t *trainer) meanStep(percent, steps int) time.Duration {
	batches := t.upload(percent, steps)
	defer release(batches)
	start := time.Now()
	times := harness.Must(t.run(batches, steps, func() bool { return time.Since(start) > phaseTime }))
	harness.Must(t.tables.Stats(t.env.Ctx))
	return time.Since(start) / time.Duration(len(times))
}

// commitInBackground trains on, with 1% of misses, until every changed row in the caches is durable.
func (t *trainer) commitInBackground(name string) {
	batches := t.upload(1, t.env.Size(200, 2))
	defer release(batches)
	before := harness.Must(t.tables.Stats(t.env.Ctx))
	start := time.Now()
	durable := t.tables.StartCommit(nil)
	enqueuing := time.Since(start)
	times := harness.Must(t.run(batches, math.MaxInt, func() bool {
		select {
		case <-durable.Done():
			return true
		default:
			return false
		}
	}))
	harness.Require(durable.Wait(t.env.Ctx))
	t.figures[name+"_s"], t.figures[name+"_steps"] = time.Since(start).Seconds(), float64(len(times))
	t.figures[name+"_longest_step_ms"] = max(enqueuing+times[0], slices.Max(times)).Seconds() * 1e3
	after := harness.Must(t.tables.Stats(t.env.Ctx))
	t.figures[name+"_rows"] = float64(after.Store.Writes - before.Store.Writes - (after.Store.Reads - before.Store.Reads))
}

// upload prepares batches off the clock.
func (t *trainer) upload(percent, n int) []embedding.Batch {
	batches := make([]embedding.Batch, n)
	for i := range batches {
		k := i % len(t.templates)
		ids := t.withMisses(&t.templates[k], float64(percent)/100, &t.cursor)
		onDevice := harness.Must(acc.Alloc[int64](t.env.Acc, len(ids)))
		acc.Upload(t.env.Stream, onDevice, ids)
		batches[i] = embedding.Batch{IDs: onDevice, Offsets: t.offsets[k]}
	}
	harness.Require(t.env.Stream.Sync(t.env.Ctx))
	return batches
}

func release(batches []embedding.Batch) {
	for _, b := range batches {
		b.IDs.Free()
	}
}

// run trains on the batches in a cycle, prefetching one ahead, and returns each step's time.
func (t *trainer) run(batches []embedding.Batch, steps int, stop func() bool) (times []time.Duration, err error) {
	const ahead = 4 // steps that the host may be, so that it stops on time
	s, ends := t.env.Stream, []event.Event{t.env.Stream.RecordTimed()}
	err = t.tables.Prefetch(s, batches[0])
	for i, more := 0, true; more && err == nil; i++ {
		if more = i+1 < steps && !stop(); more {
			err = t.tables.Prefetch(s, batches[(i+1)%len(batches)])
		}
		err = errors.Join(err, t.tables.Forward(s, t.out), t.tables.Backward(s, t.grad))
		if ends = append(ends, s.RecordTimed()); i >= ahead {
			err = cmp.Or(err, ends[i+1-ahead].Wait(t.env.Ctx))
		}
	}
	err = cmp.Or(err, s.Sync(t.env.Ctx))
	for i := 1; i < len(ends) && err == nil; i++ {
		var elapsed time.Duration
		elapsed, err = event.Elapsed(ends[i-1], ends[i])
		times = append(times, elapsed)
	}
	return times, err
}

// check sees that the steps reached the store, which had every row. Its other workloads check rows.
func (t *trainer) check() error {
	stats, err := t.tables.Stats(t.env.Ctx)
	if s := stats.Store; err == nil && (s.Reads == 0 || s.Writes == 0 || s.Unseen != 0) {
		return fmt.Errorf("the store had %d reads and %d writes, and lacked %d rows", s.Reads, s.Writes, s.Unseen)
	}
	return err
}
