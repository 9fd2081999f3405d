// Package hpc measures four well-known kernels beside OpenMP and CUDA C++: a
// stencil, all-pairs n-body, a tiled matrix product and a histogram.
package hpc

//go:generate go tool surigen
