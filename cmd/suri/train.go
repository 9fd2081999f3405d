package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/cmd/suri/internal/train"
	"github.com/suri/suri/embedding/store"
)

func init() {
	register(&command{
		name:     "train",
		summary:  "train a recommender through sharded, tiered embedding tables",
		operands: "[FILE]",
		maxArgs:  1,
		details: `
Trains a matrix factorisation on the ratings in FILE, and measures it on every
tenth of them. FILE is a text table with a user, an item and a rating in each
row; it may be gzipped, and - means standard input. Without FILE, it trains on
ratings that it generates. Cache sizes, shards and the number of ranks change the
speed, never the result. Built with -tags mpi, it shares the work among mpirun's ranks.`,
		example: `
suri train ratings.csv --epochs 20 --store model
suri train ratings.csv --epochs 30 --store model --resume`,
		define: func(flags *pflag.FlagSet) action { return newTrainJob(flags).run },
	})
}

// Limits of the flags, far above any use.
const (
	maxDim    = 4096
	maxBatch  = 1 << 20
	maxShards = 256
	maxLR     = 1e6
	minLR     = 1e-12
)

// A trainJob is what a "suri train" command line asks for.
type trainJob struct {
	config  train.Config
	columns ratings.Columns
	store   location
	resume  bool
	trace   string
	json    bool
}

func newTrainJob(flags *pflag.FlagSet) *trainJob {
	j := new(trainJob)
	c := &j.config
	flags.IntVar(&c.Dim, "dim", 32, "give each user and item a vector of `N` numbers")
	flags.IntVar(&c.Epochs, "epochs", 10, "make `N` passes in all, counting resumed ones")
	flags.Float64Var(&c.LearningRate, "lr", 0.05, "learning `RATE` of row-wise Adagrad")
	flags.IntVar(&c.Batch, "batch", 1024, "learn from `N` ratings at a time")
	flags.Uint64Var(&c.Seed, "seed", 1, "draw first values and shuffles from seed `N`")
	flags.IntVar(&c.Shards, "shards", 2, "split each table into `N` shards")
	flags.IntVar(&c.L1Rows, "l1-rows", 1024, "cache `N` rows in all in device memory; 0 keeps every row there")
	flags.IntVar(&c.L2Rows, "l2-rows", 4096, "cache `N` rows in all in host memory; 0 means no such cache")
	flags.Func("store", "commit each epoch to `DIR` or valkey://HOST:PORT (default: a temporary folder)", j.store.Set)
	flags.BoolVar(&j.resume, "resume", false, "continue from the store's last commit, if it has one")
	flags.Func("columns", columnsUsage, j.columns.Set)
	flags.Func("trace", "write a timeline for Perfetto to `FILE`", func(name string) error {
		if j.trace = name; name == "" {
			return errors.New("want a file name")
		}
		return nil
	})
	flags.BoolVar(&j.json, "json", false, "print the summary as one JSON object")
	return j
}

func (j *trainJob) validate(args []string) error {
	c := &j.config
	switch {
	case j.resume && j.store == "":
		return usageErrorf("--resume needs --store, to say where the earlier run is")
	case j.columns != ratings.Columns{} && len(args) == 0:
		return usageErrorf("--columns needs a FILE, or - for standard input")
	case holdsOtherThanTrace(j.trace):
		return usageErrorf("--trace would overwrite %s, which is not a trace", j.trace)
	}
	return cmp.Or(
		j.store.check("--store"),
		between("dim", c.Dim, 1, maxDim),
		atLeast("epochs", c.Epochs, 1),
		between("lr", c.LearningRate, minLR, maxLR),
		between("batch", c.Batch, 1, maxBatch),
		between("shards", c.Shards, 1, maxShards),
		atLeast("l1-rows", c.L1Rows, 0),
		atLeast("l2-rows", c.L2Rows, 0),
	)
}

