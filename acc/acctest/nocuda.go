//go:build !cuda

package acctest

var gpuTargets []Target
