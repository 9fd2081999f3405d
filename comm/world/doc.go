// Package world gives a program its ranks: MPI processes if it is built with -tags mpi, and
// otherwise goroutines. It is the only package that needs an MPI, and only under that tag.
//
// The build takes the MPI that pkg-config knows as mpi. Add the tag mpich or openmpi to name one.
package world
