package embedding_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/stream"
)

// When a batch is prefetched, relative to the calls of the batch before it.
const (
	beforeForward = iota
	beforeEnd
	afterEnd
)

// How a batch ends.
const (
	trained = iota
	evaluated
	dropped
)

type step struct {
	batch
	prefetch, end int
	flush         bool // between Forward and the end
}

// A run is a model and what is done with it.
type run struct {
	cfg   embedding.Config
	steps []step
	aside bool // prefetch on a stream of its own
}

func randomOptimizer(r *rand.Rand, method embedding.Method) embedding.Optimizer {
	o := embedding.Optimizer{Method: method, LearningRate: 0.05, Epsilon: 1e-3, MaxGradient: float32(r.IntN(2)) / 2, RoundToNearest: r.IntN(4) == 0}
	switch method {
	case embedding.RowwiseAdagrad:
		o.WeightDecay, o.Decay, o.MaxNorm = 0.1, embedding.Decay(r.IntN(3)), float32(r.IntN(2))/8
	case embedding.Adam, embedding.PartialRowwiseAdam:
		o.WeightDecay, o.RowSteps = 0.1, r.IntN(2) == 0
	}
	return o
}

func randomModel(r *rand.Rand, seed uint64) embedding.Config {
	cfg := embedding.Config{
		Pooling: embedding.Pooling(seed % 3), Precision: embedding.Precision(r.IntN(2)), Bounds: embedding.Bounds(r.IntN(4)),
		Optimizer: randomOptimizer(r, embedding.Method(seed%4)), Seed: seed,
	}
	for i := range 1 + r.IntN(3) {
		table := embedding.Table{Rows: 1 + r.Int64N(120), Width: 1 + r.IntN(12), Init: embedding.Init{Low: -0.1, High: 0.2}}
		if i > 0 && cfg.Pooling == embedding.None {
			table.Width = cfg.Tables[0].Width
		}
		cfg.Tables, cfg.Features = append(cfg.Tables, table), append(cfg.Features, i)
	}
	cfg.Features = append(cfg.Features, r.IntN(len(cfg.Tables)))
	return cfg
}

func randomRun(r *rand.Rand, seed uint64, steps int) run {
	out := run{cfg: randomModel(r, seed), aside: r.IntN(3) == 0}
	for range steps {
		out.steps = append(out.steps, step{
			batch:    randomBatch(r, out.cfg, r.IntN(14), 4),
			prefetch: []int{beforeForward, beforeForward, beforeEnd, afterEnd}[r.IntN(4)],
			end:      []int{trained, trained, trained, trained, evaluated, dropped}[r.IntN(6)],
			flush:    r.IntN(12) == 0,
		})
	}
	return out
}

// A monitor stands between a run and its calls.
type monitor interface {
	prefetch(step int, call func())
	end(step int, s stream.Stream, call func())
	pause() // the run is about to wait
}

type direct struct{}

func (direct) prefetch(_ int, call func())             { call() }
func (direct) end(_ int, _ stream.Stream, call func()) { call() }
func (direct) pause()                                  {}

// play enqueues all the steps, waiting for nothing but their flushes, and returns every output and
// gradient of weights.
func (r run) play(t *testing.T, a acc.Accelerator, tables *embedding.Tables) [][]float32 {
	t.Helper()
	return r.playUnder(t, a, tables, direct{})
}

func (r run) playUnder(t *testing.T, a acc.Accelerator, tables *embedding.Tables, m monitor) (results [][]float32) {
	t.Helper()
	defer m.pause() // also after a failure, when cleaning up waits
	s := acctest.Stream(t, a)
	side := s
	if r.aside {
		side = acctest.Stream(t, a)
	}
	var outputs []acc.Buffer[float32]
	output := func(n int) acc.Buffer[float32] {
		outputs = append(outputs, acctest.Alloc[float32](t, a, n))
		return outputs[len(outputs)-1]
	}
	prefetch := func(i, now int) {
		if i < len(r.steps) && (i == 0 || r.steps[i].prefetch == now) {
			b := r.steps[i].upload(t, side)
			m.prefetch(i, func() { require.NoError(t, tables.Prefetch(side, b)) })
			acc.Fill(side, b.IDs, 0) // the tables have their own copy
		}
	}
	prefetch(0, 0)
	for i, step := range r.steps {
		grad := acctest.Upload(t, s, step.grad)
		prefetch(i+1, beforeForward)
		if step.end != dropped {
			require.NoError(t, tables.Forward(s, output(len(step.grad))))
			if r.cfg.Pooling == embedding.Sum && len(step.weights) > 0 {
				require.NoError(t, tables.WeightGradients(s, output(len(step.ids)), grad))
			}
		}
		prefetch(i+1, beforeEnd)
		if step.flush {
			m.pause()
			require.NoError(t, tables.Flush(t.Context()))
		}
		m.end(i, s, func() {
			if step.end == trained {
				require.NoError(t, tables.Backward(s, grad))
			} else {
				require.NoError(t, tables.Release(s))
			}
		})
		prefetch(i+1, afterEnd)
	}
	m.pause()
	for _, out := range outputs {
		results = append(results, acctest.Download(t, s, out))
	}
	return results
}
