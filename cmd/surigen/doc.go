// Surigen compiles the functions marked //suri:kernel in Go packages. For each it writes a typed
// launcher, C for the CPU and C++ for CUDA.
//
// Usage:
//
//	surigen [-check] [-v] [packages]
//	surigen -env
//
// The usual way to run it is a line in the kernels' package, and then go generate:
//
//	//go:generate go tool surigen
package main
