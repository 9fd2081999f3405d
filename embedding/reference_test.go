package embedding_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
)

// A model is embedding tables in plain float64.
type model struct {
	cfg  embedding.Config
	rows [][]modelRow
	step float64
}

type modelRow struct {
	w, m, v       []float64
	moment, steps float64
}

func newModel(cfg embedding.Config, start contents) *model {
	m := &model{cfg: cfg}
	for i, table := range cfg.Tables {
		rows := make([]modelRow, table.Rows)
		for id := range rows {
			rows[id] = modelRow{m: make([]float64, table.Width), v: make([]float64, table.Width)}
			for _, w := range start.weights[i][id*table.Width:][:table.Width] {
				rows[id].w = append(rows[id].w, float64(w))
			}
		}
		m.rows = append(m.rows, rows)
	}
	return m
}

// eachID visits every id that is not pruned, with its row, its factor and its place in the output.
func (m *model) eachID(b batch, visit func(position int, row *modelRow, factor float64, at int)) {
	tables := features(m.cfg)
	var side, column, bag, packed int
	for _, table := range tables {
		side += m.cfg.Tables[table].Width
	}
	for f, table := range tables {
		width, samples := m.cfg.Tables[table].Width, (len(b.offsets)-1)/len(tables)
		if b.sizes != nil {
			samples = b.sizes[f]
		}
		for sample := range samples {
			lo, hi := int(b.offsets[bag]), int(b.offsets[bag+1])
			for j := lo; j < hi; j++ {
				factor, at := 1.0, sample*side+column
				if len(b.weights) > 0 {
					factor = float64(b.weights[j])
				}
				if m.cfg.Pooling == embedding.Mean {
					factor /= float64(hi - lo)
				}
				if m.cfg.Pooling == embedding.None {
					at = j * width
				} else if b.sizes != nil {
					at = packed
				}
				if b.ids[j] != -1 {
					visit(j, &m.rows[table][b.ids[j]], factor, at)
				}
			}
			bag, packed = bag+1, packed+width
		}
		column += width
	}
}

// train returns the output and the gradient of the weights, and updates the rows.
func (m *model) train(b batch) (out, weightGrads []float64) {
	out, weightGrads = make([]float64, len(b.grad)), make([]float64, len(b.ids))
	sums := map[*modelRow][]float64{}
	m.eachID(b, func(j int, row *modelRow, factor float64, at int) {
		if sums[row] == nil {
			sums[row] = make([]float64, len(row.w))
		}
		for k, w := range row.w {
			g := float64(b.grad[at+k])
			out[at+k] += factor * w
			weightGrads[j] += g * w
			if limit := float64(m.cfg.Optimizer.MaxGradient); limit > 0 {
				g = max(min(g, limit), -limit)
			}
			sums[row][k] += factor * g
		}
	})
	m.step++
	for row, g := range sums {
		m.update(row, g)
	}
	return out, weightGrads
}

func meanSquare(x []float64) (mean float64) {
	for _, v := range x {
		mean += v * v / float64(len(x))
	}
	return mean
}

func (m *model) update(row *modelRow, g []float64) {
	o := m.cfg.Optimizer
	lr, eps, decay := float64(o.LearningRate), float64(o.Epsilon), float64(o.WeightDecay)
	switch o.Method {
	case embedding.SGD:
		for k := range g {
			row.w[k] -= lr * g[k]
		}
	case embedding.RowwiseAdagrad:
		h := make([]float64, len(g))
		for k := range g {
			if h[k] = g[k]; o.Decay == embedding.L2Decay {
				h[k] += decay * row.w[k]
			}
		}
		row.moment += meanSquare(h)
		rate := lr / (math.Sqrt(row.moment) + eps)
		keep := map[embedding.Decay]float64{embedding.NoDecay: 1, embedding.L2Decay: 1 - rate*decay, embedding.DecoupledDecay: 1 - lr*decay}[o.Decay]
		for k := range g {
			row.w[k] = keep*row.w[k] - rate*g[k]
		}
		if norm := math.Sqrt(meanSquare(row.w) * float64(len(g))); o.MaxNorm > 0 && norm > float64(o.MaxNorm) {
			for k := range g {
				row.w[k] *= float64(o.MaxNorm) / norm
			}
		}
	default:
		const beta1, beta2 = float64(float32(0.9)), float64(float32(0.999))
		step := m.step
		if row.steps++; o.RowSteps {
			step = row.steps
		}
		row.moment = beta2*row.moment + (1-beta2)*meanSquare(g)
		for k := range g {
			row.m[k] = beta1*row.m[k] + (1-beta1)*g[k]
			if row.v[k] = beta2*row.v[k] + (1-beta2)*g[k]*g[k]; o.Method == embedding.PartialRowwiseAdam {
				row.v[k] = row.moment
			}
			first, second := row.m[k]/(1-math.Pow(beta1, step)), row.v[k]/(1-math.Pow(beta2, step))
			row.w[k] -= lr * (first/(math.Sqrt(second)+eps) + decay*row.w[k])
		}
	}
}

