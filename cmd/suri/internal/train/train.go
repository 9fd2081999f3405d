package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

// Settings are the choices that shape the result. A resumed run must keep them.
type Settings struct {
	Dim          int     `json:"dim"`
	LearningRate float64 `json:"lr"`
	Batch        int     `json:"batch"`
	Seed         uint64  `json:"seed"`
}

// A Config describes a run.
type Config struct {
	Settings
	Epochs int // in all, counting those that the store already holds

	Shards         int
	L1Rows, L2Rows int
	Store          store.Store // a run continues from its last commit, if it has one
	Commit         bool        // commit each epoch

	Progress func(Epoch) // if not nil, called after each epoch and its commit
}

// An Epoch reports one pass over the training ratings.
type Epoch struct {
	Number    int
	TrainRMSE float64 // of each rating just before it was learned
	TestRMSE  float64 // NaN if there are too few ratings to hold one out
	Elapsed   time.Duration
}

// A Result describes the trained model.
type Result struct {
	TestRMSE     float64 // as in Epoch
	MeanRMSE     float64 // the same for always predicting the mean
	Checksum     string  // of every row's weights and optimizer state, in key order
	ResumedEpoch int     // the epochs that the store held at the start
	Stats        embedding.Stats
}

// ErrDiverged reports a model whose error is no longer finite.
var ErrDiverged = errors.New("training diverged")

// Run trains on set until cfg.Epochs are done or ctx ends.
func Run(ctx context.Context, a acc.Accelerator, set *ratings.Set, cfg Config) (result Result, err error) {
	state, err := resume(cfg, set)
	if err != nil {
		return result, err
	}
	result.ResumedEpoch = state.Epoch

	data := split(set)
	m, err := openModel(ctx, a, data, cfg)
	if err != nil {
		return result, err
	}
	defer func() { err = cmp.Or(err, m.close()) }()

	for state.Epoch < cfg.Epochs {
		state.Epoch++
		epoch, err := runEpoch(ctx, m, state, cfg.Commit)
		if err != nil {
			return result, fmt.Errorf("epoch %d: %w", state.Epoch, err)
		}
		if result.TestRMSE = epoch.TestRMSE; cfg.Progress != nil {
			cfg.Progress(epoch)
		}
	}
	if result.ResumedEpoch == cfg.Epochs {
		if result.TestRMSE, err = m.evaluate(ctx); err != nil {
			return result, err
		}
	}
	result.MeanRMSE = data.meanRMSE()
	if result.Stats, err = m.tables.Stats(ctx); err != nil {
		return result, err
	}
	result.Checksum, err = m.checksum(ctx)
	return result, err
}

func runEpoch(ctx context.Context, m *model, state progress, commit bool) (e Epoch, err error) {
	start := time.Now()
	e.Number = state.Epoch
	if e.TrainRMSE, err = m.learn(ctx, shuffled(m.data.training, state.Seed, state.Epoch)); err != nil {
		return e, err
	}
	if e.TestRMSE, err = m.evaluate(ctx); err != nil {
		return e, err
	}
	if commit {
		err = state.commit(ctx, m.tables)
	}
	e.Elapsed = time.Since(start)
	return e, err
}
