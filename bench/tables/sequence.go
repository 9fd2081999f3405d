package tables

import (
	"errors"
	"math"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func init() {
	harness.Register(harness.Workload{Name: "embedding/sequence/sgd", Setup: sequence(embedding.SGD, false)})
	harness.Register(harness.Workload{Name: "embedding/sequence/adagrad", Setup: sequence(embedding.RowwiseAdagrad, false)})
	harness.Register(harness.Workload{Name: "embedding/sequence/adam", Setup: sequence(embedding.Adam, false)})
	harness.Register(harness.Workload{Name: "embedding/sequence/tiered", Setup: sequence(embedding.SGD, true)})
}

const (
	sequenceTables  = 10
	sequenceBatches = 4 // used in turn; each is far larger than any processor's cache
)

// powerLaw returns an id below rows. In a batch, about a third of them are distinct.
func powerLaw(env *harness.Env, rows int) int64 {
	const g = -0.05
	return int64(math.Pow(env.Rand.Float64()*(math.Pow(float64(rows), g)-1)+1, 1/g))
}

// sequence is a training step of ten tables with no pooling. With tiers, every row is in L1.
func sequence(method embedding.Method, tiered bool) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (harness.Case, error) {
		rows, perTable := env.Size(1_677_721, 800), env.Size(104_857, 40)
		if !env.CUDA() {
			rows, perTable = rows/8, perTable/8
		}
		cfg := embedding.Config{Pooling: embedding.None, Optimizer: embedding.Optimizer{Method: method, LearningRate: learningRate}}
		for range sequenceTables {
			cfg.Tables = append(cfg.Tables, embedding.Table{Rows: int64(rows), Width: width})
		}
		n := sequenceTables * perTable
		if tiered {
			cfg.L1Rows, cfg.L2Rows, cfg.Store = sequenceBatches*n, n/8, store.NewMemory()
		}
		t, err := open(env, cfg)
		if err != nil {
			return harness.Case{}, err
		}

		// The first table's row 1 is the most popular, and is followed in plain Go.
		out, grad := harness.Alloc[float32](env, n*width), harness.Alloc[float32](env, n*width)
		launchNoise(env.Stream, acc.Over(grad.Len()), grad)
		var batches [sequenceBatches]embedding.Batch
		var sums [sequenceBatches][width]float64
		for b := range batches {
			ids := make([]int64, n)
			for i := range ids {
				if ids[i] = powerLaw(env, rows); i < perTable && ids[i] == 1 || i == 0 {
					ids[i] = 1
					for k := range width {
						sums[b][k] += float64(noiseAt(i*width + k))
					}
				}
			}
			batches[b].IDs = harness.Upload(env, ids)
			env.Stream.Fail(t.Lookup(env.Stream, out, batches[b]))
		}
		start, errRead := readRows(env, t, 0, []int64{1})
		warm, errStats := t.Stats(env.Ctx)

		run := env.Timed(func() { step(env, t, batches[t.Step()%sequenceBatches], out, grad) })
		check := func() error {
			env.Stream.Fail(t.Lookup(env.Stream, out, batches[0]))
			got, errOut := harness.Download(env, out.Slice(0, width))
			stats, err := t.Stats(env.Ctx)
			if err = errors.Join(errOut, err); err != nil {
				return err
			}
			if stats.L1.Lookups-stats.L1.Hits != warm.L1.Lookups-warm.L1.Hits {
				return errors.New("a row was not in L1")
			}
			return near("row 1", got, follow(method, start, &sums, t.Step()), 1e-3)
		}
		return harness.Case{Ours: harness.Contender{Run: run, Check: check}}, errors.Join(errRead, errStats)
	}
}

// follow returns a row after so many steps, given its gradient in each batch.
func follow(method embedding.Method, start []float32, sums *[sequenceBatches][width]float64, steps int64) []float32 {
	row := slices.Clone(start)
	var m, v [width]float64
	var accumulator float64
	for i := range steps {
		gradient, t := &sums[i%sequenceBatches], float64(i+1)
		for _, g := range gradient {
			accumulator += g * g / width
		}
		for k, g := range gradient {
			switch method {
			case embedding.RowwiseAdagrad:
				g /= math.Sqrt(accumulator) + 1e-8
			case embedding.Adam:
				m[k], v[k] = 0.9*m[k]+0.1*g, 0.999*v[k]+0.001*g*g
				g = m[k] / (1 - math.Pow(0.9, t)) / (math.Sqrt(v[k]/(1-math.Pow(0.999, t))) + 1e-8)
			}
			row[k] -= float32(learningRate * g)
		}
	}
	return row
}

// noiseAt returns a number from -0.5 to 0.5 that looks random.
func noiseAt(i int) float32 {
	return device.Uniform(device.Philox([4]uint32{uint32(i)}, [2]uint32{})[0]) - 0.5
}

//suri:kernel
func noise(t *device.Thread, x []float32) {
	for i := range t.Grid(len(x)) {
		x[i] = noiseAt(i)
	}
}
