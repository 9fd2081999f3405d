package comm

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/stream"
)

// Nobody stands for the neighbour that a rank at the border lacks. Nothing is sent to it, and a
// destination that receives from it is left alone. Its view may be nil.
const Nobody = -1

// Send sends src to a rank, which must [Receive] as many elements of the same type. It holds the
// stream until that rank has got there, however short the message, so ranks that send to each
// other or round a ring use [Exchange].
func Send[T any](s stream.Stream, c *Comm, src acc.View[T], to int) {
	exchange(begin(s, c, "comm.Send"), nil, Nobody, src, to)
}

// Receive fills dst with what a rank sends.
func Receive[T any](s stream.Stream, c *Comm, dst acc.View[T], from int) {
	exchange(begin(s, c, "comm.Receive"), dst, from, nil, Nobody)
}

// Exchange receives dst from one rank while it sends src to one. If those are the same rank, it
// must call Exchange too, and may be this one.
func Exchange[T any](s stream.Stream, c *Comm, dst acc.View[T], from int, src acc.View[T], to int) {
	exchange(begin(s, c, "comm.Exchange"), dst, from, src, to)
}

func exchange[T any](k call, dstView acc.View[T], from int, srcView acc.View[T], to int) {
	var fromErr, toErr error
	if from == Nobody {
		dstView = acc.Buffer[T]{}
	} else {
		fromErr = k.checkRank("the source", from)
	}
	if to == Nobody {
		srcView = acc.Buffer[T]{}
	} else {
		toErr = k.checkRank("the destination", to)
	}
	dst, src, done := flatten(k.s, dstView, srcView)
	defer done()
	if from == Nobody && to == Nobody || k.refused(fromErr, toErr, apart(dst, src)) {
		return
	}
	in, out := dst.Len(), src.Len()
	k.enqueue(func(p *protocol.Call) error {
		if err := p.Meet(protocol.Half{Peer: to, Words: amount[T](out)}, protocol.Half{Peer: from, Words: amount[T](in)}); err != nil {
			return err
		}
		return p.Move([]protocol.Span{spanOf[T](p.At[1], whole(0, out), to)}, []protocol.Span{spanOf[T](p.At[0], whole(0, in), from)})
	}, regionOf(dst), regionOf(src))
}
