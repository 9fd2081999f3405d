package embedding_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

// Each life resumes in other memory, commits a step with the next batch in flight, and then trains
// on, evicting rows that the next life must not see.
func TestResumeInOtherMemory(t *testing.T) {
	lives := []struct{ l1, l2, shards int }{{8, 16, 2}, {0, 0, 3}, {5, 0, 1}, {0, 0, 1}, {500, 500, 4}}
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		r, s := rand.New(rand.NewPCG(1, 6)), acctest.Stream(t, a)
		cfg := twoTables()
		cfg.Pooling, cfg.Precision, cfg.Optimizer.Method = embedding.None, embedding.Float16, embedding.Adam
		unbroken, memory := open(t, a, cfg), store.NewMemory()
		var value []byte
		for i, life := range lives[:scaled(a, len(lives), 2)] {
			cfg.L1Rows, cfg.L2Rows, cfg.Shards, cfg.Store = life.l1, life.l2, life.shards, memory
			tables := open(t, a, cfg)
			assert.EqualValues(t, i, tables.Step())
			assert.Equal(t, value, tables.Committed())

			b, lost := randomBatch(r, cfg, 12, 4), randomBatch(r, cfg, 12, 4)
			require.Equal(t, train(t, s, unbroken, b), train(t, s, tables, b))
			rate, out := 0.1/float32(i+1), acctest.Upload(t, s, lost.grad)
			require.NoError(t, unbroken.SetLearningRate(rate))
			require.NoError(t, tables.SetLearningRate(rate))
			require.NoError(t, tables.Prefetch(s, lost.upload(t, s)))
			value = []byte{byte(i)}
			require.NoError(t, tables.Commit(t.Context(), value))

			require.NoError(t, tables.Forward(s, out))
			require.NoError(t, tables.Backward(s, out))
			require.NoError(t, tables.Flush(t.Context()))
			require.NoError(t, tables.Close())
			memory = memory.Reopen()
		}
		last, err := embedding.ReadCommit(memory)
		require.NoError(t, err)
		assert.Equal(t, value, last.Value)
		last.Config.Store = memory
		requireSameRows(t, readAll(t, unbroken, cfg), readAll(t, open(t, a, last.Config), cfg))
	})
}

func TestResumeKeepsTheRatesThatAreNotGiven(t *testing.T) {
	a, cfg, memory := anyTarget(t), twoTables(), store.NewMemory()
	for _, o := range []embedding.Optimizer{{LearningRate: 0.5, Epsilon: 0.25, Beta1: 0.125}, {Beta2: 0.75}} {
		cfg.Optimizer, cfg.Store = o, memory
		require.NoError(t, open(t, a, cfg).Commit(t.Context(), nil))
		memory = memory.Reopen()
	}
	last, err := embedding.ReadCommit(memory)
	require.NoError(t, err)
	assert.Equal(t, embedding.Optimizer{LearningRate: 0.5, Epsilon: 0.25, Beta1: 0.125, Beta2: 0.75}, last.Config.Optimizer)
}

func TestCommitWritesOnlyChangedRows(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, l1Rows := range []int{0, 64} {
			rows := int64(scaled(a, 1<<20+100, 500)) // more than a flush searches at once
			cfg := embedding.Config{Tables: []embedding.Table{{Rows: rows, Width: 1}}, L1Rows: l1Rows, L2Rows: l1Rows, Store: store.NewMemory()}
			tables, s := open(t, a, cfg), acctest.Stream(t, a)
			writes := func() int64 {
				before := stats(t, tables).Store.Writes
				require.NoError(t, tables.Commit(t.Context(), nil))
				return stats(t, tables).Store.Writes - before
			}
			assert.Zero(t, writes())
			assert.NotNil(t, tables.Committed())
			train(t, s, tables, plainBatch(1, count(0, 20)...))
			assert.EqualValues(t, 20, writes())
			train(t, s, tables, plainBatch(1, 7, 7, -1, rows-1))
			assert.EqualValues(t, 2, writes())
			assert.Zero(t, writes())
		}
	})
}

