package comm

import (
	"fmt"
	"math/bits"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/stream"
)

// Barrier holds the stream until the streams of all ranks have got there.
func Barrier(s stream.Stream, c *Comm) {
	begin(s, c, "comm.Barrier").enqueue(func(p *protocol.Call) error {
		_, err := p.Agree("Barrier", nil)
		return err
	})
}

// Broadcast copies data from the root rank to all others.
func Broadcast[T any](s stream.Stream, c *Comm, data acc.View[T], root int) {
	k, n := begin(s, c, "comm.Broadcast"), data.Len()
	if k.refused(k.checkRank("the root", root)) {
		return
	}
	prepare := unpacked[T]
	if k.rank == root {
		prepare = packed[T]
	}
	cells, done := prepare(s, data)
	defer done()
	k.enqueue(func(p *protocol.Call) error {
		_, err := p.Agree(fmt.Sprintf("Broadcast of %s from rank %d", amount[T](n), root), nil)

		// In a binomial tree, the ranks that have the data double in each step.
		place := (k.rank - root + k.size) % k.size
		at := func(place int) []protocol.Span {
			return []protocol.Span{spanOf[T](p.At[0], whole(0, n), (place+root)%k.size)}
		}
		far := 1 << bits.Len(uint(place))
		if err == nil && place > 0 {
			err = p.Move(nil, at(place-far/2))
		}
		for ; err == nil && place+far < k.size; far *= 2 {
			err = p.Move(at(place+far), nil)
		}
		return err
	}, regionOf(cells))
}

// AllGather fills dst with the src of every rank, in their order. The source may be this
// rank's own part of dst.
func AllGather[T any](s stream.Stream, c *Comm, dst, src acc.View[T]) {
	out, in, done := flatten(s, dst, src)
	defer done()
	k, n := begin(s, c, "comm.AllGather"), src.Len()
	if k.refused(require(dst.Len() == n*k.size, "the destination has %d elements, want %d for each of %d ranks", dst.Len(), n, k.size)) ||
		!same(out.Slice(k.rank*n, (k.rank+1)*n), in) && k.refused(apart(out, in)) {
		return
	}
	collect(k, "AllGather of "+amount[T](n), out, equal(n), in, whole(0, n))
}

// AllToAll cuts src into a part for each rank, all equally long, and sends each to its rank. It
// fills dst with the parts that arrive, in the order of their senders.
func AllToAll[T any](s stream.Stream, c *Comm, dst, src acc.View[T]) {
	out, in, done := flatten(s, dst, src)
	defer done()
	k, n := begin(s, c, "comm.AllToAll"), src.Len()
	if k.refused(sameLength(dst.Len(), n), require(n%k.size == 0, "%d elements do not make %d equal parts; see AllToAllV", n, k.size), apart(out, in)) {
		return
	}
	collect(k, "AllToAll of "+amount[T](n), out, equal(n/k.size), in, equal(n/k.size))
}

func sameLength(dst, src int) error {
	return require(dst == src, "the destination has %d elements, but the source has %d", dst, src)
}

// collect enqueues a trade among all ranks, which the words describe.
func collect[T any](k call, words string, dst acc.Buffer[T], from partition, src acc.Buffer[T], to partition) {
	k.enqueue(func(p *protocol.Call) error {
		if _, err := p.Agree(words, nil); err != nil {
			return err
		}
		return trade[T](k, p, p.At[0], from, p.At[1], to)
	}, regionOf(dst), regionOf(src))
}
