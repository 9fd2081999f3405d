package embedding_test

import (
	"bytes"
	"errors"
	"log/slog"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// anyTarget returns an accelerator for tests of host code.
func anyTarget(t *testing.T) acc.Accelerator {
	t.Helper()
	return acctest.Open(t, acctest.Targets()[0])
}

func twoTables() embedding.Config {
	return embedding.Config{Tables: []embedding.Table{{Rows: 20, Width: 2}, {Rows: 30, Width: 2}}}
}

func TestBadConfiguration(t *testing.T) {
	a := anyTarget(t)
	for message, spoil := range map[string]func(c *embedding.Config){
		"at least one table":             func(c *embedding.Config) { c.Tables = nil },
		"table 1 has 0 rows":             func(c *embedding.Config) { c.Tables[1].Rows = 0 },
		"at most 2^62":                   func(c *embedding.Config) { c.Tables[1].Rows = math.MaxInt64 },
		"table 0 has width -1":           func(c *embedding.Config) { c.Tables[0].Width = -1 },
		"without pooling":                func(c *embedding.Config) { c.Pooling, c.Tables[1].Width = embedding.None, 3 },
		"not a finite range":             func(c *embedding.Config) { c.Tables[0].Init.Low = 1 },
		"reaches only ±65504":            func(c *embedding.Config) { c.Precision, c.Tables[0].Init.High = embedding.Float16, 1e6 },
		"3 columns of zeros":             func(c *embedding.Config) { c.Tables[0].Init.Zeros = 3 },
		"feature 1 reads table 2":        func(c *embedding.Config) { c.Features = []int{0, 2} },
		"pooling 3":                      func(c *embedding.Config) { c.Pooling = 3 },
		"precision 2":                    func(c *embedding.Config) { c.Precision = 2 },
		"bounds mode -1":                 func(c *embedding.Config) { c.Bounds = -1 },
		"NonFinite is 3":                 func(c *embedding.Config) { c.NonFinite = 3 },
		"leave Rows at zero":             func(c *embedding.Config) { c.Tables[0].Hashed = true },
		"give L1Rows and a Store":        func(c *embedding.Config) { c.Tables[0].Hashed, c.Tables[0].Rows = true, 0 },
		"only Sum and Mean can be mixed": func(c *embedding.Config) { c.Tables[1].Pooling = new(embedding.None) },
		"the learning rate NaN":          func(c *embedding.Config) { c.Tables[1].LearningRate = nan },
		"CommitMemory is -1":             func(c *embedding.Config) { c.CommitMemory = -1 },
		"-1 shards":                      func(c *embedding.Config) { c.Shards = -1 },
		"accelerator is nil":             func(c *embedding.Config) { c.Accelerators = []acc.Accelerator{nil} },
		"neither may be negative":        func(c *embedding.Config) { c.L1Rows = -1 },
		"needs an L1":                    func(c *embedding.Config) { c.L2Rows = 1 },
		"need a Store":                   func(c *embedding.Config) { c.L1Rows = 1 },
		"method 4":                       func(c *embedding.Config) { c.Optimizer.Method = 4 },
		"LearningRate is NaN":            func(c *embedding.Config) { c.Optimizer.LearningRate = nan },
		"must be below 1":                func(c *embedding.Config) { c.Optimizer.Beta2 = 1 },
		"SGD has no WeightDecay":         func(c *embedding.Config) { c.Optimizer.WeightDecay = 1 },
		"SGD has no MaxNorm":             func(c *embedding.Config) { c.Optimizer.MaxNorm = 1 },
		"SGD has no RowSteps":            func(c *embedding.Config) { c.Optimizer.RowSteps = true },
	} {
		cfg := twoTables()
		spoil(&cfg)
		_, err := embedding.Open(t.Context(), a, cfg)
		require.ErrorIs(t, err, embedding.ErrArgument, message)
		assert.ErrorContains(t, err, message)
	}
}

func TestTablesTooLargeForTheDevice(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, rows := range []int64{1 << 40, 1 << 62} {
			_, err := embedding.Open(t.Context(), a, embedding.Config{Tables: []embedding.Table{{Rows: rows, Width: 128}}})
			require.ErrorIs(t, err, acc.ErrOutOfMemory)
			assert.ErrorContains(t, err, "L1Rows")
		}
	})
}

