// Heat solves the heat equation on a square that is split into strips, checks
// the result against the analytic solution, and draws it.
//
// Each strip is a rank. It computes its edge rows on a High stream and its interior
// on a Low one, so that the exchange of halos hides behind work.
//
//	go run ./examples/heat                # ranks are goroutines; add -tags cuda for the GPU
//	go build -tags mpi ./examples/heat    # ranks are MPI processes
//	mpirun -n 2 ./heat
package main
