// Host starts and ends MPI itself, and lends Suri a communicator in between.
package main

/*
#cgo !mpich,!openmpi pkg-config: mpi
#cgo mpich pkg-config: mpich
#cgo mpich CFLAGS: -DSURI_MPICH
#cgo openmpi pkg-config: ompi-c
#cgo openmpi CFLAGS: -DSURI_OPEN_MPI
#include <mpi.h>

static MPI_Comm backwards;
static int rank, size;

static int start(int single) {
	int level;
	MPI_Init_thread(0, 0, single ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
	return MPI_Comm_c2f(backwards);
}

static int backwards_rank(void) { return size - 1 - rank; }
static int null(void) { return MPI_Comm_c2f(MPI_COMM_NULL); }
static int finish(void) { return MPI_Barrier(backwards) || MPI_Comm_free(&backwards) || MPI_Finalize(); }
*/
import "C"

import (
	"context"
	"errors"
	"log"
	"os"
	"runtime"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/world"
	"github.com/suri/suri/kernels"
)

func main() {
	runtime.LockOSThread()
	var single C.int
	if os.Getenv("SURI_TEST_JOB") == "single" {
		single = 1
	}
	handle := int(C.start(single))
	if _, err := world.Adopt(int(C.null())); err == nil {
		log.Fatal("MPI_COMM_NULL was adopted")
	}
	for range 2 {
		if err := borrow(handle); err != nil {
			log.Fatal(err)
		}
	}
	if err := world.Run(context.Background(), 1, add); err != nil {
		log.Fatal(err)
	}
	if C.finish() != 0 {
		log.Fatal("the host's MPI no longer works")
	}
}

func borrow(handle int) error {
	c, err := world.Adopt(handle)
	if err != nil {
		return err
	}
	if c.Rank() != int(C.backwards_rank()) {
		return errors.New("the ranks are not the host's")
	}
	return errors.Join(add(c.Dup()), c.Close(), c.Close())
}

func add(c *comm.Comm) error {
	a, err := cpu.Open()
	if err != nil {
		return err
	}
	defer a.Close()
	s, err := a.NewStream()
	if err != nil {
		return err
	}
	x, got := acc.AllocOn[int32](s, 1), make([]int32, 1)
	acc.Fill(s, x, 1)
	comm.AllReduce(s, c, x, x, kernels.Sum)
	acc.Download(s, got, x)
	if err := s.Sync(context.Background()); err != nil || int(got[0]) == c.Size() {
		return err
	}
	return errors.New("the sum is wrong")
}
