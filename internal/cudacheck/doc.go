// Package cudacheck ends a program built with the tag cuda, with an explanation,
// if CUDA cannot start.
//
// Package gorgonia.org/cu would otherwise exit, with only an error code, while
// it initialises. Go initialises this package first: it sorts before that one,
// and imports nothing that that one does not.
package cudacheck
