// Package mpi is the transport between MPI processes. It is empty without -tags mpi.
package mpi
