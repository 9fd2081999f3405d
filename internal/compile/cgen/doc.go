// Package cgen prints lowered kernels in the one dialect that, after the right prelude, is both C
// for the CPU and C++ for CUDA.
package cgen
