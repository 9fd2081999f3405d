package embedding_test

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func TestEachChangedSettingIsLogged(t *testing.T) {
	log, a, cfg, memory := captureLog(t), anyTarget(t), twoTables(), store.NewMemory()
	cfg.Store, cfg.Optimizer = memory, embedding.Optimizer{Method: embedding.Adam, LearningRate: 0.5, WeightDecay: 0.25, MaxGradient: 2}
	tables := open(t, a, cfg)
	require.NoError(t, tables.SetTableLearningRate(1, 0.125))
	require.NoError(t, tables.Commit(t.Context(), nil))
	last, err := embedding.ReadCommit(memory)
	require.NoError(t, err)
	last.Config.Store = memory
	open(t, a, last.Config)
	require.Empty(t, log.String())

	cfg.Optimizer, cfg.Tables[0].Frozen = embedding.Optimizer{Method: embedding.Adam}, true
	open(t, a, cfg)
	assert.Equal(t, []string{
		"setting=Optimizer.WeightDecay was=0.25 now=0", "setting=Optimizer.MaxGradient was=2 now=0",
		"setting=Tables[0].Frozen was=false now=true", "setting=Tables[1].LearningRate was=0.125 now=0",
	}, regexp.MustCompile("setting=.*").FindAllString(log.String(), -1))
}

func TestACommitCanBeSavedAsJSON(t *testing.T) {
	cfg := twoTables()
	cfg.Store = store.NewMemory()
	require.NoError(t, open(t, anyTarget(t), cfg).Commit(t.Context(), []byte("epoch 1")))
	last, err := embedding.ReadCommit(cfg.Store)
	require.NoError(t, err)

	text, err := json.Marshal(last)
	require.NoError(t, err)
	var read embedding.Commit
	require.NoError(t, json.Unmarshal(text, &read))
	assert.Equal(t, *last, read)
}

func TestAddingAGuardAgainstNaNsIsNotLogged(t *testing.T) {
	a, cfg, log := anyTarget(t), twoTables(), captureLog(t)
	cfg.Store = store.NewMemory()
	require.NoError(t, open(t, a, cfg).Commit(t.Context(), nil))
	cfg.NonFinite = embedding.FailNonFinite
	require.NoError(t, open(t, a, cfg).Commit(t.Context(), nil))
	require.Empty(t, log.String())

	cfg.NonFinite = embedding.ApplyNonFinite
	open(t, a, cfg)
	assert.Contains(t, log.String(), "setting=NonFinite was=FailNonFinite now=ApplyNonFinite")
}

func TestTableLearningRateCanChange(t *testing.T) {
	a, cfg := anyTarget(t), twoTables()
	cfg.Tables[0].Init.Zeros, cfg.Tables[1].Init.Zeros, cfg.Tables[1].LearningRate = 2, 2, 2
	cfg.Optimizer.LearningRate = 1
	tables, s, b := open(t, a, cfg), acctest.Stream(t, a), plainBatch(2, 0, 0)
	train(t, s, tables, b)
	require.NoError(t, errors.Join(tables.SetLearningRate(4), tables.SetTableLearningRate(1, 8)))
	assert.Equal(t, []float32{-1, -1, -2, -2}, train(t, s, tables, b))
	require.ErrorIs(t, tables.SetTableLearningRate(1, 0), acc.ErrArgument)
	assert.Equal(t, []float32{-5, -5, -10, -10}, train(t, s, tables, b))
	assert.Equal(t, []float32{-9, -9, -18, -18}, lookup(t, s, tables, b))
}

func TestRowsTakeTheirOwnSize(t *testing.T) {
	const rows = 64
	a := anyTarget(t)
	for _, hashed := range []bool{false, true} {
		cfg := embedding.Config{Optimizer: embedding.Optimizer{Method: embedding.RowwiseAdagrad}, L1Rows: 6 * rows, L2Rows: 6 * rows, Store: store.NewMemory()}
		var b batch
		var own float64
		for width := 8; width <= 256; width *= 2 {
			table := embedding.Table{Rows: rows, Width: width}
			if hashed {
				table.Rows, table.Hashed = 0, true
			}
			cfg.Tables, own = append(cfg.Tables, table), own+float64(rows*4*(width+1))
			b.ids, b.grad = append(b.ids, count(0, rows)...), append(b.grad, make([]float32, rows*width)...)
		}
		tables := open(t, a, cfg)
		train(t, acctest.Stream(t, a), tables, b)
		require.NoError(t, tables.Commit(t.Context(), nil))
		totals := stats(t, tables)
		for _, bytes := range []int64{totals.L1.Bytes, totals.L2.Bytes, totals.Store.Engine.MemoryBytes} {
			assert.InDelta(t, 1.035, float64(bytes)/own, 0.001)
		}
	}
}