func TestBadCallsDoNothing(t *testing.T) {
	a, cfg := anyTarget(t), twoTables()
	cfg.L1Rows = 4
	tables, s := open(t, a, cfg), acctest.Stream(t, a)
	before := readAll(t, tables, cfg)
	good, out := plainBatch(2, 1, 2).upload(t, s), acctest.Alloc[float32](t, a, 4)

	for message, b := range map[string]batch{
		"do not divide among 2 features": {ids: []int64{1}},
		"no bag":                         {ids: []int64{1}, offsets: []int32{0}},
		"1 weights, but 2 ids":           {ids: []int64{1, 2}, weights: []float32{1}},
		"1 sizes":                        {ids: []int64{1, 2}, sizes: []int{2}},
		"add up to 3":                    {ids: []int64{1, 2}, sizes: []int{2, 1}},
		"feature 0 has -1 samples":       {ids: []int64{1, 2}, sizes: []int{-1, 3}},
	} {
		err := tables.Prefetch(s, b.upload(t, s))
		require.ErrorIs(t, err, embedding.ErrArgument, message)
		assert.ErrorContains(t, err, message)
	}
	assert.ErrorIs(t, tables.Prefetch(acctest.Stream(t, anyTarget(t)), good), embedding.ErrArgument)
	freed, foreign := acctest.Alloc[float32](t, a, 4), acctest.Alloc[int64](t, anyTarget(t), 2)
	freed.Free()
	assert.ErrorIs(t, tables.Prefetch(s, embedding.Batch{IDs: foreign}), acc.ErrForeign)
	assert.ErrorIs(t, tables.Prefetch(s, embedding.Batch{IDs: good.IDs, Weights: freed.Slice(0, 2)}), acc.ErrFreed)
	assert.ErrorIs(t, tables.Lookup(s, freed, good), acc.ErrFreed)
	closed := acctest.Stream(t, a)
	require.NoError(t, closed.Close())
	assert.ErrorIs(t, tables.Prefetch(closed, good), stream.ErrClosed)
	assert.ErrorIs(t, tables.Lookup(s, out.Slice(0, 3), good), embedding.ErrArgument)
	assert.ErrorIs(t, tables.SetLearningRate(-1), embedding.ErrArgument)
	assert.ErrorIs(t, tables.Forward(s, out), embedding.ErrOrder)
	assert.ErrorIs(t, tables.Release(s), embedding.ErrOrder)

	require.NoError(t, tables.Prefetch(s, good))
	assert.ErrorIs(t, tables.Backward(s, out), embedding.ErrOrder)
	assert.ErrorIs(t, tables.Lookup(s, out, good), embedding.ErrOrder)
	assert.ErrorIs(t, tables.WriteRows(t.Context(), 0, 0, make([]float32, 2), nil), embedding.ErrOrder)
	require.NoError(t, tables.Prefetch(s, good))
	assert.ErrorIs(t, tables.Prefetch(s, good), embedding.ErrOrder)
	assert.ErrorContains(t, tables.Forward(s, out.Slice(0, 3)), "out has 3 elements, but the batch's output has 4")

	require.NoError(t, tables.Forward(s, out))
	assert.ErrorIs(t, tables.Forward(s, out), embedding.ErrOrder)
	assert.ErrorIs(t, tables.Backward(s, out.Slice(0, 3)), embedding.ErrArgument)
	assert.ErrorIs(t, tables.Backward(s, freed), embedding.ErrArgument)
	assert.ErrorIs(t, tables.WeightGradients(s, out.Slice(0, 2), out), embedding.ErrArgument)
	require.NoError(t, s.Sync(t.Context()))
	requireSameRows(t, before, readAll(t, tables, cfg))

	require.NoError(t, tables.Close(), "with two batches in flight")
	assert.ErrorIs(t, tables.Release(s), embedding.ErrClosed)
	assert.ErrorIs(t, tables.Commit(t.Context(), nil), embedding.ErrClosed)
}

