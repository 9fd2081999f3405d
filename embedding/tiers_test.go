package embedding_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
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

// play enqueues all the steps, waiting for nothing but their flushes, and returns every output and
// gradient of weights.
func (r run) play(t *testing.T, a acc.Accelerator, tables *embedding.Tables) (results [][]float32) {
	t.Helper()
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
			require.NoError(t, tables.Prefetch(side, b))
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
			require.NoError(t, tables.Flush(t.Context()))
		}
		if step.end == trained {
			require.NoError(t, tables.Backward(s, grad))
		} else {
			require.NoError(t, tables.Release(s))
		}
		prefetch(i+1, afterEnd)
	}
	for _, out := range outputs {
		results = append(results, acctest.Download(t, s, out))
	}
	return results
}

// A slowStore delays its calls at random, and counts the reads that ask for a row of the last write.
// Those would be stale if they could overtake it.
type slowStore struct {
	hookedStore
	mu          sync.Mutex
	rand        *rand.Rand
	lastWritten map[int64]bool
	chasing     int
}

func newSlowStore(seed uint64) *slowStore {
	s := &slowStore{rand: rand.New(rand.NewPCG(seed, 1)), lastWritten: map[int64]bool{}}
	s.Store = store.NewMemory()
	s.get = s.delayed(func(keys []int64) {
		for _, key := range keys {
			if s.lastWritten[key] {
				s.chasing++
			}
		}
	})
	s.set = s.delayed(func(keys []int64) {
		clear(s.lastWritten)
		for _, key := range keys {
			s.lastWritten[key] = true
		}
	})
	return s
}

func (s *slowStore) delayed(note func(keys []int64)) func([]int64) error {
	return func(keys []int64) error {
		s.mu.Lock()
		note(keys)
		delay := time.Duration(s.rand.IntN(4)/3) * time.Millisecond
		s.mu.Unlock()
		time.Sleep(delay) // an injected fault: nothing depends on its length
		return nil
	}
}

// hazards count how often the runs met each thing that could go wrong.
type hazards map[string]int64

func (h hazards) add(r run, s embedding.Stats, slow *slowStore) {
	h["a line was wanted while the batch before held it"] += s.L1.Spared
	h["a batch missed a row that was in the pad of the batch before"] += s.Forwarded
	h["a read asked for a row of the write before it"] += int64(slow.chasing)
	h["a modified row left L1"] += s.L1.WriteBacks
	h["a modified row left L2"] += s.L2.WriteBacks
	h["a row was found in L2"] += s.L2.Hits
	h["a row found no line in L2"] += s.L2.Conflicts
	for i := 1; i < len(r.steps); i++ {
		before, ahead := r.steps[i-1], r.steps[i].prefetch != afterEnd
		if ahead && before.end == trained && s.L1.Evictions > 0 {
			h["lines were replaced beside an update"]++
		}
		if ahead && i > 1 && len(r.steps[i].ids) > len(r.steps[i-2].ids) {
			h["a batch reused or outgrew the buffers of one that was not yet done"]++
		}
		if before.end != trained && s.PadIDs > 0 {
			h["a batch with a pad ended with no update"]++
		}
	}
}

// The governing test: tiers change speed and nothing else.
func TestTiersChangeNothing(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		met := hazards{}
		for seed := range uint64(scaled(a, 36, 3)) {
			r := rand.New(rand.NewPCG(seed, 0))
			run := randomRun(r, seed, scaled(a, 14, 7))
			run.cfg.Shards = 1 + int(seed/2%3)
			plain := open(t, a, run.cfg)
			want, wantRows := run.play(t, a, plain), readAll(t, plain, run.cfg)

			cfg, slow := run.cfg, newSlowStore(seed)
			cfg.Store = slow
			cfg.L1Rows = []int{12, 1, 30, 70, 1000}[seed%5]
			cfg.L2Rows = []int{20, 0, 1, 45, 100, 0, 1000}[seed%7]
			tiered := open(t, a, cfg)
			t.Logf("seed %d", seed)
			requireSameBits(t, want, run.play(t, a, tiered), "output")
			met.add(run, stats(t, tiered), slow)
			requireSameRows(t, wantRows, readAll(t, tiered, cfg))
			require.NoError(t, plain.Close())
			require.NoError(t, tiered.Close())
		}
		require.Len(t, met, 10)
		for hazard, n := range met {
			assert.Positive(t, n, hazard)
		}
	})
}

func TestShardsMayLiveOnOtherAccelerators(t *testing.T) {
	for _, target := range acctest.Targets() {
		t.Run(target.Name, func(t *testing.T) {
			a, other := acctest.Open(t, target), acctest.Open(t, target)
			for seed := range uint64(scaled(a, 6, 1)) {
				run := randomRun(rand.New(rand.NewPCG(seed, 2)), seed, scaled(a, 8, 3))
				run.cfg.Shards = []int{2, 3, 1}[seed/2]
				local := open(t, a, run.cfg)
				want := run.play(t, a, local)

				cfg := run.cfg
				cfg.Accelerators = [][]acc.Accelerator{{other, a}, {a, other}}[seed%2]
				cfg.L1Rows = []int{16, 0}[seed/3]
				spread := open(t, a, cfg)
				requireSameBits(t, want, run.play(t, a, spread), "output")
				requireSameRows(t, readAll(t, local, cfg), readAll(t, spread, cfg))
			}
		})
	}
}