func TestCancelledCommitLosesNothing(t *testing.T) {
	a, cfg, memory := anyTarget(t), twoTables(), store.NewMemory()
	ctx, cancel := context.WithCancel(t.Context())
	cfg.L1Rows, cfg.L2Rows = 100, 2
	cfg.Store = &hookedStore{Store: memory, set: func([]int64) error { cancel(); return nil }}
	tables := open(t, a, cfg)
	train(t, acctest.Stream(t, a), tables, plainBatch(2, count(0, 12)...))
	require.ErrorIs(t, tables.Commit(ctx, nil), context.Canceled)
	require.NoError(t, tables.Commit(t.Context(), nil))
	assert.EqualValues(t, 12, stats(t, tables).Store.Writes)
}

func TestOtherTablesAreRefused(t *testing.T) {
	a, memory := anyTarget(t), store.NewMemory()
	cfg := twoTables()
	cfg.Store = memory
	require.NoError(t, open(t, a, cfg).Commit(t.Context(), nil))
	for message, change := range map[string]func(c *embedding.Config){
		"it has 2 tables, not 1":             func(c *embedding.Config) { c.Tables = c.Tables[:1] },
		"its table 1 has width 2, not 3":     func(c *embedding.Config) { c.Tables[1].Width = 3 },
		"its table 0 has 20 rows, not 19":    func(c *embedding.Config) { c.Tables[0].Rows = 19 },
		"its table 0 has the initial values": func(c *embedding.Config) { c.Tables[0].Init.High = 1 },
		"float32, not float16":               func(c *embedding.Config) { c.Precision = embedding.Float16 },
		"its optimizer is SGD, not Adam":     func(c *embedding.Config) { c.Optimizer.Method = embedding.Adam },
		"its seed is 0, not 1":               func(c *embedding.Config) { c.Seed = 1 },
	} {
		other := twoTables()
		other.Store = memory
		change(&other)
		_, err := embedding.Open(t.Context(), a, other)
		require.ErrorIs(t, err, store.ErrMismatch, message)
		assert.ErrorContains(t, err, message)
	}
	for metadata, want := range map[string]error{
		`another program's`:                    store.ErrMismatch,
		`{"embedding_version":4,"tables":"?"}`: store.ErrNewerFormat,
		`{"embedding_version":1,"tables":[]}`:  store.ErrCorrupt,
	} {
		require.NoError(t, memory.Commit(t.Context(), []byte(metadata)))
		_, err := embedding.Open(t.Context(), a, cfg)
		assert.ErrorIs(t, err, want, metadata)
	}
}

func TestWriteRows(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, l1Rows := range []int{0, 12} {
			r, s, memory := rand.New(rand.NewPCG(1, 7)), acctest.Stream(t, a), store.NewMemory()
			cfg := twoTables()
			cfg.Optimizer.Method, cfg.Shards, cfg.L1Rows, cfg.L2Rows, cfg.Store = embedding.PartialRowwiseAdam, 3, l1Rows, l1Rows, memory
			tables, b := open(t, a, cfg), plainBatch(2, count(4, 8)...)
			b.sizes = []int{0, 8}
			train(t, s, tables, b) // leaves modified copies in the caches

			want := readAll(t, tables, cfg)
			copy(want.weights[1][5*2:], randomFloats(r, 7*2))
			copy(want.state[1][5*3:], randomFloats(r, 6*3))
			clear(want.state[1][11*3 : 12*3])
			require.NoError(t, tables.WriteRows(t.Context(), 1, 5, want.weights[1][5*2:11*2], want.state[1][5*3:11*3]))
			require.NoError(t, tables.WriteRows(t.Context(), 1, 11, want.weights[1][11*2:12*2], nil))
			assert.Equal(t, want.weights[1][4*2:12*2], lookup(t, s, tables, b))

			require.NoError(t, tables.Commit(t.Context(), nil))
			require.NoError(t, tables.Close())
			cfg.Store = memory.Reopen()
			requireSameRows(t, want, readAll(t, open(t, a, cfg), cfg))
		}
	})
}

// A stoppingStore sets a first row, ends the context, and gives up if it can see that.
type stoppingStore struct {
	store.Store
	cancel func()
}

