package auto

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
)

// Open returns the accelerator that the program was built for. It never falls
// back from a GPU to the CPU.
func Open() (acc.Accelerator, error) { return open(0) }

// OpenNth is like [Open] for the n-th of several processes on one machine. They take its GPUs
// in turn, and share them if there are too few.
func OpenNth(n int) (acc.Accelerator, error) {
	if n < 0 {
		return nil, fmt.Errorf("auto.OpenNth: %w: n is %d, want 0 or more", acc.ErrArgument, n)
	}
	return open(n)
}

// Devices describes every accelerator that this build can use, beginning with
// the one that [Open] returns.
func Devices() ([]acc.Info, error) {
	devices, err := gpus()
	if err != nil {
		return nil, err
	}
	host, err := cpu.Devices()
	return append(devices, host...), err
}
