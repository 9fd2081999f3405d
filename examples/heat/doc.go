// Heat solves the heat equation on a square that is split into strips, checks
// the result against the analytic solution, and draws it.
//
// Each strip computes its edge rows on a High stream and its interior on a Low
// one, and trades halos in a host function, so communication hides behind work.
//
//	go run ./examples/heat                # strips are goroutines; add -tags cuda for the GPU
//	go build -tags mpi ./examples/heat    # strips are MPI ranks; needs an MPI that pkg-config knows as mpi
//	mpirun -n 2 ./heat
package main
