// Package babel measures the five memory-bound kernels of the BabelStream
// benchmark beside OpenMP and CUDA C++, and a triad in cache beside plain Go.
package babel
