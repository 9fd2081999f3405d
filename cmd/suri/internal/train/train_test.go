package train

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func smallConfig() Config {
	return Config{
		Settings: Settings{Dim: 5, LearningRate: 0.05, Batch: 100, Seed: 3},
		Epochs:   2, Shards: 2, L1Rows: 64, L2Rows: 128, Store: store.NewMemory(),
	}
}

// A plainRow is a row of the model in float64.
type plainRow struct {
	weights, gradient []float64
	accumulator       float64
}

type plainModel [tableCount][]*plainRow

func readModel(t *testing.T, m *model) (plain plainModel) {
	t.Helper()
	for table := range plain {
		require.NoError(t, m.visitRows(t.Context(), table, func(weights, state []float32) {
			row := &plainRow{gradient: make([]float64, len(weights)), accumulator: float64(state[0])}
			for _, w := range weights {
				row.weights = append(row.weights, float64(w))
			}
			plain[table] = append(plain[table], row)
		}))
	}
	return plain
}

// step learns one batch, and returns the sum of its squared errors.
func (m plainModel) step(batch []example, rate float64) (squares float64) {
	for _, e := range batch {
		u, v, bu, bv := m[userVectors][e.user], m[itemVectors][e.item], m[userBiases][e.user], m[itemBiases][e.item]
		residual := bu.weights[0] + bv.weights[0] - float64(e.target)
		for d := range u.weights {
			residual += u.weights[d] * v.weights[d]
		}
		squares += residual * residual
		for d := range u.weights {
			u.gradient[d] += residual*v.weights[d] + penalty*u.weights[d]
			v.gradient[d] += residual*u.weights[d] + penalty*v.weights[d]
		}
		bu.gradient[0] += residual + penalty*bu.weights[0]
		bv.gradient[0] += residual + penalty*bv.weights[0]
	}
	for _, row := range slices.Concat(m[:]...) {
		for _, g := range row.gradient {
			row.accumulator += g * g / float64(len(row.gradient))
		}
		for d, g := range row.gradient {
			row.weights[d] -= rate * g / (math.Sqrt(row.accumulator) + 1e-8)
		}
		clear(row.gradient)
	}
	return squares
}

func (m plainModel) numbers() (all []float64) {
	for _, row := range slices.Concat(m[:]...) {
		all = append(append(all, row.weights...), row.accumulator)
	}
	return all
}

func TestLearningMatchesPlainGo(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		cfg, data := smallConfig(), split(ratings.Generate(1, 50, 6, 20))
		cfg.Dim, cfg.Batch, cfg.Shards, cfg.L1Rows, cfg.L2Rows = 37, 20, 1, 0, 0
		m, err := openModel(t.Context(), a, data, cfg)
		require.NoError(t, err)
		defer func() { assert.NoError(t, m.close()) }()

		plain := readModel(t, m)
		order := shuffled(data.training, cfg.Seed, 1)
		var squares float64
		for picks := range slices.Chunk(order, cfg.Batch) {
			var batch []example
			for _, i := range picks {
				batch = append(batch, data.examples[i])
			}
			squares += plain.step(batch, cfg.LearningRate)
		}

		rmse, err := m.learn(t.Context(), order)
		require.NoError(t, err)
		assert.InEpsilon(t, data.unit*math.Sqrt(squares/float64(len(order))), rmse, 1e-5)
		assert.InDeltaSlice(t, plain.numbers(), readModel(t, m).numbers(), 1e-4)
	})
}

func mustRun(t *testing.T, set *ratings.Set, change func(*Config)) Result {
	t.Helper()
	a, err := auto.Open()
	require.NoError(t, err)
	defer a.Close()
	cfg := smallConfig()
	change(&cfg)
	result, err := Run(t.Context(), a, set, cfg)
	require.NoError(t, err)
	return result
}

