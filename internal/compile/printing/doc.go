// Package printing tests println in kernels, on every executor and on the host's CUDA.
package printing

//go:generate go tool surigen
