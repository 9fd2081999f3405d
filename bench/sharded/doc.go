// Sharded measures a training step of tables across ranks beside the same step in one process:
//
//	go build -tags mpi ./bench/sharded && mpirun -n 4 --bind-to none ./sharded -cores 4
//
// The two take turns on the same batches. In the second, rank 0 has the cores of all ranks, and the others
// wait. Their outputs must be the same bit for bit. Without the tag, the ranks are goroutines.
package main