func TestTiersAndShardsChangeNoBit(t *testing.T) {
	set := ratings.Generate(1, 1500, 40, 500)
	want := mustRun(t, set, func(*Config) {})
	assert.Less(t, want.TestRMSE, want.MeanRMSE)
	assert.Positive(t, min(want.Stats.L1.Evictions, want.Stats.L2.Evictions, want.Stats.Store.Reads))

	for name, change := range map[string]func(*Config){
		"untiered":     func(c *Config) { c.L1Rows = 0 },
		"no L2":        func(c *Config) { c.L2Rows = 0 },
		"tiny caches":  func(c *Config) { c.L1Rows, c.L2Rows = 1, 1 },
		"huge caches":  func(c *Config) { c.L1Rows, c.L2Rows = math.MaxInt, math.MaxInt },
		"one shard":    func(c *Config) { c.Shards = 1 },
		"many shards":  func(c *Config) { c.Shards = 5 },
		"with commits": func(c *Config) { c.Commit = true },
	} {
		got := mustRun(t, set, change)
		assert.Equal(t, want.Checksum, got.Checksum, name)
		assert.Equal(t, want.TestRMSE, got.TestRMSE, name)
	}
	assert.NotEqual(t, want.Checksum, mustRun(t, set, func(c *Config) { c.Seed++ }).Checksum)
}

func TestAnyScaleIsLearnedAlike(t *testing.T) {
	rmse := func(scale, shift float64) float64 {
		set := ratings.Generate(1, 500, 20, 50)
		for i := range set.Rows {
			set.Rows[i].Value = scale*set.Rows[i].Value + shift
		}
		return mustRun(t, set, func(*Config) {}).TestRMSE
	}
	stars := rmse(1, 0)
	assert.InEpsilon(t, 20*stars, rmse(20, -50), 1e-4)
	assert.InEpsilon(t, stars/1000, rmse(0.001, 1e6), 1e-4)
	assert.Less(t, rmse(0, 0.1), 0.1, "equal ratings")
}

func TestEveryTenthRatingIsHeldOut(t *testing.T) {
	set := ratings.Generate(1, 25, 5, 5)
	before := split(set)
	assert.Equal(t, []int32{9, 19}, before.test)
	assert.Len(t, before.training, 23)

	set.Rows[9].Value = 1000
	assert.Equal(t, before.examples[:9], split(set).examples[:9], "a test rating must not reach the mean")
}

func TestDivergenceIsAnErrorAndIsNotCommitted(t *testing.T) {
	cfg := smallConfig()
	cfg.LearningRate, cfg.Commit = 1e30, true
	_, err := Run(t.Context(), acctest.Open(t, acctest.Target{Open: auto.Open}), ratings.Generate(1, 500, 20, 50), cfg)
	require.ErrorIs(t, err, ErrDiverged)
	assert.Nil(t, cfg.Store.Metadata())
}

func TestARowThatOverflowsStopsARunWithoutCommits(t *testing.T) {
	cfg := smallConfig()
	cfg.LearningRate = 1e6
	_, err := Run(t.Context(), acctest.Open(t, acctest.Target{Open: auto.Open}), ratings.Generate(1, 500, 20, 50), cfg)
	require.ErrorIs(t, err, ErrDiverged)
	assert.ErrorContains(t, err, "a row is no longer finite")
}

// A gradient that is not finite in one column, or a row that overflows, may leave the error finite.
func TestABadEpochIsNotCommittedOverAGoodOne(t *testing.T) {
	a := acctest.Open(t, acctest.Target{Open: auto.Open})
	for _, bad := range []float64{math.NaN(), math.Inf(1), 1e30} {
		cfg, set := smallConfig(), ratings.Generate(1, 9, 3, 5) // none is held out
		cfg.Commit, cfg.Epochs = true, 1
		_, err := Run(t.Context(), a, set, cfg)
		require.NoError(t, err)
		good := cfg.Store.Metadata()

		cfg.Epochs = 2
		state, err := resume(cfg, set)
		require.NoError(t, err)
		data := split(set)
		data.examples[0].target = float32(bad)
		m, err := openModel(t.Context(), a, data, cfg)
		require.NoError(t, err)
		_, err = runEpochs(t.Context(), m, state, cfg)
		assert.ErrorIs(t, err, embedding.ErrNonFinite, bad)
		_ = m.close() // repeats the failure
		assert.Equal(t, good, cfg.Store.Metadata(), bad)
	}
}

