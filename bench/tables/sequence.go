package tables

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func init() {
	harness.Register(harness.Workload{Name: "embedding/sequence/sgd", Setup: sequenceStep(embedding.SGD, false)})
	harness.Register(harness.Workload{Name: "embedding/sequence/adagrad", Setup: sequenceStep(embedding.RowwiseAdagrad, false)})
	harness.Register(harness.Workload{Name: "embedding/sequence/adam", Setup: sequenceStep(embedding.Adam, false)})
	harness.Register(harness.Workload{Name: "embedding/sequence/tiered", Setup: sequenceStep(embedding.SGD, true)})
}

const sequenceTables = 10

// draw sets ids to a step's batch, by a power law below rows. About a third of them are distinct.
//
//suri:kernel
func draw(t *device.Thread, ids []int64, rows int, step int64) {
	const g = -0.05
	span := device.Pow(float64(rows), g) - 1
	for i := range t.Grid(len(ids)) {
		x := float64(device.Philox([4]uint32{uint32(i), uint32(step)}, [2]uint32{1})[0]) * 0x1p-32
		ids[i] = min(int64(device.Pow(x*span+1, 1/g)), int64(rows-1))
	}
}

// A sequence is ten tables with no pooling, and the buffers of their steps.
type sequence struct {
	env            *harness.Env
	tables         *embedding.Tables
	rows, perTable int
	batch          embedding.Batch
	out, grad      acc.Buffer[float32]
}

// sequenceStep is a training step on fresh ids. With tiers, every row is in L1.
func sequenceStep(method embedding.Method, tiered bool) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (harness.Case, error) {
		q, err := newSequence(env, method, tiered)
		if err != nil {
			return harness.Case{}, err
		}
		start, errRead := readRows(env, q.tables, 0, []int64{1})
		warm, errStats := q.tables.Stats(env.Ctx)

		timed := env.Timed(func() { step(env, q.tables, q.batch, q.out, q.grad) })
		run := func() (time.Duration, error) {
			q.draw(q.tables.Step())
			if err := env.Stream.Sync(env.Ctx); err != nil {
				return 0, err
			}
			return timed()
		}
		figures := map[string]float64{}
		check := func() error {
			stats, err := q.tables.Stats(env.Ctx)
			if err != nil {
				return err
			}
			if stats.L1.Misses != warm.L1.Misses {
				return errors.New("a row was not in L1")
			}
			if tiered {
				figures["distinct_keys"] = float64((stats.L1.Hits - warm.L1.Hits) / q.tables.Step())
			}
			return q.check(method, start)
		}
		c := harness.Case{Ours: harness.Contender{Run: run, Check: check}, Figures: func() map[string]float64 { return figures }}
		return c, errors.Join(errRead, errStats)
	}
}

func newSequence(env *harness.Env, method embedding.Method, tiered bool) (*sequence, error) {
	q := &sequence{env: env, rows: env.Size(1_677_721, 800), perTable: env.Size(104_857, 400)}
	if !env.CUDA() {
		q.rows, q.perTable = q.rows/8, q.perTable/8
	}
	cfg := embedding.Config{Pooling: embedding.None, Optimizer: embedding.Optimizer{Method: method, LearningRate: learningRate}}
	for range sequenceTables {
		cfg.Tables = append(cfg.Tables, embedding.Table{Rows: int64(q.rows), Width: width})
	}
	n := sequenceTables * q.perTable
	if tiered {
		cfg.L1Rows, cfg.L2Rows, cfg.Store = sequenceTables*q.rows/4*5, n/8, store.NewMemory()
	}
	var err error
	if q.tables, err = open(env, cfg); err != nil {
		return nil, err
	}
	q.batch.IDs, q.out, q.grad = harness.Alloc[int64](env, n), harness.Alloc[float32](env, n*width), harness.Alloc[float32](env, n*width)
	launchNoise(env.Stream, acc.Over(q.grad.Len()), q.grad)
	for first := 0; tiered && first < q.rows; first += q.perTable {
		ids := make([]int64, n)
		for i := range ids {
			ids[i] = int64(min(first+i%q.perTable, q.rows-1))
		}
		acc.Upload(env.Stream, q.batch.IDs, ids)
		env.Stream.Fail(q.tables.Lookup(env.Stream, q.out, q.batch))
	}
	return q, nil
}

func (q *sequence) draw(step int64) {
	launchDraw(q.env.Stream, acc.Over(q.batch.IDs.Len()), q.batch.IDs, q.rows, step)
}

// check follows the first table's row 1, which is the most popular, through every step in plain Go.
func (q *sequence) check(method embedding.Method, start []float32) error {
	grad, err := harness.Download(q.env, q.grad.Slice(0, q.perTable*width))
	if err != nil {
		return err
	}
	var sums [][width]float64
	for step := range q.tables.Step() {
		q.draw(step)
		ids, err := harness.Download(q.env, q.batch.IDs.Slice(0, q.perTable))
		if err != nil {
			return err
		}
		if !slices.Contains(ids, 1) {
			return fmt.Errorf("step %d did not have row 1", step)
		}
		var sum [width]float64
		for i, id := range ids {
			for k := 0; id == 1 && k < width; k++ {
				sum[k] += float64(grad[i*width+k])
			}
		}
		sums = append(sums, sum)
	}
	acc.Fill(q.env.Stream, q.batch.IDs.Slice(0, 1), 1)
	q.env.Stream.Fail(q.tables.Lookup(q.env.Stream, q.out, q.batch))
	got, err := harness.Download(q.env, q.out.Slice(0, width))
	if err != nil {
		return err
	}
	return near("row 1", got, follow(method, start, sums), 1e-3)
}

// follow returns a row after the steps, given its gradient in each.
func follow(method embedding.Method, start []float32, sums [][width]float64) []float32 {
	row := slices.Clone(start)
	var m, v [width]float64
	var accumulator float64
	for i := range sums {
		gradient, t := &sums[i], float64(i+1)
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
