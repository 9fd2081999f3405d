package tables

import (
	"errors"
	"slices"

	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
)

func init() { harness.Register(harness.Workload{Name: "embedding/agree", Setup: agree}) }

// A trial is a few steps on a small table, with every row in the batch so that PyTorch's dense
// optimizers do what sparse ones do.
type trial struct {
	start, weights, grad []float32
	ids                  []int64
	offsets              []int32
}

const trialRows, trialWidth, trialBags, trialIDs, trialSteps, trialDecay = 50, 12, 40, 200, 3, 0.1

// agree checks outputs, gradients of weights and trained rows against PyTorch, for each pooling
// with SGD and with Adam. Its times mean nothing.
func agree(env *harness.Env) (harness.Case, error) {
	tr := trial{
		start: harness.Uniform[float32](env, trialRows*trialWidth), weights: harness.Uniform[float32](env, trialIDs),
		grad: harness.Uniform[float32](env, trialIDs*trialWidth), offsets: []int32{0, trialIDs},
	}
	for i := range trialIDs {
		tr.ids = append(tr.ids, int64(i%trialRows))
	}
	env.Rand.Shuffle(trialIDs, func(i, j int) { tr.ids[i], tr.ids[j] = tr.ids[j], tr.ids[i] })
	for range trialBags - 1 {
		tr.offsets = append(tr.offsets, env.Rand.Int32N(trialIDs))
	}
	slices.Sort(tr.offsets)

	var ours []float32
	run := func() error {
		ours = nil
		for _, pooling := range []embedding.Pooling{embedding.Sum, embedding.Mean, embedding.None} {
			for _, o := range []embedding.Optimizer{{Method: embedding.SGD}, {Method: embedding.Adam, WeightDecay: trialDecay}} {
				ours = append(ours, tr.run(env, pooling, o)...)
			}
		}
		return nil
	}
	err := run()
	first, theirs := ours, make([]float32, len(ours))
	return harness.Case{
		Ours: harness.Contender{Run: harness.WallTime(run), Check: func() error { return harness.Equal(ours, first) }},
		Baseline: env.Peer(harness.Peer{
			Name: "PyTorch", Source: "embedding_agree.py",
			Params:  map[string]any{"width": trialWidth, "steps": trialSteps, "learning_rate": learningRate, "weight_decay": trialDecay},
			Inputs:  map[string]any{"start": tr.start, "weights": tr.weights, "grad": tr.grad, "ids": tr.ids, "offsets": tr.offsets},
			Outputs: map[string]any{"results": theirs},
			Check:   func() error { return harness.Near(theirs, ours, 1e-5) },
		}),
	}, err
}

// run returns the last output, the last gradient of the weights (zeros unless they are summed), and the rows.
func (tr trial) run(env *harness.Env, pooling embedding.Pooling, o embedding.Optimizer) []float32 {
	o.LearningRate = learningRate
	t := harness.Must(embedding.Open(env.Ctx, env.Acc, embedding.Config{Tables: []embedding.Table{{Rows: trialRows, Width: trialWidth}}, Pooling: pooling, Optimizer: o}))
	defer t.Close()
	s, n := env.Stream, trialBags*trialWidth
	b := embedding.Batch{IDs: harness.Upload(env, tr.ids), Offsets: harness.Upload(env, tr.offsets)}
	switch pooling {
	case embedding.Sum:
		b.Weights = harness.Upload(env, tr.weights)
	case embedding.None:
		n = trialIDs * trialWidth
	}
	both, grad := harness.Alloc[float32](env, n+trialIDs), harness.Upload(env, tr.grad[:n])
	s.Fail(t.WriteRows(env.Ctx, 0, 0, tr.start, nil))
	for range trialSteps {
		s.Fail(errors.Join(t.Prefetch(s, b), t.Forward(s, both.Slice(0, n))))
		if pooling == embedding.Sum {
			s.Fail(t.WeightGradients(s, both.Slice(n, both.Len()), grad))
		}
		s.Fail(t.Backward(s, grad))
	}
	results, rows := harness.Must(harness.Download(env, both)), make([]float32, len(tr.start))
	harness.Require(t.ReadRows(env.Ctx, 0, 0, rows, nil))
	return append(results, rows...)
}
