package embedding_test

import (
	"bytes"
	"context"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

// openHashed opens one table that has a row of two weights for any id.
func openHashed(ctx context.Context, a acc.Accelerator, st store.Store) *embedding.Tables {
	tables, err := embedding.Open(ctx, a, embedding.Config{
		Tables: []embedding.Table{{Hashed: true, Width: 2, Init: embedding.Init{Zeros: 2}}},
		L1Rows: 1 << 10,
		Store:  st,
	})
	check(err)
	return tables
}

func ExampleTables_ReadKeys() {
	ctx := context.Background()
	a, err := auto.Open()
	check(err)
	defer a.Close()
	tables := openHashed(ctx, a, store.NewMemory())
	defer tables.Close()

	check(tables.WriteKeys(ctx, 0, []int64{-77, 1 << 62}, []float32{1, 2, 3, 4}, nil))
	check(tables.DeleteKeys(ctx, 0, []int64{1 << 62}))

	weights, found := make([]float32, 4), make([]bool, 2)
	check(tables.ReadKeys(ctx, 0, []int64{-77, 1 << 62}, weights, nil, found))
	fmt.Println(weights, found)
	// Output: [1 2 0 0] [true false]
}

// This keeps a replica current: first with every row, and then with the changes.
func ExampleTables_ExportNPZ() {
	ctx := context.Background()
	a, err := auto.Open()
	check(err)
	defer a.Close()
	st := store.NewMemory()
	tables, replica := openHashed(ctx, a, st), openHashed(ctx, a, store.NewMemory())
	defer tables.Close()
	defer replica.Close()

	var sent int64 // the number of the last commit that the replica has
	for _, ids := range [][]int64{{10, 20, 30}, {40}} {
		check(tables.WriteKeys(ctx, 0, ids, make([]float32, 2*len(ids)), nil))
		check(tables.Commit(ctx, nil))

		var file bytes.Buffer
		check(tables.ExportNPZ(ctx, &file, 0, sent))
		changed, err := replica.ImportNPZ(ctx, bytes.NewReader(file.Bytes()), int64(file.Len()), 0)
		check(err)
		commit, err := embedding.ReadCommit(st)
		check(err)
		sent = commit.Number

		rows, err := replica.Count(ctx, 0)
		check(err)
		fmt.Println(changed, "of", rows)
	}
	// Output:
	// 3 of 3
	// 1 of 4
}

func ExampleReader() {
	ctx := context.Background()
	a, err := auto.Open()
	check(err)
	defer a.Close()
	st := store.NewMemory()
	tables := openHashed(ctx, a, st)
	defer tables.Close()
	check(tables.WriteKeys(ctx, 0, []int64{5, 6}, []float32{1, 2, 10, 20}, nil))
	check(tables.Commit(ctx, []byte("Monday")))

	reader, err := embedding.OpenReader(ctx, embedding.ReaderConfig{Store: st, CacheRows: 100})
	check(err)
	defer reader.Close()
	sum := make([]float32, 2)
	commit, err := reader.Lookup(ctx, sum, embedding.Request{IDs: []int64{5, 6}, Offsets: []int32{0, 2}})
	check(err)
	fmt.Println(sum, "from", string(commit.Value))

	check(tables.Commit(ctx, []byte("Tuesday")))
	_, err = reader.Refresh(ctx)
	check(err)
	fmt.Println("now serving", string(reader.Current().Value))

	checkpoint := store.NewMemory()
	newer := openHashed(ctx, a, checkpoint)
	defer newer.Close()
	check(newer.WriteKeys(ctx, 0, []int64{5}, []float32{3, 4}, nil))
	check(newer.Commit(ctx, []byte("Wednesday")))
	_, err = reader.Switch(ctx, checkpoint)
	check(err)

	// A model on the accelerator looks up in stream order.
	s, err := a.NewStream()
	check(err)
	ids, offsets, out := acc.AllocOn[int64](s, 1), acc.AllocOn[int32](s, 2), acc.AllocOn[float32](s, 2)
	acc.Upload(s, ids, []int64{5})
	acc.Upload(s, offsets, []int32{0, 1})
	reader.LookupOn(s, out, embedding.Batch{IDs: ids, Offsets: offsets}, &commit)
	acc.Download(s, sum, out)
	check(s.Sync(ctx))
	fmt.Println(sum, "from", string(commit.Value))
	// Output:
	// [11 22] from Monday
	// now serving Tuesday
	// [3 4] from Wednesday
}
