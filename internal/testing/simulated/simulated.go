package simulated

import (
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/internal/runtime/race"
)

// LeastSharedMemory is what a block has on a T4, and on AMD's GPUs. No GPU that Suri runs on has less.
const LeastSharedMemory = 64 << 10

// GPU returns a target with the least shared memory.
func GPU(name string, warpSize int) acctest.Target {
	return acctest.Target{Name: name, Open: func() (acc.Accelerator, error) {
		return cpu.Open(cpu.WithSimulatedGPU(warpSize, LeastSharedMemory))
	}}
}

// Wide has warps of 64 lanes.
var Wide = GPU("simt64", 64)

// RunWithWide is [acctest.Run], with one more subtest on [Wide]. That is left out under the race
// detector, where simulation is slowest, and where 32 lanes show the same missing barriers.
func RunWithWide(t *testing.T, test func(t *testing.T, a acc.Accelerator)) {
	t.Helper()
	acctest.Run(t, test)
	if !race.Enabled {
		t.Run(Wide.Name, func(t *testing.T) { test(t, acctest.Open(t, Wide)) })
	}
}
