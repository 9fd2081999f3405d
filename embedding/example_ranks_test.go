package embedding_test

import (
	"cmp"
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

// Three ranks take a step, two resume from its commit and take another, and one process serves the
// result. Under mpirun, world.Run takes the place of comm.Run, and each store is a folder or on Valkey.
func Example_ranks() {
	ctx := context.Background()
	stores := []*store.Memory{store.NewMemory(), store.NewMemory(), store.NewMemory()}
	openStore := func(_ context.Context, rank int) (store.Store, error) { return stores[rank].Reopen(), nil }

	step := func(c *comm.Comm) error {
		a, err := auto.OpenNth(c.NodeRank())
		if err != nil {
			return err
		}
		defer a.Close()
		s, err := a.NewStream()
		if err != nil {
			return err
		}
		tables, err := embedding.Open(ctx, a, embedding.Config{
			Tables:    []embedding.Table{{Rows: 1000, Width: 2, Init: embedding.Init{Zeros: 2}}},
			Optimizer: embedding.Optimizer{LearningRate: 0.5},
			Ranks:     c, Store: stores[c.Rank()], OpenStore: openStore,
		})
		if err != nil {
			return err
		}
		defer tables.Close()

		// Each rank's batch is one bag, of row 7 and the row of its own number.
		b := embedding.Batch{IDs: acc.AllocOn[int64](s, 2), Offsets: acc.AllocOn[int32](s, 2)}
		out, grad := acc.AllocOn[float32](s, 2), acc.AllocOn[float32](s, 2)
		acc.Upload(s, b.IDs, []int64{7, int64(c.Rank())})
		acc.Upload(s, b.Offsets, []int32{0, 2})
		acc.Fill(s, grad, -1)
		return cmp.Or(tables.Prefetch(s, b), tables.Forward(s, out), tables.Backward(s, grad), tables.Commit(ctx, nil))
	}
	for _, ranks := range []int{3, 2} {
		if err := comm.Run(ctx, ranks, step); err != nil {
			log.Fatal(err)
		}
	}

	all, err := embedding.JoinStores(ctx, openStore)
	if err != nil {
		log.Fatal(err)
	}
	defer all.Close()
	reader, err := embedding.OpenReader(ctx, embedding.ReaderConfig{Store: all})
	if err != nil {
		log.Panic(err)
	}
	defer reader.Close()
	rows := make([]float32, 6)
	commit, err := reader.Lookup(ctx, rows, embedding.Request{IDs: []int64{7, 1, 2}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("after step", commit.Step, rows)
	// Output: after step 2 [2.5 2.5 1 1 0.5 0.5]
}
