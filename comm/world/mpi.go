//go:build mpi

package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/internal/mpi"
	"github.com/suri/suri/comm/internal/protocol"
)

const withMPI = true

// grace is how long a rank that has failed waits for the others to notice.
var grace = 10 * time.Second

func run(ctx context.Context, _ int, f func(*comm.Comm) error) (result error) {
	runtime.LockOSThread() // MPI must end on the thread that started it
	defer runtime.UnlockOSThread()
	finalize, err := mpi.Init()
	if err != nil {
		return fmt.Errorf("world.Run: %w", err)
	}
	link, err := mpi.Join(mpi.World())
	if err != nil {
		return fmt.Errorf("world.Run: %w", err)
	}

	if err := checkLauncher(link.Info().Size); err != nil {
		return errors.Join(fmt.Errorf("world.Run: %w", err), link.Close(false), finalize())
	}

	stop := func() bool { return false }
	failed := func(err error) {
		stop = time.AfterFunc(grace, func() {
			fmt.Fprintf(os.Stderr, "rank %d aborts the job, %v after it failed: %v\n", link.Info().Rank, grace, err)
			mpi.Abort()
		}).Stop
	}
	protocol.Run(ctx, link, func(c *protocol.Comm) error { return f((*comm.Comm)(c)) }, failed, func(err error) {
		stop()
		result = cmp.Or(err, finalize())
	})
	return result
}

// checkLauncher notices the launcher of another MPI, under which every process would be rank 0 of 1.
func checkLauncher(size int) error {
	for _, name := range []string{"PMI_SIZE", "OMPI_COMM_WORLD_SIZE"} {
		if started, _ := strconv.Atoi(os.Getenv(name)); size == 1 && started > 1 {
			return fmt.Errorf("%d processes were started (%s), but MPI sees only this one; use the mpirun of the MPI that the program was built with", started, name)
		}
	}
	return nil
}

func adopt(handle int) (*comm.Comm, error) {
	link, err := mpi.Join(handle)
	if err != nil {
		return nil, fmt.Errorf("world.Adopt: %w", err)
	}
	return (*comm.Comm)(protocol.Open(link)), nil
}
