// Ranks measures package comm beside the same calls from C, with the same MPI:
//
//	go build -tags mpi ./bench/ranks && mpirun -n 2 ./ranks
//
// The two take turns on the same buffers, their results are compared, and rank 0 prints the
// medians. With -tags cuda, Suri's buffers are on the GPU while C's stay on the host.
//
// The script heat.sh beside it times examples/heat on many ranks and in one process.
package main
