// Package npy reads and writes matrices of floats in NumPy's .npy format, a
// piece at a time.
package npy
