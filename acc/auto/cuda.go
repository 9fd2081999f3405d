//go:build cuda

package auto

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cuda"
)

func open(n int) (acc.Accelerator, error) {
	if n == 0 {
		return cuda.Open(0)
	}
	devices, err := cuda.Devices()
	if err != nil {
		return nil, err
	}
	return cuda.Open(n % max(1, len(devices)))
}

func gpus() ([]acc.Info, error) { return cuda.Devices() }
