package world

import (
	"context"

	"github.com/suri/suri/comm"
)

// MPI reports whether the program was built with -tags mpi.
const MPI = withMPI

// Run calls f for each rank of the program that lives in this process, and waits for all ranks.
// Without MPI it is [comm.Run] for n goroutines.
//
// With MPI, the launcher decides how many ranks there are, and n is ignored. Run starts MPI and
// ends it, so a process can call it once, unless something else has started MPI. If any rank
// returns an error or panics, Run returns an error in every process. If the others have not
// returned ten seconds later, the rank that failed prints its error and aborts the job.
func Run(ctx context.Context, n int, f func(c *comm.Comm) error) error { return run(ctx, n, f) }

// Adopt returns a communicator of the ranks in an MPI communicator that the host program has
// made. The handle is the Fortran one: MPI_Comm_c2f gives it in C, and py2f in mpi4py. All its
// ranks must call Adopt, and later Close the result, which closes its Dups and waits for the
// other ranks. The host's communicator is not touched, and its MPI is not finalised.
//
// MPI must have been started with MPI_THREAD_MULTIPLE or MPI_THREAD_SERIALIZED. With the latter,
// the host must not call MPI while a call of package comm is unfinished, nor between a failure
// or the closing of a Dup and the final Close.
func Adopt(handle int) (*comm.Comm, error) { return adopt(handle) }
