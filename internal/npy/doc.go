// Package npy reads and writes NumPy's .npy format: matrices of floats and vectors of ids a piece at
// a time, and whole arrays of any shape.
package npy