func TestSmallTablesLeaveTheCacheToLargeOnes(t *testing.T) {
	tables := open(t, anyTarget(t), embedding.Config{Tables: []embedding.Table{{Rows: 1 << 40, Width: 4}, {Rows: 32, Width: 8}}, L1Rows: 320})
	assert.EqualValues(t, 288*16+32*32, stats(t, tables).L1.Bytes)
}

func TestModelGrowsInAPlainStoreWhileItsKeysStay(t *testing.T) {
	captureLog(t)
	a, cfg, memory := anyTarget(t), twoTables(), store.NewMemory()
	cfg.Store, cfg.L1Rows = &hookedStore{Store: memory}, 4
	tables := open(t, a, cfg)
	train(t, acctest.Stream(t, a), tables, plainBatch(2, count(0, 12)...))
	require.NoError(t, tables.Commit(t.Context(), nil))
	want := readAll(t, tables, cfg)
	assert.Contains(t, string(memory.Metadata()), `"embedding_version":1`)

	grown := cfg
	grown.Tables = []embedding.Table{cfg.Tables[0], {Rows: 99, Width: 2}, {Rows: 5, Width: 1, Frozen: true}}
	require.NoError(t, open(t, a, grown).Commit(t.Context(), nil))
	requireSameRows(t, want, readAll(t, open(t, a, grown), cfg))

	for message, change := range map[string]embedding.Table{
		"other than the last has grown": {Rows: 21, Width: 2},
		"Hashed or Tracked":             {Rows: 20, Width: 2, Tracked: true},
	} {
		grown.Tables[0] = change
		_, err := embedding.Open(t.Context(), a, grown)
		require.ErrorIs(t, err, embedding.ErrArgument)
		assert.ErrorContains(t, err, message)
	}
}

// A failingDatabase fails the write that brings its count to zero.
type failingDatabase struct {
	*store.Memory
	left int
}

var errCrash = errors.New("crash")

func (f *failingDatabase) unless(write func() error) error {
	if f.left--; f.left == 0 {
		return errCrash
	}
	return write()
}

func (f *failingDatabase) SetRows(ctx context.Context, keys []store.Key, rows []byte) error {
	return f.unless(func() error { return f.Memory.SetRows(ctx, keys, rows) })
}

func (f *failingDatabase) DeleteRows(ctx context.Context, keys []store.Key) error {
	return f.unless(func() error { return f.Memory.DeleteRows(ctx, keys) })
}

func (f *failingDatabase) Commit(ctx context.Context, metadata []byte) error {
	return f.unless(func() error { return f.Memory.Commit(ctx, metadata) })
}

func TestCrashWhileRowsAreMovedLosesNothing(t *testing.T) {
	captureLog(t)
	a, cfg, memory := anyTarget(t), twoTables(), store.NewMemory()
	cfg.Store, cfg.Tables[0].Width = &hookedStore{Store: memory}, 7 // so the second table's rows are padded
	tables := open(t, a, cfg)
	train(t, acctest.Stream(t, a), tables, batch{ids: count(0, 12), grad: plainBatch(9, count(0, 6)...).grad})
	require.NoError(t, tables.Commit(t.Context(), []byte("value")))
	want := readAll(t, tables, cfg)

	grown := cfg
	grown.Tables = []embedding.Table{{Rows: 25, Width: 7}, cfg.Tables[1]}
	for write := 1; write <= 5; write++ {
		failing := &failingDatabase{memory.Reopen(), write}
		grown.Store = failing
		_, err := embedding.Open(t.Context(), a, grown)
		require.ErrorIs(t, err, errCrash)
		cfg.Store = failing.Reopen()
		requireSameRows(t, want, readAll(t, open(t, a, cfg), cfg))
	}
	moved := memory.Reopen()
	grown.Store = moved
	require.NoError(t, open(t, a, grown).Close())
	grown.Store = moved.Reopen()
	tables = open(t, a, grown)
	requireSameRows(t, want, readAll(t, tables, cfg))
	assert.Equal(t, "value", string(tables.Committed()))
	assert.EqualValues(t, 6*32+6*16, grown.Store.Stats().MemoryBytes, "the old rows are gone, and with them the padding")

	grown.Store = &hookedStore{Store: grown.Store}
	_, err := embedding.Open(t.Context(), a, grown)
	assert.ErrorContains(t, err, "must be a store.Database")
}
