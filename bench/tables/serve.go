package tables

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func init() {
	harness.Register(harness.Workload{Name: "embedding/serve", Backend: "cpu", Setup: serve})
}

const (
	servedTables, servedWidth, servedBag = 8, 32, 4
	clients                              = 64
)

// serve compares 64 goroutines that look up small requests in one reader with one goroutine that
// makes as many. A request is a bag of 4 hashed ids for each of 8 tables, and all are in the cache.
func serve(env *harness.Env) (harness.Case, error) {
	rows := env.Size(20_000, 50)
	reader := filledReader(env, rows)
	zipf := rand.NewZipf(env.Rand, 1.05, 1, uint64(rows-1))
	requests := make([]embedding.Request, env.Size(4096, 8))
	sums := make([]float32, len(requests)) // of the first bag
	for i := range requests {
		requests[i].Offsets = []int32{0}
		for j := range servedTables * servedBag {
			rank := int64(zipf.Uint64())
			requests[i].IDs = append(requests[i].IDs, hash(rank))
			if j < servedBag {
				sums[i] += float32(rank)
			}
			if (j+1)%servedBag == 0 {
				requests[i].Offsets = append(requests[i].Offsets, int32(j+1))
			}
		}
	}
	latencies := make([]time.Duration, clients*env.Size(1024, 8))
	errWrong := errors.New("an answer is not the sum of its rows")
	ask := func(first, end int) error {
		out := make([]float32, servedTables*servedWidth)
		for i := first; i < end; i++ {
			n, start := (i+first/7)%len(requests), time.Now()
			if _, err := reader.Lookup(env.Ctx, out, requests[n]); err != nil {
				return err
			}
			if latencies[i] = time.Since(start); out[0] != sums[n] {
				return errWrong
			}
		}
		return nil
	}
	run := func(goroutines int) func() (time.Duration, error) {
		return harness.WallTime(func() error {
			var all errgroup.Group
			each := len(latencies) / goroutines
			for g := range goroutines {
				all.Go(func() error { return ask(g*each, (g+1)*each) })
			}
			return all.Wait()
		})
	}
	var elapsed time.Duration
	var ofMany []time.Duration
	many := func() (_ time.Duration, err error) {
		elapsed, err = run(clients)()
		ofMany = append(ofMany[:0], latencies...)
		return elapsed, err
	}
	checked := func() error { return nil } // every answer is, as it comes
	return harness.Case{
		Ours:     harness.Contender{Run: many, Check: checked},
		Baseline: harness.Contender{Name: "one goroutine", Run: run(1), Check: checked},
		Figures: func() map[string]float64 {
			slices.Sort(ofMany)
			totals := reader.Stats()
			return map[string]float64{
				"requests_per_s": float64(len(ofMany)) / elapsed.Seconds(), "hit_rate": float64(totals.Hits) / float64(totals.Hits+totals.Misses),
				"median_us": ofMany[len(ofMany)/2].Seconds() * 1e6, "p99_us": ofMany[len(ofMany)*99/100].Seconds() * 1e6,
			}
		},
	}, nil
}

// filledReader serves tables in which every weight of a row is the rank of its id.
func filledReader(env *harness.Env, rows int) *embedding.Reader {
	cfg := embedding.Config{Tables: slices.Repeat([]embedding.Table{{Hashed: true, Width: servedWidth}}, servedTables), L1Rows: 1, Store: store.NewMemory()}
	t := harness.Must(open(env, cfg))
	var ids []int64
	var weights []float32
	for rank := range int64(rows) {
		ids, weights = append(ids, hash(rank)), append(weights, slices.Repeat([]float32{float32(rank)}, servedWidth)...)
	}
	for table := range servedTables {
		harness.Require(t.WriteKeys(env.Ctx, table, ids, weights, nil))
	}
	harness.Require(t.Commit(env.Ctx, nil))
	return harness.Closing(env, harness.Must(embedding.OpenReader(env.Ctx, embedding.ReaderConfig{Store: cfg.Store, CacheRows: 4 * servedTables * rows})))
}