func TestBadInputIsRepaired(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	grad := plainBatch(2, 0, 0, 0, 0).grad
	bad := batch{ids: []int64{3, 20, -1, -2, 29, 30}, offsets: []int32{-4, 2, 1, 9, 5}, grad: grad}
	repaired := batch{ids: []int64{3, 0, -1, 0, 29, 0}, offsets: []int32{0, 2, 2, 6, 6}, grad: grad}

	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for mode, lines := range map[embedding.Bounds]int{embedding.Warn: 1, embedding.Ignore: 0} {
			log.Reset()
			cfg, s := twoTables(), acctest.Stream(t, a)
			cfg.Bounds, cfg.Shards = mode, 1+lines
			got, want := open(t, a, cfg), open(t, a, cfg)
			for range 2 {
				assert.Equal(t, train(t, s, want, repaired), train(t, s, got, bad))
			}
			requireSameRows(t, readAll(t, want, cfg), readAll(t, got, cfg))

			given := bad.upload(t, s)
			require.NoError(t, got.Lookup(s, acctest.Alloc[float32](t, a, len(grad)), given))
			assert.Equal(t, bad.ids, acctest.Download(t, s, given.IDs), "the caller's ids are left alone")
			assert.Equal(t, bad.offsets, acctest.Download(t, s, given.Offsets))
			assert.EqualValues(t, 3*3, stats(t, got).BadIDs)
			assert.EqualValues(t, 3*4, stats(t, got).BadOffsets)
			require.NoError(t, got.Close())
			assert.Equal(t, lines, strings.Count(log.String(), "offset 0 is -4"), log.String())
		}
	})
}

func TestCloseLogsARepairThatIsStillQueued(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	a := anyTarget(t)
	tables, s := open(t, a, twoTables()), acctest.Stream(t, a)
	train(t, s, tables, plainBatch(2, 1, 2))
	train(t, s, tables, plainBatch(2, 1, 2))
	acc.Fill(s, acctest.Alloc[float32](t, a, 1<<22), 1) // keeps the stream busy
	require.NoError(t, tables.Lookup(s, acctest.Alloc[float32](t, a, 4), plainBatch(2, 1, 999).upload(t, s)))
	require.NoError(t, tables.Close())
	assert.Contains(t, log.String(), "the id at position 1 is 999")
}

func TestFatalChangesNoRow(t *testing.T) {
	good := plainBatch(2, count(0, 12)...)
	badID, badOffsets := good, good
	badID.ids = append(count(0, 10), 30, 31)
	badOffsets.offsets = []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 11}
	cases := []struct {
		l1Rows, shards int
		bad            batch
		message        string
	}{
		{4, 2, badID, "the id at position 10 is 30, but the table of feature 1 has 30 rows"},
		{0, 1, badOffsets, "offset 12 is 11, but offsets must rise from 0 to the number of ids, 12"},
	}
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, c := range cases {
			cfg, s := twoTables(), acctest.Stream(t, a)
			cfg.Bounds, cfg.Optimizer.Method = embedding.Fatal, embedding.Adam
			want := open(t, a, cfg)
			cfg.L1Rows, cfg.L2Rows, cfg.Shards = c.l1Rows, c.l1Rows, c.shards
			got := open(t, a, cfg)
			require.NoError(t, got.Recover(t.Context()), "there is nothing to recover from")

			// The caller runs three steps ahead of the checks.
			out, grad := acctest.Alloc[float32](t, a, len(good.grad)), acctest.Upload(t, s, good.grad)
			gate, start := event.New()
			s.Wait(gate)
			assert.NoError(t, got.Prefetch(s, good.upload(t, s)))
			for _, next := range []batch{c.bad, good, good} {
				assert.NoError(t, errors.Join(got.Prefetch(s, next.upload(t, s)), got.Forward(s, out), got.Backward(s, grad)))
			}
			start(nil)
			err := s.Sync(t.Context())
			require.ErrorIs(t, err, embedding.ErrBounds)
			assert.ErrorContains(t, err, c.message)
			assert.ErrorIs(t, got.Forward(s, out), embedding.ErrBounds)
			assert.ErrorIs(t, got.Flush(t.Context()), embedding.ErrBounds)

			require.NoError(t, got.Recover(t.Context()))
			assert.EqualValues(t, 1, got.Step())
			s = acctest.Stream(t, a)
			train(t, s, want, good)
			assert.Equal(t, train(t, s, want, good), train(t, s, got, good))
			requireSameRows(t, readAll(t, want, cfg), readAll(t, got, cfg))
		}
	})
}