func (j *trainJob) run(ctx context.Context, con console, args []string) error {
	if err := j.validate(args); err != nil {
		return err
	}
	err := j.train(ctx, con, args)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && j.store == "":
		return errors.New("interrupted; nothing was kept. With --store DIR, a run can be resumed")
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted; %s keeps every epoch that was reported. To continue, repeat the command with --resume", j.store)
	case errors.Is(err, train.ErrDiverged):
		return fmt.Errorf("%w: try a smaller --lr than %g", err, j.config.LearningRate)
	case errors.Is(err, store.ErrMismatch):
		return fmt.Errorf("cannot resume from %s: %w. Repeat the earlier command, or name another --store", j.store, err)
	}
	return err
}

func (j *trainJob) train(ctx context.Context, con console, args []string) (err error) {
	cfg, rank, nodeRank := j.config, 0, 0
	if cfg.Ranks = con.ranks; cfg.Ranks != nil {
		rank, nodeRank = cfg.Ranks.Rank(), cfg.Ranks.NodeRank()
	}
	a, err := auto.OpenNth(nodeRank)
	if err != nil {
		return err
	}
	defer a.Close()
	defer context.AfterFunc(ctx, func() { _ = a.Shutdown(ctx) })() // drops the queued steps

	set, err := j.load(ctx, con, a, &cfg, args)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, cfg.Store.Close()) }()
	cfg.OpenStore = func(ctx context.Context, rank int) (store.Store, error) { return j.store.ofRank(rank).reopen(ctx) }
	cfg.Commit = j.store != ""
	cfg.Progress = func(e train.Epoch) { printEpoch(con.stderr, e, cfg.Epochs) }

	if rank > 0 {
		j.trace = ""
	}
	stopTrace, err := startTrace(a, j.trace)
	if err != nil {
		return err
	}
	start := time.Now()
	result, err := train.Run(ctx, a, set, cfg)
	elapsed := time.Since(start)
	if err := cmp.Or(err, stopTrace()); err != nil {
		return err
	}

	s := summarize(a.Info(), set, cfg, result, elapsed)
	if j.json {
		return printJSON(con.stdout, s)
	}
	return s.print(con.stdout)
}

// load returns the ratings, and opens this rank's store. Only rank 0 reads the file. The others wait
// until it has accepted its store, within whose folder theirs lie.
func (j *trainJob) load(ctx context.Context, con console, a acc.Accelerator, cfg *train.Config, args []string) (set *ratings.Set, err error) {
	if cfg.Ranks != nil && cfg.Ranks.Rank() > 0 {
		set, stored, err := train.Share(ctx, a, cfg.Ranks, nil, 0)
		switch own := j.store.ofRank(cfg.Ranks.Rank()); {
		case err != nil:
		case cfg.Ranks.Rank() < stored:
			cfg.Store, err = own.reopen(ctx)
		default:
			cfg.Store, err = own.open(ctx)
		}
		return set, err
	}
	if set, err = loadRatings(ctx, con, args, j.columns); err != nil {
		return nil, err
	}
	if cfg.Store, err = j.store.open(ctx); err != nil {
		return nil, err
	}
	if err = j.checkStore(con, set, *cfg); err == nil && cfg.Ranks != nil {
		_, _, err = train.Share(ctx, a, cfg.Ranks, set, storedRanks(cfg.Store))
	}
	if err != nil {
		return nil, errors.Join(err, cfg.Store.Close())
	}
	return set, nil
}

// checkStore refuses a store that holds data, unless the job is to resume it and can.
func (j *trainJob) checkStore(con console, set *ratings.Set, cfg train.Config) error {
	if !holdsData(cfg.Store) {
		return nil
	}
	if !j.resume {
		return fmt.Errorf("%s already holds data: add --resume to continue from it, or name another --store", j.store)
	}
	epochs, err := train.StoredEpochs(set, cfg)
	if err != nil {
		return err
	}
	fmt.Fprintf(con.stderr, "%s holds epoch %d\n", j.store, epochs)
	return nil
}
