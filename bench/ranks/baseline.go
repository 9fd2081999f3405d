//go:build mpi

package main

/*
#cgo !mpich,!openmpi pkg-config: mpi
#cgo mpich pkg-config: mpich
#cgo mpich CFLAGS: -DSURI_MPICH
#cgo openmpi pkg-config: ompi-c
#cgo openmpi CFLAGS: -DSURI_OPEN_MPI
#include <mpi.h>

static void exchange(char *dst, int from, char *src, int to, int size, int times) {
	while (times--) MPI_Sendrecv(src, size, MPI_BYTE, to, 0, dst, size, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void all_to_all(char *dst, char *src, int part, int times) {
	while (times--) MPI_Alltoall(src, part, MPI_BYTE, dst, part, MPI_BYTE, MPI_COMM_WORLD);
}

static void all_to_all_v(char *dst, char *src, int part, int ranks, int times) {
	int sent[ranks], from[ranks], got[ranks], to[ranks];
	for (int r = 0; r < ranks; r++) sent[r] = part, from[r] = r * part;
	while (times--) {
		MPI_Alltoall(sent, 1, MPI_INT, got, 1, MPI_INT, MPI_COMM_WORLD);
		for (int r = 0, at = 0; r < ranks; at += got[r++]) to[r] = at;
		MPI_Alltoallv(src, sent, from, MPI_BYTE, dst, got, to, MPI_BYTE, MPI_COMM_WORLD);
	}
}
*/
import "C"

import "unsafe"

func chars(b []byte) *C.char { return (*C.char)(unsafe.Pointer(&b[0])) }

func cExchange(dst []byte, from int, src []byte, to, times int) {
	C.exchange(chars(dst), C.int(from), chars(src), C.int(to), C.int(len(src)), C.int(times))
}

func cAllToAll(dst, src []byte, ranks, times int) {
	C.all_to_all(chars(dst), chars(src), C.int(len(src)/ranks), C.int(times))
}

func cAllToAllV(dst, src []byte, ranks, times int) {
	C.all_to_all_v(chars(dst), chars(src), C.int(len(src)/ranks), C.int(ranks), C.int(times))
}
