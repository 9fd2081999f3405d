package embedding_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store/pebble"
)

// A reader opens a checkpoint knowing only its folder, and exports it for NumPy. It could as well
// be another process.
func Example_checkpoint() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	a, err := auto.Open()
	check(err)
	defer a.Close()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)

	// The trainer.
	live, err := pebble.Open(filepath.Join(dir, "live"))
	check(err)
	defer live.Close()
	tables, err := embedding.Open(ctx, a, embedding.Config{
		Tables: []embedding.Table{{Rows: 1 << 40, Width: 2}}, L1Rows: 1024, Shards: 2, Store: live,
	})
	check(err)
	defer tables.Close()
	check(tables.WriteRows(ctx, 0, 5, []float32{1, 2, 3, 4}, nil))
	check(tables.Commit(ctx, []byte("epoch 1")))
	check(live.Checkpoint(ctx, filepath.Join(dir, "epoch-1")))

	// The reader.
	saved, err := pebble.Open(filepath.Join(dir, "epoch-1"), pebble.ReadOnly())
	check(err)
	defer saved.Close()
	commit, err := embedding.ReadCommit(saved)
	check(err)
	commit.Config.Store, commit.Config.L1Rows = saved, 64
	reader, err := embedding.Open(ctx, a, commit.Config)
	check(err)
	defer reader.Close()
	var file bytes.Buffer
	check(reader.ExportNPY(ctx, &file, 0, 5, 2))

	// And back again, under other ids.
	rows, err := tables.ImportNPY(ctx, &file, 0, 100)
	check(err)
	weights := make([]float32, 2*rows)
	check(tables.ReadRows(ctx, 0, 100, weights, nil))
	fmt.Printf("%s: %v\n", commit.Value, weights)
	// Output: epoch 1: [1 2 3 4]
}
