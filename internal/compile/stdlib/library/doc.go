// Package library tests the functions of Go's standard library that kernels call, other than the
// elementary ones, against Go's own on every executor and on the host's CUDA.
package library

//go:generate go tool surigen
