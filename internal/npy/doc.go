// Package npy reads and writes matrices of floats and vectors of ids in NumPy's
// .npy format, a piece at a time.
package npy
