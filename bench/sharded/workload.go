package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/stream"
)

const (
	width     = 128
	bagLength = 20
	batches   = 4 // in a turn
)

// A workload is one table under row-wise Adagrad.
type workload struct {
	name    string
	bag     int  // ids in a sample
	uniform bool // the ids are not drawn by a power law
	tiered  bool // the caches hold an eighth and a quarter of a turn's ids, above a store in memory
}

var workloads = []workload{
	{name: "pooled", bag: bagLength},
	{name: "pooled/tiered", bag: bagLength, tiered: true},
	{name: "pooled/uniform", bag: bagLength, uniform: true},
	{name: "sequence", bag: 1},
}

// draw returns an id. The power law is that of the workloads embedding/sequence.
func (w workload) draw(r *rand.Rand) int64 {
	const g = -0.05
	if w.uniform {
		return r.Int64N(*rows)
	}
	return min(int64(math.Pow(r.Float64()*(math.Pow(float64(*rows), g)-1)+1, 1/g)), *rows-1)
}

// A trainer goes round a cycle of batches, always with the next one prefetched.
type trainer struct {
	s         stream.Stream
	tables    *embedding.Tables
	batches   [batches]embedding.Batch
	out, grad acc.Buffer[float32]
}

// open returns the trainer of one rank of c, or with nil that of all the ranks' batches end to end.
func (w workload) open(ctx context.Context, a acc.Accelerator, c *comm.Comm, ranks int) (t *trainer, err error) {
	first, shares, samples := 0, ranks, max(*ids/w.bag/ranks, 1)
	if c != nil {
		first, shares = c.Rank(), 1
	}
	cfg := embedding.Config{
		Tables: []embedding.Table{{Rows: *rows, Width: width}}, Optimizer: embedding.Optimizer{Method: embedding.RowwiseAdagrad}, Ranks: c,
	}
	if n := shares * samples * w.bag; w.tiered {
		cfg.L1Rows, cfg.L2Rows, cfg.Store = n*batches/8, n*batches/4, store.NewMemory()
	}
	var lists [batches][]int64
	var grad []float32
	for rank := first; rank < first+shares; rank++ {
		r := rand.New(rand.NewPCG(1, uint64(rank)))
		for i := range batches * samples * w.bag {
			lists[i%batches] = append(lists[i%batches], w.draw(r))
		}
		for range samples * width {
			grad = append(grad, r.Float32()-0.5)
		}
	}
	var offsets []int32
	if w.bag == 1 {
		cfg.Pooling = embedding.None
	} else {
		for bag := range shares*samples + 1 {
			offsets = append(offsets, int32(bag*w.bag))
		}
	}

	t = new(trainer)
	if t.s, err = a.NewStream(); err != nil {
		return nil, err
	}
	if t.tables, err = embedding.Open(ctx, a, cfg); err != nil {
		return nil, err
	}
	t.out, t.grad = acc.AllocOn[float32](t.s, len(grad)), upload(t.s, grad)
	for i, list := range lists {
		t.batches[i] = embedding.Batch{IDs: upload(t.s, list), Offsets: upload(t.s, offsets)}
	}
	return t, t.tables.Prefetch(t.s, t.batches[0])
}

func upload[T any](s stream.Stream, values []T) acc.Buffer[T] {
	b := acc.AllocOn[T](s, len(values))
	acc.Upload(s, b, values)
	return b
}

// run goes once through the batches, and waits for the last update.
func (t *trainer) run(ctx context.Context) error {
	for i := range batches {
		if err := cmp.Or(t.tables.Prefetch(t.s, t.batches[(i+1)%batches]), t.tables.Forward(t.s, t.out), t.tables.Backward(t.s, t.grad)); err != nil {
			return err
		}
	}
	_, err := t.tables.Stats(ctx)
	return err
}

// agrees says whether the last output of rank 0 is the start of that of one process.
func (t *trainer) agrees(ctx context.Context, whole *trainer) error {
	got, want := make([]float32, t.out.Len()), make([]float32, t.out.Len())
	acc.Download(t.s, got, t.out)
	acc.Download(whole.s, want, whole.out.Slice(0, len(want)))
	if err := cmp.Or(t.s.Sync(ctx), whole.s.Sync(ctx)); err != nil || slices.Equal(got, want) {
		return err
	}
	return errors.New("the ranks' output differs from that of one process")
}

func (t *trainer) close() {
	_ = cmp.Or(t.tables.Close(), t.s.Close()) // run has reported any failure
	t.out.Free()
	t.grad.Free()
	for _, b := range t.batches {
		b.IDs.Free()
		b.Offsets.Free()
	}
}
