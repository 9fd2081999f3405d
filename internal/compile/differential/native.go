//go:build cgo && amd64

package differential

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/internal/runtime/executor"
)

// Native returns a Target for each vector level that this processor has.
func Native() (targets []Target) {
	for level := range executor.BestLevel() + 1 {
		targets = append(targets, func() (acc.Accelerator, error) {
			executor.BestLevel = func() executor.Level { return level }
			return cpu.Open(cpu.WithExecutor(cpu.Native))
		})
	}
	return targets
}
