package embedding_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
)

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
		assert.Equal(t, n-32, got.L1.ConflictIDs)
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
