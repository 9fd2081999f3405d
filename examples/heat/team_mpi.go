//go:build mpi

package main

/*
#cgo pkg-config: mpi
#include <mpi.h>

// MPI's handles are macros, which cgo cannot name. Its default error handler ends
// the job, so there are no results to check.

static int start(int *rank, int *size) {
	int provided;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	MPI_Comm_size(MPI_COMM_WORLD, size);
	return provided >= MPI_THREAD_SERIALIZED;
}

static void trade(double *row, int n, int other) {
	MPI_Sendrecv_replace(row, n, MPI_DOUBLE, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void gather_counts(int n, int *counts) { MPI_Gather(&n, 1, MPI_INT, counts, 1, MPI_INT, 0, MPI_COMM_WORLD); }

static void gather(double *part, int n, double *whole, int *counts, int *offsets) {
	MPI_Gatherv(part, n, MPI_DOUBLE, whole, counts, offsets, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void abort_job(void) { MPI_Abort(MPI_COMM_WORLD, 1); }
*/
import "C"

import (
	"context"
	"errors"
	"log"
	"runtime"
	"unsafe"
)

// runTeam runs member for this process's strip; mpirun chooses how many there are.
// Host functions call MPI from any thread, but a stream runs one at a time.
func runTeam(ctx context.Context, _ int, member func(context.Context, team) error) error {
	runtime.LockOSThread() // MPI starts and ends on one thread
	defer runtime.UnlockOSThread()

	var t mpiTeam
	if C.start(&t.me, &t.count) == 0 {
		return errors.New("this MPI lacks MPI_THREAD_SERIALIZED")
	}
	if err := member(ctx, t); err != nil {
		log.Print(err)
		C.abort_job() // the other ranks would wait for this one for ever
	}
	C.MPI_Finalize()
	return nil
}

type mpiTeam struct{ me, count C.int }

func (t mpiTeam) rank() int { return int(t.me) }
func (t mpiTeam) size() int { return int(t.count) }

func (t mpiTeam) exchange(_ context.Context, top, bottom []float64) error {
	if t.me > 0 {
		C.trade(doubles(top), C.int(len(top)), t.me-1)
	}
	if t.me < t.count-1 {
		C.trade(doubles(bottom), C.int(len(bottom)), t.me+1)
	}
	return nil
}

func (t mpiTeam) gather(_ context.Context, part []float64) (whole []float64, err error) {
	counts, offsets := make([]C.int, t.count), make([]C.int, t.count+1)
	C.gather_counts(C.int(len(part)), &counts[0])
	for i, n := range counts {
		offsets[i+1] = offsets[i] + n
	}
	if t.me == 0 {
		whole = make([]float64, offsets[t.count])
	}
	C.gather(doubles(part), C.int(len(part)), doubles(whole), &counts[0], &offsets[0])
	return whole, nil
}

func doubles(xs []float64) *C.double { return (*C.double)(unsafe.SliceData(xs)) }
