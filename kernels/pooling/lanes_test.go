package pooling

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/testing/simulated"
)

// The widths have fewer tiles than 32 lanes, than 64, and more than both.
func TestWarpsOf64LanesAgreeWithTheCPU(t *testing.T) {
	cpu, wide := acctest.Open(t, acctest.Targets()[0]), acctest.Open(t, simulated.Wide)
	for _, width := range []int{5, 200, 260} {
		for _, method := range []Method{SGD, RowwiseAdagrad, Adam, PartialRowwiseAdam} {
			require.InDeltaSlice(t, train(t, cpu, width, method), train(t, wide, width, method), 1e-4, "width %d, method %d", width, method)
		}
	}
}

// train runs every kernel on two rows, of which one fills a chunk, and returns all that they wrote.
func train(t *testing.T, a acc.Accelerator, width int, method Method) (results []float32) {
	t.Helper()
	const n = chunk + 3
	s := acctest.Stream(t, a)
	step := Step{Number: 1, Method: method, LearningRate: 0.1, Epsilon: 1e-3, Beta1: 0.9, Beta2: 0.99, MaxGradient: 0.5, MaxNorm: 1, RowSteps: true}
	stride := step.Layout(width, Float32).Words
	words, slots, order, inverse := make([]float32, 2*stride), make([]int64, n), make([]int32, n), make([]int32, n)
	for k := range width {
		words[k], words[stride+k] = float32(k%7-3)/256, float32(k%5-2)/4
	}
	for i := range order {
		order[i] = int32(i)
	}
	slots[n-1], inverse[n-1] = 1, 1

	rows, both := Rows{Lines: acctest.Upload(t, s, words), Stride: stride}, acctest.Upload(t, s, []int64{0, 1})
	bags := Bags{
		Slots: acctest.Upload(t, s, slots), Offsets: acctest.Upload(t, s, []int32{0, 40, n}),
		Features: acctest.Upload(t, s, []Feature{{Width: width, Stride: width}}), MaxWidth: width,
	}
	groups := Groups{
		Count: acctest.Upload(t, s, []int32{2}), Slots: both, Offsets: acctest.Upload(t, s, []int32{0, n - 1, n}),
		Order: acctest.Upload(t, s, order), Inverse: acctest.Upload(t, s, inverse),
		Keys: both, KeyStep: 1, Tables: acctest.Upload(t, s, []Table{{Width: width}}),
	}
	sums, dots, gathered := acctest.Alloc[float32](t, a, 2*width), acctest.Alloc[float32](t, a, n), acctest.Alloc[float32](t, a, 2*width)
	Sum(s, sums, rows, bags)
	WeightGradients(s, dots, sums, rows, bags)
	new(Updater).Update(s, rows, bags, groups, sums, step)
	Gather(s, gathered, rows, both, width)
	for _, b := range []acc.Buffer[float32]{sums, dots, gathered} {
		results = append(results, acctest.Download(t, s, b)...)
	}
	return results
}
