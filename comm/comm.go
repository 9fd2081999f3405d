package comm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm/internal/local"
	"github.com/suri/suri/comm/internal/protocol"
)

// The causes of errors in this package, for use with [errors.Is].
var (
	// ErrMismatch is ranks that disagree on a call, or on its type, size, root or operation.
	ErrMismatch = protocol.ErrMismatch
	// ErrPeer is a call that needs a rank which has failed, closed the communicator or
	// returned. The message gives that rank and its error.
	ErrPeer = protocol.ErrPeer
)

// A Comm is a communicator: one rank's line to all the ranks of a program. It serves
// streams of any accelerator, and is safe for concurrent use.
type Comm protocol.Comm

func (c *Comm) inner() *protocol.Comm { return (*protocol.Comm)(c) }

// Run calls f for each of n ranks, which are goroutines, and waits for all of them and for the
// calls that they have enqueued. It returns the error of a rank that failed by itself, in
// preference to an [ErrPeer]. A panic counts as an error.
//
// When f returns, its rank's communicators are closed. If it returns an error, or ctx ends, they fail.
func Run(ctx context.Context, n int, f func(c *Comm) error) error {
	if n < 1 {
		return fmt.Errorf("comm.Run: %w: there are %d ranks, want at least 1", acc.ErrArgument, n)
	}
	var ranks sync.WaitGroup
	errs := make([]error, n)
	for rank, link := range local.New(n) {
		ranks.Go(func() {
			protocol.Run(ctx, link, func(c *protocol.Comm) error { return f((*Comm)(c)) }, func(error) {}, func(err error) { errs[rank] = err })
		})
	}
	ranks.Wait()
	first := slices.IndexFunc(errs, func(err error) bool { return !errors.Is(err, ErrPeer) })
	return errs[max(first, 0)]
}

// Rank returns this rank's number, from 0 to Size()-1.
func (c *Comm) Rank() int { return c.inner().Info().Rank }

// Size returns the number of ranks.
func (c *Comm) Size() int { return c.inner().Info().Size }

// NodeRank returns this rank's number among those on its machine, by which it can choose a GPU.
func (c *Comm) NodeRank() int { return c.inner().Info().NodeRank }

// Dup returns a new communicator of the same ranks, whose calls neither wait for those of c nor
// fail with them. It sends nothing and returns at once: each rank's n-th Dup, of whichever
// communicator, is joined to the n-th of the others.
func (c *Comm) Dup() *Comm { return (*Comm)(c.inner().Dup()) }

// Fail fails c at once. Its calls that have not finished fail with err, and those of other ranks
// that need them with [ErrPeer]. A nil error does nothing.
func (c *Comm) Fail(err error) { c.inner().Fail(err) }

// Close waits for this rank's calls on c, and returns the error with which c has failed, if any.
// It does not wait for other ranks to close. Later calls fail with stream.ErrClosed, and closing
// again changes nothing.
func (c *Comm) Close() error { return c.inner().Close() }
