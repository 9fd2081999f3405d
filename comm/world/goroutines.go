//go:build !mpi

package world

import (
	"context"
	"errors"

	"github.com/suri/suri/comm"
)

const withMPI = false

func run(ctx context.Context, n int, f func(*comm.Comm) error) error { return comm.Run(ctx, n, f) }

func adopt(int) (*comm.Comm, error) {
	return nil, errors.New("world.Adopt: this program was built without MPI; build with -tags mpi")
}