// Without pooling, SGD gives the same bits on every executor and back end.
func TestShardsMayLiveOnAnotherBackEnd(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		cpu := anyTarget(t)
		run := randomRun(rand.New(rand.NewPCG(8, 2)), 8, scaled(a, 8, 2))
		require.Equal(t, embedding.None, run.cfg.Pooling)
		require.Equal(t, embedding.SGD, run.cfg.Optimizer.Method)
		plain := open(t, cpu, run.cfg)
		want := run.play(t, cpu, plain)
		for i, home := range []acc.Accelerator{a, cpu} {
			cfg := run.cfg
			cfg.Accelerators, cfg.L1Rows = []acc.Accelerator{a, cpu}, 16*i
			spread := open(t, home, cfg)
			requireSameBits(t, want, run.play(t, home, spread), "output")
			requireSameRows(t, readAll(t, plain, cfg), readAll(t, spread, cfg))
		}
	})
}

func TestShardsChangeNothingWithoutPooling(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		run := randomRun(rand.New(rand.NewPCG(5, 3)), 5, scaled(a, 10, 2))
		run.cfg.Precision, run.cfg.Optimizer.RoundToNearest = embedding.Float16, false
		require.Equal(t, embedding.None, run.cfg.Pooling)
		one := open(t, a, run.cfg)
		run.cfg.Shards = 3
		three := open(t, a, run.cfg)
		requireSameBits(t, run.play(t, a, one), run.play(t, a, three), "output")
		requireSameRows(t, readAll(t, one, run.cfg), readAll(t, three, run.cfg))
	})
}

func TestBatchesWithNoRows(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for variant := range scaled(a, 12, 1) {
			cfg := embedding.Config{
				Tables: []embedding.Table{{Rows: 2, Width: 3}}, Pooling: embedding.Pooling(variant % 3), Bounds: embedding.Fatal,
				Shards: 1 + variant/3%2*2, L1Rows: 1 - variant/6, L2Rows: 1 - variant/6,
			}
			tables, s := open(t, a, cfg), acctest.Stream(t, a)
			before, emptyBags := readAll(t, tables, cfg), batch{offsets: []int32{0, 0, 0}}
			if cfg.Pooling != embedding.None {
				emptyBags.grad = plainBatch(3, 0, 0).grad
			}
			for _, b := range []batch{{}, {offsets: []int32{0}}, emptyBags, plainBatch(3, -1, -1)} {
				assert.Equal(t, make([]float32, len(b.grad)), train(t, s, tables, b))
			}
			requireSameRows(t, before, readAll(t, tables, cfg))
		}
	})
}

func TestBatchLargerThanBothCaches(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		const first = 1<<40 - 1<<20
		n := int64(scaled(a, 50_000, 200))
		cfg := embedding.Config{
			Tables: []embedding.Table{{Rows: 1 << 40, Width: 2, Init: embedding.Init{Zeros: 2}}}, L1Rows: 32, L2Rows: 64,
			Optimizer: embedding.Optimizer{LearningRate: 1},
		}
		tables, s, b := open(t, a, cfg), acctest.Stream(t, a), plainBatch(2, count(first, n)...)
		train(t, s, tables, b)
		got := stats(t, tables)
		assert.Equal(t, n, got.Store.Unseen, "the batch missed everywhere")
		assert.Equal(t, n-32, got.L1.Conflicts)
		assert.Equal(t, n-32, got.PadIDs)
		for i, x := range train(t, s, tables, b) {
			require.Equal(t, float32(-1), x, "element %d", i)
		}
	})
}

// A step must go through while the store is busy with the next batch, and the next batch must
// reach the store while the step is held up. No call may wait for either.
func TestPrefetchOverlapsTheStep(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		reading, proceed := event.New()
		hold, release := event.New()
		defer release(nil)
		hooked := &hookedStore{Store: store.NewMemory(), get: func(keys []int64) error {
			if keys[0] < 100 {
				return nil
			}
			proceed(nil)
			return hold.Wait(context.Background())
		}}
		tables := open(t, a, embedding.Config{Tables: []embedding.Table{{Rows: 200, Width: 4}}, L1Rows: 8, L2Rows: 8, Store: hooked})
		s := acctest.Stream(t, a)
		now, next := plainBatch(4, count(0, 20)...), plainBatch(4, count(100, 20)...)
		out, grad := acctest.Alloc[float32](t, a, len(now.grad)), acctest.Upload(t, s, now.grad)
		require.NoError(t, tables.Prefetch(s, now.upload(t, s)))
		require.NoError(t, tables.Prefetch(s, next.upload(t, s)))

		gate, start := event.New()
		defer start(nil)
		s.Wait(gate)
		require.NoError(t, tables.Forward(s, out))
		require.NoError(t, tables.Backward(s, grad))
		stepped := s.Record()
		require.NoError(t, tables.Forward(s, out))
		require.NoError(t, tables.Release(s))

		require.NoError(t, reading.Wait(t.Context()), "the read starts before the step does")
		start(nil)
		require.NoError(t, stepped.Wait(t.Context()), "the step ends before the read does")
		release(nil)
		require.NoError(t, s.Sync(t.Context()))
	})
}

func TestEvaluationWritesNothing(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		tables, s := open(t, a, embedding.Config{Tables: []embedding.Table{{Rows: 200, Width: 4}}, L1Rows: 16, L2Rows: 32}), acctest.Stream(t, a)
		train(t, s, tables, plainBatch(4, 1, 2, 3))
		for first := range int64(4) {
			lookup(t, s, tables, plainBatch(4, count(50*first, 50)...))
		}
		require.NoError(t, tables.Flush(t.Context()))
		got := stats(t, tables)
		assert.Greater(t, got.L1.Evictions, got.L1.WriteBacks)
		assert.Greater(t, got.L2.Evictions, got.L2.WriteBacks)
		assert.EqualValues(t, 3, got.Store.Writes, "only the trained rows")
		assert.EqualValues(t, 1, tables.Step())
	})
}
