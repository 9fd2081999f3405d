package comm

import (
	"fmt"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/stream"
)

// A call is one of this package's functions while it checks its arguments and enqueues.
type call struct {
	s          stream.Stream
	c          *Comm
	name       string
	rank, size int
}

func begin(s stream.Stream, c *Comm, name string) call {
	return call{s, c, name, c.Rank(), c.Size()}
}

func (k call) enqueue(run func(*protocol.Call) error, regions ...engine.Region) {
	k.c.inner().Enqueue(k.s, k.name, run, regions...)
}

// refused fails the stream with the first error, if there is one. The call still takes its
// place among the communicator's, so that the other ranks are told when its turn comes.
func (k call) refused(errs ...error) bool {
	for _, err := range errs {
		if err != nil {
			k.s.Fail(fmt.Errorf("%s: %w", k.name, err))
			k.enqueue(func(*protocol.Call) error { return err })
			return true
		}
	}
	return false
}

// require returns ErrArgument, with a reason, unless ok.
func require(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf("%w: %s", acc.ErrArgument, fmt.Sprintf(format, args...))
}

func (k call) checkRank(what string, rank int) error {
	return require(0 <= rank && rank < k.size, "%s is rank %d, but the ranks are 0 to %d", what, rank, k.size-1)
}

func apart[T any](dst, src acc.Buffer[T]) error {
	return require(!regionOf(dst).Overlaps(regionOf(src)), "the source and the destination overlap")
}

// same reports whether two buffers hold the very same elements.
func same[T any](a, b acc.Buffer[T]) bool {
	return a.Len() == b.Len() && regionOf(a).Address() == regionOf(b).Address()
}

// amount returns the words by which ranks compare n elements.
func amount[T any](n int) string { return strconv.Itoa(n) + " " + reflect.TypeFor[T]().String() }

func regionOf[T any](b acc.Buffer[T]) engine.Region { return engine.Elements[T](b).Region() }

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// A partition gives the elements of a buffer that go to a rank, or come from it.
type partition func(rank int) (lo, hi int)

// equal is parts of n elements, one after another.
func equal(n int) partition { return func(rank int) (int, int) { return rank * n, (rank + 1) * n } }

// whole is the same elements for every rank.
func whole(lo, hi int) partition { return func(int) (int, int) { return lo, hi } }

// trade moves a part of src to each rank, and a part of dst from each. Ranks send to their
// next neighbour first, and so on round the ring, which spreads the load.
func trade[T any](k call, p *protocol.Call, dst driver.Address, from partition, src driver.Address, to partition) error {
	sends, receives := make([]protocol.Span, k.size), make([]protocol.Span, k.size)
	for i := range k.size {
		sends[i], receives[i] = spanOf[T](src, to, (k.rank+i)%k.size), spanOf[T](dst, from, (k.rank-i+k.size)%k.size)
	}
	return p.Move(sends, receives)
}

func spanOf[T any](at driver.Address, parts partition, rank int) protocol.Span {
	lo, hi := parts(rank)
	if lo == hi {
		return protocol.Span{Peer: rank}
	}
	return protocol.Span{Peer: rank, At: at.Add(lo * sizeOf[T]()), Size: (hi - lo) * sizeOf[T]()}
}