// table returns a table's weights and state in the order of ReadRows.
func (m *model) table(i int) (weights, state []float64) {
	for _, row := range m.rows[i] {
		weights = append(weights, row.w...)
		switch m.cfg.Optimizer.Method {
		case embedding.RowwiseAdagrad:
			state = append(state, row.moment)
		case embedding.Adam:
			state = append(append(state, row.m...), row.v...)
		case embedding.PartialRowwiseAdam:
			state = append(append(state, row.moment), row.m...)
		}
		if m.cfg.Optimizer.RowSteps {
			state = append(state, row.steps)
		}
	}
	return weights, state
}

// requireNear compares by the error's norm relative to that of want.
func requireNear(t *testing.T, want []float64, got []float32, tolerance float64, what string) {
	t.Helper()
	require.Len(t, got, len(want), what)
	errs := make([]float64, len(want))
	for i := range want {
		errs[i] = float64(got[i]) - want[i]
	}
	require.LessOrEqual(t, math.Sqrt(meanSquare(errs)), tolerance*math.Sqrt(meanSquare(want)), what)
}

// requireAgrees trains tables and a model on the same batches.
func requireAgrees(t *testing.T, a acc.Accelerator, cfg embedding.Config, batches ...batch) {
	t.Helper()
	tolerance := map[embedding.Precision]float64{embedding.Float32: 3e-5, embedding.Float16: 3e-3}[cfg.Precision]
	tables := open(t, a, cfg)
	m, r := newModel(cfg, readAll(t, tables, cfg)), run{cfg: cfg}
	for _, b := range batches {
		r.steps = append(r.steps, step{batch: b})
	}
	results := r.play(t, a, tables)
	for _, b := range batches {
		out, weightGrads := m.train(b)
		requireNear(t, out, results[0], tolerance, "output")
		if results = results[1:]; cfg.Pooling == embedding.Sum && len(b.weights) > 0 {
			requireNear(t, weightGrads, results[0], tolerance, "gradient of the weights")
			results = results[1:]
		}
	}
	got := readAll(t, tables, cfg)
	for i := range cfg.Tables {
		weights, state := m.table(i)
		requireNear(t, weights, got.weights[i], tolerance, "weights")
		requireNear(t, state, got.state[i], tolerance, "state")
	}
	require.NoError(t, tables.Close())
}

func TestAgreesWithFloat64(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for seed := range uint64(scaled(a, 96, 4)) {
			r := rand.New(rand.NewPCG(seed, 4))
			cfg := randomModel(r, seed)
			cfg.Shards = 1 + r.IntN(scaled(a, 3, 1))
			t.Logf("seed %d", seed)
			requireAgrees(t, a, cfg, randomBatch(r, cfg, 9, 6), randomBatch(r, cfg, 9, 6), randomBatch(r, cfg, 9, 6))
		}
	})
}

func TestAnyWidth(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for i, width := range []int{1, 3, 128, 1028, 4096} {
			t.Run(fmt.Sprint(width), func(t *testing.T) {
				for variant := range scaled(a, 8, 1) {
					r := rand.New(rand.NewPCG(uint64(width), uint64(variant)))
					cfg := embedding.Config{
						Tables: []embedding.Table{{Rows: 9, Width: width}}, Pooling: embedding.Pooling((i + variant) % 3),
						Precision: embedding.Precision(variant / 4), L1Rows: 4 * (variant % 2),
						Optimizer: randomOptimizer(r, embedding.Method((i+variant+2)%4)),
					}
					requireAgrees(t, a, cfg, randomBatch(r, cfg, 4, 5), randomBatch(r, cfg, 4, 5))
				}
			})
		}
	})
}

// Rows that occur hundreds of times have their gradients summed in chunks.
func TestPopularRows(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		for seed := range uint64(scaled(a, 12, 1)) {
			r := rand.New(rand.NewPCG(seed, 5))
			cfg := randomModel(r, seed)
			for i := range cfg.Tables {
				cfg.Tables[i].Rows = 6
			}
			b := randomBatch(r, cfg, scaled(a, 300, 60), 8)
			require.Greater(t, len(b.ids), 64*len(cfg.Tables))
			requireAgrees(t, a, cfg, b)
		}
	})
}
