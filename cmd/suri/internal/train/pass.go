package train

import (
	"context"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/kernels"
)

// learn updates the tables from the examples in order, and returns their RMSE.
func (m *model) learn(ctx context.Context, order []int32) (float64, error) {
	return m.pass(ctx, order, func(rows, residuals acc.Buffer[float32]) error {
		gradients := m.gradients.Slice(0, rows.Len())
		launchDifferentiate(m.s, acc.Warps(residuals.Len()), gradients, rows, residuals, m.dim)
		return m.tables.Backward(m.s, gradients)
	})
}

// evaluate returns the RMSE of the test examples, or NaN if there are none.
func (m *model) evaluate(ctx context.Context) (float64, error) {
	if len(m.data.test) == 0 {
		return math.NaN(), nil
	}
	return m.pass(ctx, m.data.test, m.release)
}

// release ends a batch with no update.
func (m *model) release(_, _ acc.Buffer[float32]) error { return m.tables.Release(m.s) }

// pass predicts the examples in order, a batch at a time, has finish end each
// batch, and returns the RMSE. While one batch is computed, the rows of the next
// are fetched. Nothing here waits for the device until the last line.
func (m *model) pass(ctx context.Context, order []int32, finish func(rows, residuals acc.Buffer[float32]) error) (float64, error) {
	n := len(order)
	acc.Upload(m.s, m.order.Slice(0, n), order)
	ownAt := func(start int) (lo, hi int) { return m.share(start, min(start+m.batchSize, n)) }
	batchAt := func(start int) batchBuffers {
		return batchBuffers{Examples: m.examples, Picks: m.order.Slice(ownAt(start))}
	}
	all := m.residuals.Slice(0, n)
	if m.ranks != nil {
		acc.Fill(m.s, all, 0)
	}

	if err := m.prefetch(batchAt(0)); err != nil {
		return 0, err
	}
	for start := 0; start < n; start += m.batchSize {
		if next := start + m.batchSize; next < n {
			if err := m.prefetch(batchAt(next)); err != nil {
				return 0, err
			}
		}
		b := batchAt(start)
		size := b.Picks.Len()
		rows, residuals := m.rows.Slice(0, size*factorsWidth(m.dim)), m.residuals.Slice(ownAt(start))
		if err := m.tables.Forward(m.s, rows); err != nil {
			return 0, err
		}
		launchPredict(m.s, acc.Warps(size), residuals, rows, b, m.dim)
		if err := finish(rows, residuals); err != nil {
			return 0, err
		}
		if err := m.s.Throttle(ctx); err != nil {
			return 0, err
		}
	}
	if m.ranks != nil { // one rank has each residual, so their sum is exact
		comm.AllReduce(m.s, m.ranks, all, all, kernels.Sum)
	}
	return m.rmse(ctx, all)
}

func (m *model) prefetch(b batchBuffers) error {
	ids := m.ids.Slice(0, tableCount*b.Picks.Len())
	launchGatherIDs(m.s, acc.Over(b.Picks.Len()), ids, b)
	return m.tables.Prefetch(m.s, embedding.Batch{IDs: ids})
}

// rmse returns the root mean square of residuals, in the units of the ratings.
func (m *model) rmse(ctx context.Context, residuals acc.Buffer[float32]) (float64, error) {
	const run = 1 << 14
	sums := make([]float64, (residuals.Len()+run-1)/run)
	onDevice := acc.AllocOn[float64](m.s, len(sums))
	defer onDevice.Free()
	launchSumSquares(m.s, acc.Blocks(len(sums)), onDevice, residuals, run)
	acc.Download(m.s, sums, onDevice)
	if err := m.s.Sync(ctx); err != nil {
		return 0, err
	}

	var total float64
	for _, sum := range sums {
		total += sum
	}
	if math.IsNaN(total) || math.IsInf(total, 0) {
		return 0, ErrDiverged
	}
	return m.data.unit * math.Sqrt(total/float64(residuals.Len())), nil
}
