//go:build !mpi

package world_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/world"
	"github.com/suri/suri/kernels"
)

func ExampleRun() {
	ctx := context.Background()
	err := world.Run(ctx, 4, func(c *comm.Comm) error {
		a, err := auto.OpenNth(c.NodeRank())
		if err != nil {
			return err
		}
		defer a.Close()
		s, err := a.NewStream()
		if err != nil {
			return err
		}

		x, sum := acc.AllocOn[float64](s, 1), make([]float64, 1)
		acc.Fill(s, x, float64(c.Rank()))
		comm.AllReduce(s, c, x, x, kernels.Sum)
		acc.Download(s, sum, x)
		if err := s.Sync(ctx); err != nil {
			return err
		}
		if c.Rank() == 0 {
			fmt.Println(c.Size(), "ranks add up to", sum[0])
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 4 ranks add up to 6
}
