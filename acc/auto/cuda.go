//go:build cuda

package auto

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cuda"
)

func open() (acc.Accelerator, error) { return cuda.Open(0) }

func gpus() ([]acc.Info, error) { return cuda.Devices() }