func TestStoreErrorReachesTheCaller(t *testing.T) {
	errBroken := errors.New("the disk is on fire")
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, failReads := range []bool{true, false} {
			var broken atomic.Bool
			fail := func([]int64) error {
				if broken.Load() {
					return errBroken
				}
				return nil
			}
			memory, cfg := store.NewMemory(), twoTables()
			cfg.L1Rows, cfg.Store = 2, &hookedStore{Store: memory, set: fail}
			if failReads {
				cfg.Store = &hookedStore{Store: memory, get: fail}
			}
			tables, s, b := open(t, a, cfg), acctest.Stream(t, a), plainBatch(2, count(0, 12)...)
			train(t, s, tables, b)
			require.NoError(t, tables.Commit(t.Context(), nil))
			committed := readAll(t, tables, cfg)

			broken.Store(true)
			given, out := b.upload(t, s), acctest.Upload(t, s, b.grad)
			for range 2 {
				_ = errors.Join(tables.Prefetch(s, given), tables.Forward(s, out), tables.Backward(s, out))
			}
			assert.ErrorIs(t, s.Sync(t.Context()), errBroken)
			broken.Store(false)
			assert.ErrorIs(t, tables.Recover(t.Context()), errBroken)
			assert.ErrorIs(t, tables.Commit(t.Context(), nil), errBroken, "an update was lost, so nothing may be committed")

			require.NoError(t, tables.Close())
			cfg.Store = memory.Reopen()
			requireSameRows(t, committed, readAll(t, open(t, a, cfg), cfg))
		}
	})
}

func TestFailedWriteOfRowsInDeviceMemoryIsNeverCommitted(t *testing.T) {
	a, cfg, errBroken := anyTarget(t), twoTables(), errors.New("the disk is on fire")
	cfg.Store = &hookedStore{Store: store.NewMemory(), set: func([]int64) error { return errBroken }}
	tables, s := open(t, a, cfg), acctest.Stream(t, a)
	require.ErrorIs(t, tables.WriteRows(t.Context(), 0, 0, []float32{1, 2, 3, 4}, nil), errBroken)
	assert.ErrorIs(t, tables.Commit(t.Context(), nil), errBroken, "the store may hold rows that the tables do not")
	assert.ErrorIs(t, tables.Prefetch(s, plainBatch(2, count(0, 12)...).upload(t, s)), errBroken)
}

func TestAcceleratorClosedFirst(t *testing.T) {
	a, cfg := anyTarget(t), twoTables()
	cfg.L1Rows, cfg.L2Rows = 2, 2
	tables := open(t, a, cfg)
	train(t, acctest.Stream(t, a), tables, plainBatch(2, count(0, 12)...))
	require.NoError(t, a.Close())
	assert.ErrorIs(t, tables.Commit(t.Context(), nil), stream.ErrClosed)
	assert.NoError(t, tables.Close())
}
