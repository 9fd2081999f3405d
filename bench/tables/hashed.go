package tables

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func init() { harness.Register(harness.Workload{Name: "embedding/hashed", Setup: hashedStep}) }

// hash spreads a rank over all 64 bits, as a real id would be.
func hash(rank int64) int64 { return int64(rand.NewPCG(uint64(rank), 0).Uint64() &^ 1) }

// hashedStep compares pooled steps on hashed ids with the same steps on dense ones. There are 26
// tables, bags of 5 to 20 ids by Zipf's law, and an L1 that holds every row.
func hashedStep(env *harness.Env) (harness.Case, error) {
	features, samples, rows := env.Size(26, 2), env.Size(acc.Tune(env.Acc, 256, 4096), 8), int64(env.Size(acc.Tune(env.Acc, 4000, 60_000), 50))
	zipf := rand.NewZipf(env.Rand, 1.05, 1, uint64(rows-1))
	var batches [2][]embedding.Batch // dense, and hashed
	for range env.Size(8, 2) {
		var ranks, hashes []int64
		offsets := []int32{0}
		for range features * samples {
			for range 5 + env.Rand.IntN(16) {
				rank := int64(zipf.Uint64())
				ranks, hashes = append(ranks, rank), append(hashes, hash(rank))
			}
			offsets = append(offsets, int32(len(ranks)))
		}
		for i, ids := range [][]int64{ranks, hashes} {
			batches[i] = append(batches[i], embedding.Batch{IDs: harness.Upload(env, ids), Offsets: harness.Upload(env, offsets)})
		}
	}
	grad := harness.Upload(env, harness.Uniform[float32](env, features*samples*width))
	var runs [2]func() (time.Duration, error)
	var outs [2]acc.Buffer[float32]
	for i, table := range []embedding.Table{{Rows: rows}, {Hashed: true}} {
		cfg := embedding.Config{Optimizer: embedding.Optimizer{Method: embedding.RowwiseAdagrad}, L1Rows: 2 * features * int(rows), Store: store.NewMemory()}
		table.Width, table.Init.Zeros = width, width // initial values follow the id
		cfg.Tables = slices.Repeat([]embedding.Table{table}, features)
		t := harness.Must(open(env, cfg))
		outs[i] = harness.Alloc[float32](env, grad.Len())
		runs[i] = cycle(env, t, batches[i], outs[i], grad)
		harness.Must(runs[i]()) // fills L1
	}
	check := func() error {
		return harness.Holds(env, outs[1], harness.Must(harness.Download(env, outs[0])))
	}
	return harness.Case{
		Ours:     harness.Contender{Run: runs[1], Check: check},
		Baseline: harness.Contender{Name: "dense ids", Run: runs[0], Check: harness.IsReference},
	}, nil
}

// cycle returns a Run that trains once on each batch, with the next one prefetched, and gives the
// time of one step.
func cycle(env *harness.Env, t *embedding.Tables, batches []embedding.Batch, out, grad acc.Buffer[float32]) func() (time.Duration, error) {
	s := env.Stream
	s.Fail(t.Prefetch(s, batches[0]))
	run := env.Timed(func() {
		for i := range batches {
			step(env, t, batches[(i+1)%len(batches)], out, grad)
		}
	})
	return func() (time.Duration, error) {
		elapsed, err := run()
		return elapsed / time.Duration(len(batches)), err
	}
}
