//go:build mpi

package world

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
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

func adopt(handle int) (*comm.Comm, error) {
	link, err := mpi.Join(handle)
	if err != nil {
		return nil, fmt.Errorf("world.Adopt: %w", err)
	}
	return (*comm.Comm)(protocol.Open(link)), nil
}
