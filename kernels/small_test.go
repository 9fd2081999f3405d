package kernels_test

import (
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/internal/testing/simulated"
	"github.com/suri/suri/kernels"
)

// borrowed is a driver that another accelerator will close.
type borrowed struct{ driver.Device }

func (borrowed) Close() error { return nil }

// The simulator refuses a block that takes too much. A real GPU, told that it has less, runs the same shapes.
func TestTilesFitTheLeastSharedMemory(t *testing.T) {
	targets := []acctest.Target{simulated.GPU("simt", 32)}
	for _, target := range acctest.Targets() {
		if target.Name == "cuda" {
			a := acctest.Open(t, target)
			info := a.Info()
			info.SharedMemory = simulated.LeastSharedMemory
			target.Open = func() (acc.Accelerator, error) { return backend.New(borrowed{engine.DeviceOf(a).Driver()}, info), nil }
			targets = append(targets, target)
		}
	}
	for _, target := range targets {
		t.Run(target.Name, func(t *testing.T) {
			r := newRig(t, acctest.Open(t, target))
			testSortPairs[int64, int64](r, []int{r.scale(r.tiles.Sort/2+9, 0, 1<<20)}, r.rand.Int64)
			for _, buckets := range []int{226, 1024, 4096, kernels.MaxBuckets} {
				requireBucketizes(r, r, evenBatch(r, buckets, 1, 40, int32(r.scale(9, 0, 100_000))))
			}
		})
	}
}
