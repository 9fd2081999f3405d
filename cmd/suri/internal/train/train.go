package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/event"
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

	// These are as in [embedding.Config]. Each rank takes a run of every batch, and Shards is ignored.
	Ranks     *comm.Comm
	OpenStore func(ctx context.Context, rank int) (store.Store, error)

	Progress func(Epoch) // if not nil, called for each epoch in turn once it is committed, on another goroutine
}

// An Epoch reports one pass over the training ratings.
type Epoch struct {
	Number    int
	TrainRMSE float64       // of each rating just before it was learned
	TestRMSE  float64       // NaN if there are too few ratings to hold one out
	Elapsed   time.Duration // without the commit
}

// A Result describes the trained model.
type Result struct {
	TestRMSE     float64 // as in Epoch
	MeanRMSE     float64 // the same for always predicting the mean
	Checksum     string  // of every row's weights and optimizer state, in key order
	ResumedEpoch int     // the epochs that the store held at the start
	Stats        embedding.Stats
}

// ErrDiverged reports a model whose error, gradients or rows are no longer finite. It is not committed.
var ErrDiverged = errors.New("training diverged")

// Run trains on set until cfg.Epochs are done or ctx ends.
func Run(ctx context.Context, a acc.Accelerator, set *ratings.Set, cfg Config) (result Result, err error) {
	state, err := resumeTogether(ctx, a, cfg, set)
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

	if result.TestRMSE, err = runEpochs(ctx, m, state, cfg); errors.Is(err, embedding.ErrNonFinite) {
		return result, fmt.Errorf("%w: %w", ErrDiverged, err)
	} else if err != nil {
		return result, err
	}
	if result.ResumedEpoch == cfg.Epochs {
		if result.TestRMSE, err = m.evaluate(ctx); err != nil {
			return result, err
		}
	}
	result.MeanRMSE = data.meanRMSE()
	if result.Stats, err = m.stats(ctx); err != nil {
		return result, err
	}
	result.Checksum, err = m.checksum(ctx)
	return result, err
}

// runEpochs trains from state on, and returns the last test RMSE. Each epoch is
// committed while the next is trained, and reported once it is durable.
func runEpochs(ctx context.Context, m *model, state progress, cfg Config) (testRMSE float64, err error) {
	var previous errgroup.Group
	for state.Epoch < cfg.Epochs {
		state.Epoch++
		epoch, err := runEpoch(ctx, m, state)
		if err == nil && !cfg.Commit { // a commit has the same check
			err = m.checkRows(ctx)
		}
		if err := previous.Wait(); err != nil {
			return 0, err
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, fmt.Errorf("epoch %d: %w", epoch.Number, err)
		}
		var durable event.Event
		if cfg.Commit {
			durable = m.tables.StartCommit(state.encode())
		}
		previous.Go(func() error { return report(epoch, durable, cfg.Progress) })
		testRMSE = epoch.TestRMSE
	}
	return testRMSE, previous.Wait()
}

func runEpoch(ctx context.Context, m *model, state progress) (e Epoch, err error) {
	start := time.Now()
	e.Number = state.Epoch
	if e.TrainRMSE, err = m.learn(ctx, shuffled(m.data.training, state.Seed, state.Epoch)); err != nil {
		return e, err
	}
	e.TestRMSE, err = m.evaluate(ctx)
	e.Elapsed = time.Since(start)
	return e, err
}

// checkRows fails if an update has left a row with a NaN or an infinity, which the error need not show.
func (m *model) checkRows(ctx context.Context) error {
	stats, err := m.stats(ctx)
	if err == nil && stats.NonFiniteRows > 0 {
		return fmt.Errorf("%w: a row is no longer finite", ErrDiverged)
	}
	return err
}

// report waits for an epoch's commit, if it has one. It does so after an interrupt
// too, so that the last epoch reported is the one that the store holds.
func report(e Epoch, durable event.Event, progress func(Epoch)) error {
	if durable != nil {
		if err := durable.Wait(context.Background()); err != nil {
			return fmt.Errorf("epoch %d: %w", e.Number, err)
		}
	}
	if progress != nil {
		progress(e)
	}
	return nil
}
