// Package prim registers the prim/ workloads: the primitives of packages kernels and segmented, beside CUB
// on a GPU and plain Go on the CPU. Plain Go uses one thread; set GOMAXPROCS=1 to compare like with like.
package prim
