// Mg is the multigrid kernel of the NAS Parallel Benchmarks, written with views.
//
// It runs V-cycles on Poisson's equation in a periodic cube, and checks the L2
// norm of the residual against the one that the benchmark gives for the class.
//
//	go run ./examples/mg             # add -tags cuda for the GPU
//	go run ./examples/mg -class A
package main

//go:generate go tool surigen
