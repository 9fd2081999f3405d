//go:build !linux

package cpu

// A bell wakes the Go runtime's idle threads all at once, on Linux.
type bell struct{ listeners int }

func (*bell) ring()  {}
func (*bell) close() {}
