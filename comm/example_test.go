package comm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/kernels"
)

// Three ranks send each id to the rank that owns it. How many go where is never known to the host.
func ExampleAllToAllV() {
	ctx := context.Background()
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()

	batches := [][]int32{{25, 3, 14}, {11, 12, 29}, {0, 21, 18}}
	got := make([][]int32, 3)
	err = comm.Run(ctx, 3, func(c *comm.Comm) error {
		s, err := a.NewStream()
		if err != nil {
			return err
		}
		router, err := kernels.NewRouter[int32](s, c.Size(), kernels.Feature{BlockSize: 10, KeepIDs: true})
		if err != nil {
			return err
		}
		ints := func(n int) acc.Buffer[int32] { return acc.AllocOn[int32](s, n) }
		batch := kernels.Jagged[int32, int32]{Lengths: ints(1), IDs: ints(3)}
		acc.Fill(s, batch.Lengths, 3)
		acc.Upload(s, batch.IDs, batches[c.Rank()])
		out := kernels.Bucketized[int32, int32]{Lengths: ints(c.Size()), IDs: ints(3), Offsets: ints(c.Size() + 1)}
		owned, ownedOffsets := ints(9), ints(c.Size()+1)

		kernels.Bucketize(s, new(kernels.Scratch), router, out, batch)
		comm.AllToAllV(s, c, owned, ownedOffsets, out.IDs, out.Offsets, 1)

		ids, ends := make([]int32, 9), make([]int32, c.Size()+1)
		acc.Download(s, ids, owned)
		acc.Download(s, ends, ownedOffsets)
		err = s.Sync(ctx)
		got[c.Rank()] = ids[:ends[c.Size()]]
		return err
	})
	fmt.Println(got, err)
	// Output: [[3 0] [14 11 12 18] [25 29 21]] <nil>
}
