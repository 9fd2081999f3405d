package pooling

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/simulated"
)

// Package embedding compares these kernels with a version in float64.

func TestMain(m *testing.M) { acctest.Main(m) }

// Stores depend on these.
func TestLayouts(t *testing.T) {
	assert.Equal(t, Layout{-1, -1, -1, -1, 8}, Step{}.Layout(5, Float32))
	assert.Equal(t, Layout{4, -1, -1, -1, 8}, Step{Method: RowwiseAdagrad}.Layout(5, Float16))
	assert.Equal(t, Layout{-1, 8, 16, 24, 28}, Step{Method: Adam, RowSteps: true}.Layout(5, Float32))
	assert.Equal(t, Layout{8, 12, -1, -1, 20}, Step{Method: PartialRowwiseAdam}.Layout(5, Float32))
}

func TestStochasticRoundingIsUnbiased(t *testing.T) {
	const draws = 1 << 10
	for _, x := range []float32{0, 1, 1 + 0x1p-12, -(2 - 0x1p-12), 0x1p-26, -0x3p-26, 0x1p-14 - 0x1p-26, 65500} {
		var sum float64
		seen := map[device.Float16]bool{}
		for i := range draws {
			h := roundStochastic(x, float32(i)/draws)
			sum, seen[h] = sum+float64(h.Float32()), true
		}
		assert.Equal(t, float64(x), sum/draws)
		assert.LessOrEqual(t, len(seen), 2, "%g", x)
	}
	for _, x := range []float32{65510, 1e9, float32(math.Inf(-1))} {
		assert.Equal(t, device.ToFloat16(x), roundStochastic(x, 0))
	}
	assert.True(t, device.IsNaN(roundStochastic(float32(math.NaN()), 0).Float32()))
}

// An update of a quarter of the last place vanishes unless it is rounded stochastically.
func TestSmallUpdatesOfHalfWeights(t *testing.T) {
	const width = 4096
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		zero := acctest.Alloc[int32](t, a, 1)
		groups := Groups{
			Count: acctest.Upload(t, s, []int32{1}), Offsets: acctest.Upload(t, s, []int32{0, 1}), Order: zero, Inverse: zero,
			Slots: acctest.Alloc[int64](t, a, 1), Keys: acctest.Alloc[int64](t, a, 1), KeyStep: 1, Tables: acctest.Upload(t, s, []Table{{Width: width}}),
		}
		weights, grad := acctest.Alloc[device.Float16](t, a, width), acctest.Alloc[float32](t, a, width)
		acc.Fill(s, grad, -0x1p-12)
		var u Updater
		update := func(step Step) (moved int, result []device.Float16) {
			acc.Fill(s, weights, device.ToFloat16(1))
			step.LearningRate = 1
			u.Update(s, Rows{Lines: acc.Cast[float32](weights), Stride: width / 2, Precision: Float16}, Bags{MaxWidth: width}, groups, grad, step)
			result = acctest.Download(t, s, weights)
			for _, w := range result {
				moved += int(w - device.ToFloat16(1))
			}
			return moved, result
		}
		moved, _ := update(Step{Number: 1, RoundToNearest: true})
		assert.Zero(t, moved)
		moved, first := update(Step{Number: 1})
		assert.Equal(t, 1040, moved, "about a quarter, and the same on every back end")
		for _, other := range []Step{{Number: 2}, {Number: 1, Seed: 1}} {
			moved, result := update(other)
			assert.InDelta(t, width/4, moved, 100)
			require.NotEqual(t, first, result)
		}
	})
}

func TestBadArguments(t *testing.T) {
	a := acctest.Open(t, acctest.Targets()[0])
	rows, slots := Rows{Lines: acctest.Alloc[float32](t, a, 8), Stride: 4}, acctest.Alloc[int64](t, a, 2)
	s := acctest.Stream(t, a)
	Gather(s, rows.Lines, rows, slots, 3)
	assert.ErrorContains(t, s.Sync(t.Context()), "2 rows of 3 need 6")
	s = acctest.Stream(t, a)
	Sum(s, rows.Lines, rows, Bags{Slots: slots, MaxWidth: 5})
	assert.ErrorContains(t, s.Sync(t.Context()), "rows need 5 words")
	for _, c := range [][2]int64{{0, 1}, {1, 0}} {
		s = acctest.Stream(t, a)
		new(Updater).Update(s, rows, Bags{MaxWidth: 4}, Groups{KeyStep: c[0]}, rows.Lines, Step{Number: c[1]})
		assert.ErrorContains(t, s.Sync(t.Context()), "must be at least 1")
	}
	s = acctest.Stream(t, a)
	rows.Precision = 7
	Gather(s, rows.Lines, rows, slots, 4)
	assert.ErrorIs(t, s.Sync(t.Context()), acc.ErrArgument)
}