// A gatedStore holds each commit up until it is sent its result.
type gatedStore struct {
	store.Store
	results chan error
}

func (g gatedStore) Commit(ctx context.Context, metadata []byte) error {
	if err := <-g.results; err != nil {
		return err
	}
	return g.Store.Commit(ctx, metadata)
}

// A watchedContext calls check each time that it is asked whether it has ended.
type watchedContext struct {
	context.Context
	check func()
}

func (c watchedContext) Done() <-chan struct{} { c.check(); return c.Context.Done() }
func (c watchedContext) Err() error            { c.check(); return c.Context.Err() }

func TestTrainingGoesOnDuringACommit(t *testing.T) {
	cfg, set, memory := smallConfig(), ratings.Generate(1, 500, 20, 50), store.NewMemory()
	results, reported, done := make(chan error), make(chan int, 2), make(chan error)
	cfg.Commit, cfg.Store, cfg.Progress = true, gatedStore{memory, results}, func(e Epoch) { reported <- e.Number }
	state, err := resume(cfg, set)
	require.NoError(t, err)
	m, err := openModel(t.Context(), acctest.Open(t, acctest.Target{Open: auto.Open}), split(set), cfg)
	require.NoError(t, err)
	defer m.close()

	const stepsInAnEpoch = 5
	bothLearned, learned := context.WithCancel(t.Context())
	defer learned()
	ctx := watchedContext{t.Context(), func() {
		if m.tables.Step() == 2*stepsInAnEpoch {
			learned()
		}
	}}
	go func() { _, err := runEpochs(ctx, m, state, cfg); done <- err }()
	<-bothLearned.Done()
	assert.Empty(t, reported, "an epoch is reported only once it is durable")
	results <- nil
	assert.Equal(t, 1, <-reported)

	results <- store.ErrFull
	err = <-done
	assert.ErrorIs(t, err, store.ErrFull)
	assert.ErrorContains(t, err, "epoch 2")
	assert.Empty(t, reported)
	commit, err := embedding.ReadCommit(memory)
	require.NoError(t, err)
	assert.EqualValues(t, stepsInAnEpoch, commit.Step)
}

// Stores hold this value, so a later release must write the same for the same run, or none could be resumed.
func TestTheCommittedValueIsStable(t *testing.T) {
	cfg := smallConfig()
	cfg.Commit = true
	set := &ratings.Set{Rows: []ratings.Rating{{Value: 4}, {User: 1, Value: 2.5}}, Users: 2, Items: 1}
	_, err := Run(t.Context(), acctest.Open(t, acctest.Target{Open: auto.Open}), set, cfg)
	require.NoError(t, err)
	commit, err := embedding.ReadCommit(cfg.Store)
	require.NoError(t, err)
	assert.JSONEq(t, `{"model": "suri/matrix-factorisation/1", "rows": 2, "dim": 5, "lr": 0.05, "batch": 100, "seed": 3, "epoch": 2,
		"ratings": "c9e5ad16c00b323ea2ec347f49e3fc9ac64db3b311289bf2f14c6d6f2ee360a7"}`, string(commit.Value))
}

func TestAllRanksDivergeTogether(t *testing.T) {
	a := acctest.Open(t, acctest.Target{Open: auto.Open})
	require.NoError(t, comm.Run(t.Context(), 3, func(c *comm.Comm) error {
		cfg := smallConfig()
		cfg.LearningRate, cfg.Commit, cfg.Ranks = 1e30, true, c
		_, err := Run(t.Context(), a, ratings.Generate(1, 500, 20, 50), cfg)
		assert.ErrorIs(t, err, ErrDiverged)
		return nil
	}))
}
