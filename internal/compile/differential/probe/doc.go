// Package probe holds the helpers that random kernels call. All of it is in the kernel subset.
package probe
