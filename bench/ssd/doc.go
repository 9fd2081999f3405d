// Package ssd measures the stores in a folder under lasting load, alone and under a training step.
//
// A store goes on working after a call returns, so two cannot take turns as other contenders do: each
// would be timed with the other's work and without its own. Here one runs after the other, and the
// comparison is among a workload's figures.
package ssd
