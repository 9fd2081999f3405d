package disk_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/suri/suri/embedding/store/disk"
)

// A checkpoint keeps a commit while the store goes on.
func Example() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "rows")
	must(err)
	defer os.RemoveAll(dir)

	live, err := disk.Open(filepath.Join(dir, "live"))
	must(err)
	defer live.Close()
	must(live.Set(ctx, []int64{7}, []byte("old")))
	must(live.Commit(ctx, []byte("step 1")))
	must(live.Checkpoint(ctx, filepath.Join(dir, "saved")))
	must(live.Set(ctx, []int64{7}, []byte("new")))
	must(live.Commit(ctx, []byte("step 2")))

	saved, err := disk.Open(filepath.Join(dir, "saved"), disk.ReadOnly())
	must(err)
	defer saved.Close()
	row, found := make([]byte, 3), make([]bool, 1)
	must(saved.Get(ctx, []int64{7}, row, found))
	fmt.Printf("%s: %s\n", saved.Metadata(), row)
	// Output: step 1: old
}
