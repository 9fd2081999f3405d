//go:build cgo && !cuda

package main

// startDriver leaves it to cuda.Open to say that this build has no CUDA.
func startDriver() error { return nil }
