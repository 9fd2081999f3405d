package durability

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func TestMain(m *testing.M) { acctest.Main(m) }

const (
	tableRows   = 300
	width       = 6
	batchIDs    = 2 * 48
	commitEvery = 2
)

// model has everything that a commit must save and could forget: two tables, moments, a step count
// that feeds both Adam and stochastic rounding, and a learning rate that changes.
func model(st store.Store) embedding.Config {
	spec := embedding.Table{Rows: tableRows, Width: width, Init: embedding.Init{Low: -1, High: 1}}
	return embedding.Config{
		Tables:    []embedding.Table{spec, spec},
		Pooling:   embedding.None,
		Precision: embedding.Float16,
		Optimizer: embedding.Optimizer{Method: embedding.Adam},
		Seed:      7,
		Store:     st,
	}
}

// A placement is where the rows live, which must never show in a result.
type placement struct{ l1, l2, shards int }

var placements = []placement{{32, 64, 1}, {64, 0, 2}, {96, 192, 3}, {1024, 0, 1}, {0, 0, 2}}

func (p placement) of(cfg embedding.Config) embedding.Config {
	cfg.L1Rows, cfg.L2Rows, cfg.Shards = p.l1, p.l2, p.shards
	return cfg
}

func accelerator(t *testing.T) acc.Accelerator {
	t.Helper()
	a, err := auto.Open()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, a.Close()) })
	return a
}

func mustOpen(t *testing.T, a acc.Accelerator, cfg embedding.Config) *embedding.Tables {
	t.Helper()
	tables, err := embedding.Open(t.Context(), a, cfg)
	require.NoError(t, err)
	t.Cleanup(func() { tables.Close() })
	return tables
}

func batch(step int64) []int64 {
	random := rand.New(rand.NewPCG(1, uint64(step)))
	ids := make([]int64, batchIDs)
	for i := range ids {
		ids[i] = random.Int64N(tableRows)
	}
	return ids
}

// train shrinks rows towards zero until the tables have taken last steps. It prefetches, so that
// each commit but the last has a batch in flight. It calls committed after each commit.
func train(ctx context.Context, a acc.Accelerator, tables *embedding.Tables, last int64, committed func()) error {
	s, err := a.NewStream()
	if err != nil {
		return err
	}
	defer s.Close()
	ids, out := acc.AllocOn[int64](s, batchIDs), acc.AllocOn[float32](s, batchIDs*width)
	defer ids.Free()
	defer out.Free()
	prefetch := func(step int64) error {
		if step > last {
			return nil
		}
		acc.Upload(s, ids, batch(step))
		return tables.Prefetch(s, embedding.Batch{IDs: ids})
	}

	if err := prefetch(tables.Step() + 1); err != nil {
		return err
	}
	for step := tables.Step() + 1; step <= last; step++ {
		if err := cmp.Or(prefetch(step+1), tables.Forward(s, out), tables.Backward(s, out)); err != nil {
			return err
		}
		if step%commitEvery != 0 {
			continue
		}
		if err := tables.SetLearningRate(1 / float32(8+step)); err != nil {
			return err
		}
		if committed != nil {
			if err := tables.Commit(ctx, []byte(strconv.FormatInt(step, 10))); err != nil {
				return err
			}
			committed()
		}
	}
	return s.Sync(ctx)
}

func nothing() {}

// contents returns every weight and all optimizer state.
func contents(t *testing.T, tables *embedding.Tables) (all []float32) {
	t.Helper()
	for table := range 2 {
		weights, state := make([]float32, tableRows*width), make([]float32, tableRows*tables.StateWidth(table))
		require.NoError(t, tables.ReadRows(t.Context(), table, 0, weights, state))
		all = append(append(all, weights...), state...)
	}
	return all
}

// mustTrain returns tables that have taken some steps in device memory, with no store.
func mustTrain(t *testing.T, a acc.Accelerator, steps int64) *embedding.Tables {
	t.Helper()
	tables := mustOpen(t, a, model(nil))
	require.NoError(t, train(t.Context(), a, tables, steps, nil))
	return tables
}

// unbroken returns what any tables must hold after some steps.
func unbroken(t *testing.T, a acc.Accelerator, steps int64) []float32 {
	t.Helper()
	return contents(t, mustTrain(t, a, steps))
}
