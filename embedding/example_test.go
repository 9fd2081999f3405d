package embedding_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// This trains a table of a trillion rows, prefetching one batch ahead.
func Example() {
	ctx := context.Background()
	a, err := auto.Open()
	check(err)
	defer a.Close()
	s, err := a.NewStream()
	check(err)

	tables, err := embedding.Open(ctx, a, embedding.Config{
		Tables:    []embedding.Table{{Rows: 1 << 40, Width: 2, Init: embedding.Init{Zeros: 2}}},
		Optimizer: embedding.Optimizer{Method: embedding.SGD, LearningRate: 0.5},
		L1Rows:    1 << 10,
		L2Rows:    1 << 14,
		Store:     store.NewMemory(), // or disk.Open(dir)
	})
	check(err)
	defer tables.Close()

	// Each batch is two bags, of two ids and of one.
	batches := [][]int64{{7, 1 << 39, 7}, {7, 8, 9}, {7, 9, -1}}
	batch := embedding.Batch{IDs: acc.AllocOn[int64](s, 3), Offsets: acc.AllocOn[int32](s, 3)}
	acc.Upload(s, batch.Offsets, []int32{0, 2, 3})
	out, grad := acc.AllocOn[float32](s, 4), acc.AllocOn[float32](s, 4)
	prefetch := func(i int) {
		acc.Upload(s, batch.IDs, batches[i])
		check(tables.Prefetch(s, batch))
	}

	prefetch(0)
	for i := range batches {
		if i+1 < len(batches) {
			prefetch(i + 1)
		}
		check(tables.Forward(s, out))
		acc.Fill(s, grad, 1) // the rest of the model goes here
		check(errors.Join(tables.Backward(s, grad), s.Throttle(ctx)))
	}
	check(tables.Commit(ctx, []byte("epoch 1")))

	rows := make([]float32, 3*2)
	check(tables.ReadRows(ctx, 0, 7, rows, nil))
	fmt.Println(tables.Step(), "steps; rows 7 to 9:", rows)
	// Output: 3 steps; rows 7 to 9: [-2 -2 -0.5 -0.5 -1 -1]
}

func ExampleCache() {
	ctx := context.Background()
	a, err := auto.Open()
	check(err)
	defer a.Close()
	c, err := embedding.OpenCache(a, embedding.CacheConfig{Rows: 1000, Width: 4, Store: store.NewMemory()})
	check(err)
	defer c.Close()

	check(c.Set(ctx, []int64{42}, []float32{1, 2, 3, 4}))
	rows := make([]float32, 8)
	check(c.Get(ctx, []int64{5, 42}, rows))
	fmt.Println(rows)
	// Output: [0 0 0 0 1 2 3 4]
}
