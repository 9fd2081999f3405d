// Package cudacheck explains why a program with the tag cuda cannot be built, or
// ends it with an explanation if CUDA cannot start.
//
// Package gorgonia.org/cu would otherwise exit, with only an error code, while
// it initialises. Go initialises this package first: it sorts before that one,
// and imports nothing that that one does not.
package cudacheck
