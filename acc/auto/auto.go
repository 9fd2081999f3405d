package auto

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
)

// Open returns the accelerator that the program was built for. It never falls
// back from a GPU to the CPU.
func Open() (acc.Accelerator, error) { return open() }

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
