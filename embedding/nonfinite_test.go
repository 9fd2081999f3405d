package embedding_test

import (
	"bytes"
	"errors"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

// captureLog collects what is logged until the test ends. Read it when the tables are idle.
func captureLog(t *testing.T) *bytes.Buffer {
	t.Helper()
	log, old := new(bytes.Buffer), slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() { slog.SetDefault(old) })
	return log
}

// spoiled returns b with some elements of its gradient replaced.
func spoiled(b batch, x float32, elements ...int) batch {
	b.grad = slices.Clone(b.grad)
	for _, i := range elements {
		b.grad[i] = x
	}
	return b
}

func TestSpoiledRowsAreCountedAndLogged(t *testing.T) {
	const width = 133 // several tiles on any back end
	log := captureLog(t)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for method := range embedding.Method(4) {
			log.Reset()
			cfg := embedding.Config{
				Tables: []embedding.Table{{Rows: 9, Width: width}}, Optimizer: embedding.Optimizer{Method: method},
				Shards: 1 + int(method%2), L1Rows: 4 * int(method/2), Precision: embedding.Precision(method % 2),
			}
			tables, s, good := open(t, a, cfg), acctest.Stream(t, a), plainBatch(width, 1, 2, 3, -1)
			train(t, s, tables, spoiled(good, nan, 3*width)) // of no row
			require.Zero(t, stats(t, tables).NonFiniteRows)
			train(t, s, tables, spoiled(good, []float32{nan, inf, -inf, nan}[method], 0, width-1, 2*width-1))
			assert.EqualValues(t, 2, stats(t, tables).NonFiniteRows, method)
			train(t, s, tables, good)
			assert.EqualValues(t, 4, stats(t, tables).NonFiniteRows, "they stay spoiled")
			require.NoError(t, tables.Close())
			assert.Equal(t, 1, strings.Count(log.String(), "NaN or an infinity"), log.String())
			assert.Contains(t, log.String(), "step=2")
		}
	})
}

func TestSkippedStepChangesNothing(t *testing.T) {
	log, good := captureLog(t), plainBatch(2, count(0, 12)...)
	other := plainBatch(2, count(7, 12)...)
	badWeight := other
	badWeight.weights = append(make([]float32, 11), inf)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for i, bad := range []batch{spoiled(other, nan, 23), spoiled(other, -inf, 0), badWeight}[:scaled(a, 3, 1)] {
			log.Reset()
			cfg, s := twoTables(), acctest.Stream(t, a)
			cfg.Optimizer.Method = embedding.RowwiseAdagrad
			want := open(t, a, cfg)
			cfg.NonFinite, cfg.L1Rows, cfg.Store = embedding.SkipNonFinite, 4*(1-i%2), store.NewMemory()
			if i == 0 {
				cfg.Accelerators = []acc.Accelerator{a, anyTarget(t)}
				cfg.Optimizer.Method = embedding.SGD
				want = open(t, a, twoTables())
			}
			got := open(t, a, cfg)
			for range 2 {
				train(t, s, got, bad)
				assert.Equal(t, train(t, s, want, good), train(t, s, got, good))
			}
			require.NoError(t, got.Commit(t.Context(), nil))
			requireSameRows(t, readAll(t, want, cfg), readAll(t, got, cfg))
			totals := stats(t, got)
			assert.Equal(t, []int64{2, 0}, []int64{totals.NonFiniteSteps, totals.NonFiniteRows})
			assert.EqualValues(t, 12*16*(1+cfg.Optimizer.Method), totals.Store.Engine.MemoryBytes, "only trained rows are stored")
			require.NoError(t, got.Close())
			assert.Equal(t, 1, strings.Count(log.String(), "changed no row"), log.String())
		}
	})
}

func TestClampedInfinityIsTrained(t *testing.T) {
	a, cfg := anyTarget(t), twoTables()
	cfg.NonFinite, cfg.Optimizer.MaxGradient = embedding.SkipNonFinite, 1
	got, want, s, b := open(t, a, cfg), open(t, a, cfg), acctest.Stream(t, a), plainBatch(2, 1, 2)
	train(t, s, want, b)
	train(t, s, got, spoiled(b, inf, 1))
	train(t, s, got, spoiled(b, nan, 1))
	requireSameRows(t, readAll(t, want, cfg), readAll(t, got, cfg))
}

func TestFailedStepChangesNoRowAndIsNotCommitted(t *testing.T) {
	good := plainBatch(2, count(0, 12)...)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, l1Rows := range []int{4, 0} {
			cfg, s := twoTables(), acctest.Stream(t, a)
			cfg.Optimizer.Method = embedding.Adam
			want := open(t, a, cfg)
			cfg.NonFinite, cfg.L1Rows, cfg.L2Rows, cfg.Shards, cfg.Store = embedding.FailNonFinite, l1Rows, l1Rows, 1+l1Rows/4, store.NewMemory()
			got, out := open(t, a, cfg), acctest.Alloc[float32](t, a, len(good.grad))

			gate, start := event.New() // the caller runs ahead
			s.Wait(gate)
			assert.NoError(t, got.Prefetch(s, good.upload(t, s)))
			for _, b := range []batch{good, spoiled(good, nan, 5), good} {
				assert.NoError(t, errors.Join(got.Prefetch(s, good.upload(t, s)), got.Forward(s, out), got.Backward(s, acctest.Upload(t, s, b.grad))))
			}
			background := got.StartCommit(nil)
			start(nil)
			err := s.Sync(t.Context())
			require.ErrorIs(t, err, embedding.ErrNonFinite)
			assert.ErrorContains(t, err, "step 2")
			assert.ErrorIs(t, background.Wait(t.Context()), embedding.ErrNonFinite)
			assert.ErrorIs(t, got.Commit(t.Context(), nil), embedding.ErrNonFinite)
			assert.Nil(t, cfg.Store.Metadata())

			require.NoError(t, got.Recover(t.Context()))
			assert.EqualValues(t, 1, got.Step())
			s = acctest.Stream(t, a)
			train(t, s, want, good)
			assert.Equal(t, train(t, s, want, good), train(t, s, got, good))
			requireSameRows(t, readAll(t, want, cfg), readAll(t, got, cfg))
			require.NoError(t, got.Commit(t.Context(), nil))
		}
	})
}

func TestOverflowIsNotCommitted(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for _, c := range []struct {
			method    embedding.Method
			precision embedding.Precision
			gradient  float32
		}{
			{embedding.SGD, embedding.Float16, 1e7},             // the weight
			{embedding.SGD, embedding.Float32, 3e38},            // the sum of two terms
			{embedding.RowwiseAdagrad, embedding.Float32, 1e20}, // only the state
			{embedding.Adam, embedding.Float32, 1e22},
		} {
			cfg := embedding.Config{
				Tables: []embedding.Table{{Rows: 9, Width: 1}}, Precision: c.precision, Optimizer: embedding.Optimizer{Method: c.method},
				NonFinite: embedding.SkipNonFinite, Store: store.NewMemory(),
			}
			tables := open(t, a, cfg)
			train(t, acctest.Stream(t, a), tables, spoiled(plainBatch(1, 4, 4, 5), c.gradient, 0, 1))
			assert.ErrorIs(t, tables.Commit(t.Context(), nil), embedding.ErrNonFinite, "%+v", c)
			assert.ErrorIs(t, tables.StartCommit(nil).Wait(t.Context()), embedding.ErrNonFinite)
			assert.EqualValues(t, 1, stats(t, tables).NonFiniteRows)
			assert.Nil(t, cfg.Store.Metadata())
		}
	})
}
