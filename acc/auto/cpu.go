//go:build !cuda

package auto

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
)

func open(int) (acc.Accelerator, error) { return cpu.Open() }

func gpus() ([]acc.Info, error) { return nil, nil }