func (s stoppingStore) Set(ctx context.Context, keys []int64, rows []byte) error {
	err := s.Store.Set(ctx, keys[:1], rows[:len(rows)/len(keys)])
	s.cancel()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return s.Store.Set(ctx, keys, rows)
}

func TestCancelledWriteKeepsStoreAndDeviceAlike(t *testing.T) {
	a, cfg, memory := anyTarget(t), twoTables(), store.NewMemory()
	ctx, cancel := context.WithCancel(t.Context())
	cfg.Store = stoppingStore{memory, cancel}
	tables := open(t, a, cfg)
	require.NoError(t, tables.WriteRows(ctx, 0, 0, []float32{1, 2, 3, 4}, nil))
	require.NoError(t, tables.Commit(t.Context(), nil))
	want := readAll(t, tables, cfg)
	cfg.Store = memory.Reopen()
	requireSameRows(t, want, readAll(t, open(t, a, cfg), cfg))
}

func TestBadRanges(t *testing.T) {
	tables, two := open(t, anyTarget(t), twoTables()), make([]float32, 4)
	assert.ErrorContains(t, tables.ReadRows(t.Context(), 2, 0, two, nil), "no table 2")
	assert.ErrorContains(t, tables.ReadRows(t.Context(), 0, 19, two, nil), "2 rows from id 19 are not all in table 0")
	assert.ErrorIs(t, tables.WriteRows(t.Context(), 1, -1, two, nil), embedding.ErrArgument)
	assert.ErrorContains(t, tables.WriteRows(t.Context(), 0, 0, two[:3], nil), "whole rows")
	assert.ErrorContains(t, tables.WriteRows(t.Context(), 0, 0, two, two), "4 numbers of state")
	assert.NoError(t, tables.ReadRows(t.Context(), 0, 20, nil, nil))
	assert.ErrorContains(t, tables.Commit(t.Context(), nil), "needs a Store")
}

// Rows that were never trained are not stored, so their values are part of the format.
func TestInitialValues(t *testing.T) {
	cfg := embedding.Config{Seed: 7, Tables: []embedding.Table{
		{Rows: 1000, Width: 4, Init: embedding.Init{Low: 1, High: 3, Zeros: 1}}, {Rows: 1, Width: 3},
	}}
	got := readAll(t, open(t, anyTarget(t), cfg), cfg)
	assert.Equal(t, []float32{6.845221e-06, -0.007598525, -0.0072436295}, got.weights[1])
	var sum float64
	for i, w := range got.weights[0] {
		if i%4 == 3 {
			require.Zero(t, w)
		} else {
			require.InDelta(t, 2, w, 1)
		}
		sum += float64(w)
	}
	assert.InDelta(t, 2, sum/3000, 0.05)
}

// A forgetfulStore keeps nothing, so that all memory in use is the tables' own.
type forgetfulStore struct{ store.Store }

func (forgetfulStore) Set(context.Context, []int64, []byte) error { return nil }

func TestMemoryStaysFlat(t *testing.T) {
	const n = 16
	a := anyTarget(t)
	tables := open(t, a, embedding.Config{
		Tables: []embedding.Table{{Rows: 1 << 40, Width: 4}}, Bounds: embedding.Fatal,
		L1Rows: 8, L2Rows: 16, Store: forgetfulStore{store.NewMemory()},
	})
	s := acctest.Stream(t, a)
	b, out := embedding.Batch{IDs: acctest.Alloc[int64](t, a, n)}, acctest.Alloc[float32](t, a, 4*n)
	heapAfter := func(steps int) int64 {
		for range steps {
			acc.Upload(s, b.IDs, count(tables.Step()*n, n))
			require.NoError(t, errors.Join(tables.Prefetch(s, b), tables.Forward(s, out), tables.Backward(s, out), s.Sync(t.Context())))
		}
		stats(t, tables)
		runtime.GC()
		runtime.GC() // empties the pools
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	before := heapAfter(50)
	assert.Less(t, heapAfter(500)-before, int64(100<<10), "200 bytes a step")
}
