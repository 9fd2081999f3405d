package pebble_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/suri/suri/embedding/store/pebble"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A checkpoint keeps one commit for readers while the store goes on.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	live, err := pebble.Open(filepath.Join(dir, "live"))
	check(err)
	defer func() { check(live.Close()) }()
	check(live.Set(ctx, []int64{7}, []byte("old")))
	check(live.Commit(ctx, []byte("epoch 1")))
	check(live.Checkpoint(ctx, filepath.Join(dir, "epoch-1")))
	check(live.Set(ctx, []int64{7}, []byte("new")))
	check(live.Commit(ctx, []byte("epoch 2")))

	saved, err := pebble.Open(filepath.Join(dir, "epoch-1"), pebble.ReadOnly())
	check(err)
	defer func() { check(saved.Close()) }()
	row, found := make([]byte, 3), make([]bool, 1)
	check(saved.Get(ctx, []int64{7}, row, found))
	fmt.Printf("%s: %s\n", saved.Metadata(), row)
	// Output: epoch 1: old
}
