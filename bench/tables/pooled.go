package tables

import (
	"errors"
	"runtime"
	"slices"

	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
)

func init() {
	for name, steps := range map[string]int{"embedding/pooled/forward": 0, "embedding/pooled/step": 1} {
		harness.Register(harness.Workload{Name: name, Setup: pooledAgainst("PyTorch", steps)})
		harness.Register(harness.Workload{Name: name + "/fbgemm", Backend: "cpu", Setup: pooledAgainst("FBGEMM", steps)})
	}
	// The same step through examples/embed, whose build must be in PYTHONPATH.
	harness.Register(harness.Workload{Name: "embedding/embedded/step", Setup: pooledAgainst("Suri in PyTorch", 1)})
	harness.Register(harness.Workload{Name: "embedding/embedded/loop", Backend: "cuda", Setup: pooledAgainst("Suri in PyTorch", 10)})
}

const (
	bagLength   = 20
	sampledBags = 8
)

// pooled is one table and a batch of bags of uniform ids.
type pooled struct {
	rows, bags int
	ids        []int64
	grad       []float32
}

// A sample is what a contender shows of its first few bags. Each starts from weights of its own.
type sample struct {
	before, after []float32 // the rows of their ids
	out           []float32 // from the rows as they are after
	steps         []int64   // one element
}

func newSample() *sample {
	const n = sampledBags * bagLength * width
	return &sample{make([]float32, n), make([]float32, n), make([]float32, sampledBags*width), make([]int64, 1)}
}

func (p pooled) check(s *sample) error {
	sampled := p.ids[:sampledBags*bagLength]
	rows, sums, places := slices.Clone(s.before), make([]float32, len(s.out)), map[int64][]int{}
	for i, id := range sampled {
		places[id] = append(places[id], i)
		for k := range width {
			sums[i/bagLength*width+k] += s.after[i*width+k]
		}
	}
	for j, id := range p.ids {
		for _, i := range places[id] {
			for k := range width {
				rows[i*width+k] -= float32(s.steps[0]) * learningRate * p.grad[j/bagLength*width+k]
			}
		}
	}
	return errors.Join(near("output", s.out, sums, 1e-5), near("rows", s.after, rows, 1e-4))
}

// pooledAgainst times so many steps with no wait between them, or with none a forward pass.
func pooledAgainst(library string, steps int) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (harness.Case, error) {
		p := pooled{rows: env.Size(10_000_000, 1000), bags: env.Size(65_536, 32)}
		p.ids, p.grad = make([]int64, p.bags*bagLength), harness.Uniform[float32](env, p.bags*width)
		for i := range p.ids {
			p.ids[i] = env.Rand.Int64N(int64(p.rows))
		}
		ours := p.ours(env, steps)
		theirs := newSample()
		peer := env.Peer(harness.Peer{
			Name: library, Source: "embedding_pooled.py",
			Params: map[string]any{
				"library": library, "device": env.Acc.Info().Backend, "steps": steps, "rows": p.rows,
				"width": width, "bags": p.bags, "sampled_bags": sampledBags, "learning_rate": learningRate,
				"threads": runtime.GOMAXPROCS(0), // as the CPU back end has
			},
			Inputs:  map[string]any{"ids": p.ids, "grad": p.grad},
			Outputs: map[string]any{"before": theirs.before, "after": theirs.after, "out": theirs.out, "steps": theirs.steps},
			Check:   func() error { return p.check(theirs) },
		})
		c := harness.Case{Ours: ours, Baseline: peer}
		if steps == 0 {
			c.Bytes = int64(len(p.ids)+p.bags) * width * 4
		}
		return c, nil
	}
}

func (p pooled) ours(env *harness.Env, steps int) harness.Contender {
	t := harness.Must(open(env, embedding.Config{
		Tables: []embedding.Table{{Rows: int64(p.rows), Width: width}}, Optimizer: embedding.Optimizer{LearningRate: learningRate},
	}))
	offsets := make([]int32, p.bags+1)
	for i := range offsets {
		offsets[i] = int32(i * bagLength)
	}
	b := embedding.Batch{IDs: harness.Upload(env, p.ids), Offsets: harness.Upload(env, offsets)}
	out, grad := harness.Alloc[float32](env, p.bags*width), harness.Upload(env, p.grad)
	forward := func() { env.Stream.Fail(t.Lookup(env.Stream, out, b)) }
	run := forward
	if steps > 0 {
		run = func() {
			for range steps {
				step(env, t, b, out, grad)
			}
		}
	}

	s, sampled := newSample(), p.ids[:sampledBags*bagLength]
	s.before = harness.Must(readRows(env, t, 0, sampled))
	return harness.Contender{Run: env.Timed(run), Check: func() error {
		forward()
		s.out = harness.Must(harness.Download(env, out.Slice(0, len(s.out))))
		s.after = harness.Must(readRows(env, t, 0, sampled))
		s.steps[0] = t.Step()
		return p.check(s)
	}}
}
