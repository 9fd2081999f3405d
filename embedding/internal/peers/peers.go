package peers

import (
	"context"
	"fmt"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/stream"
)

// A Group is a communicator and a stream of its own. Its calls are collective, and for one goroutine
// at a time. After an error of communication it can only be closed.
//
// A nil Group is a process on its own.
type Group struct {
	Comm   *comm.Comm
	Stream stream.Stream
}

// New returns a group of the ranks of c.
func New(a acc.Accelerator, c *comm.Comm, name string) (*Group, error) {
	own := c.Dup()
	s, err := a.NewStream(stream.WithPriority(stream.High), stream.WithName(name))
	if err != nil {
		own.Fail(err)
		_ = own.Close()
		return nil, err
	}
	return &Group{own, s}, nil
}

// Rank returns this process's rank.
func (g *Group) Rank() int {
	if g == nil {
		return 0
	}
	return g.Comm.Rank()
}

// Size returns the number of ranks.
func (g *Group) Size() int {
	if g == nil {
		return 1
	}
	return g.Comm.Size()
}

// Abort fails the calls of all ranks, those under way included. Any goroutine may call it.
func (g *Group) Abort(err error) {
	if g != nil {
		g.Comm.Fail(err)
	}
}

// Close waits for the group's stream, and releases the group.
func (g *Group) Close() {
	if g != nil {
		_ = g.Stream.Close() // each call has reported its failure
		_ = g.Comm.Close()
	}
}

// call runs an operation from src to a new slice of n elements.
func call[T any](ctx context.Context, g *Group, n int, src []T, op func(dst, src acc.Buffer[T])) ([]T, error) {
	to, from, dst := acc.AllocOn[T](g.Stream, n), acc.AllocOn[T](g.Stream, len(src)), make([]T, n)
	defer to.Free()
	defer from.Free()
	acc.Upload(g.Stream, from, src)
	op(to, from)
	acc.Download(g.Stream, dst, to)
	if err := g.Stream.Sync(ctx); err != nil {
		return nil, fmt.Errorf("embedding: waiting for the other ranks: %w", err)
	}
	return dst, nil
}

// Gather returns the values of all ranks, by rank.
func Gather[T any](ctx context.Context, g *Group, value T) ([]T, error) {
	if g == nil {
		return []T{value}, nil
	}
	return call(ctx, g, g.Size(), []T{value}, func(dst, src acc.Buffer[T]) { comm.AllGather(g.Stream, g.Comm, dst, src) })
}

// Deal sends each rank an equal part of values, and returns the parts that it was sent, by rank.
func Deal[T any](ctx context.Context, g *Group, values []T) ([]T, error) {
	if g == nil {
		return values, nil
	}
	return call(ctx, g, len(values), values, func(dst, src acc.Buffer[T]) { comm.AllToAll(g.Stream, g.Comm, dst, src) })
}

// Sum returns the sum of n over all ranks.
func (g *Group) Sum(ctx context.Context, n int64) (sum int64, err error) {
	all, err := Gather(ctx, g, n)
	for _, n := range all {
		sum += n
	}
	return sum, err
}

// Broadcast returns the data of rank root, or nil if that is empty.
func (g *Group) Broadcast(ctx context.Context, data []byte, root int) ([]byte, error) {
	parts := make([][]byte, g.Size())
	if g.Rank() == root {
		parts = slices.Repeat([][]byte{data}, g.Size())
	}
	parts, err := g.Exchange(ctx, parts)
	if err != nil || len(parts[root]) == 0 {
		return nil, err
	}
	return parts[root], nil
}

// Exchange sends each rank its part, and returns the parts that it was sent.
func (g *Group) Exchange(ctx context.Context, parts [][]byte) ([][]byte, error) {
	received, _, err := g.round(ctx, parts)
	return received, err
}

// Relay is Exchange for ranks that each have their own number of rounds. It calls produce, which calls
// send for each round of its own, and passes consume every part that arrives and is not empty.
func (g *Group) Relay(ctx context.Context, produce func(send func(parts [][]byte) error) error, consume func(part []byte) error) error {
	more := true
	send := func(parts [][]byte) (err error) {
		if parts, more, err = g.round(ctx, parts); err != nil {
			return err
		}
		for _, part := range slices.DeleteFunc(parts, func(part []byte) bool { return len(part) == 0 }) {
			if err := consume(part); err != nil {
				return err
			}
		}
		return nil
	}
	err := produce(send)
	for more = true; err == nil && more; {
		err = send(nil)
	}
	return err
}

// round is Exchange for parts that may be nil. It reports whether those of any rank were not.
func (g *Group) round(ctx context.Context, parts [][]byte) (received [][]byte, more bool, err error) {
	if g == nil {
		return parts, parts != nil, nil
	}
	const none = -1
	lengths, offsets := slices.Repeat([]int{none}, g.Size()), make([]int32, g.Size()+1)
	for rank, part := range parts {
		lengths[rank], offsets[rank+1] = len(part), offsets[rank]+int32((len(part)+block-1)/block)
	}
	if lengths, err = Deal(ctx, g, lengths); err != nil || slices.Max(lengths) == none {
		return nil, false, err
	}
	data, total := make([]byte, int(offsets[g.Size()])*block), 0
	for rank, part := range parts {
		copy(data[int(offsets[rank])*block:], part)
	}
	padded := func(length int) int { return (max(length, 0) + block - 1) / block * block }
	for _, length := range lengths {
		total += padded(length)
	}
	data, err = call(ctx, g, total, data, func(dst, src acc.Buffer[byte]) { SendBlocks(g, dst, src, offsets, block) })
	if err != nil {
		return nil, false, err
	}
	for _, length := range lengths {
		received, data = append(received, data[:max(length, 0)]), data[padded(length):]
	}
	return received, true, nil
}

// block is the bytes to which a part is padded, so that 32 bits count those of any message.
const block = 64

// SendBlocks enqueues an all-to-all in which rank r gets the blocks of src from offsets[r] to
// offsets[r+1]. A block has width elements. The group keeps the offsets.
func SendBlocks[T any](g *Group, dst, src acc.Buffer[T], offsets []int32, width int) {
	onDevice := acc.AllocOn[int32](g.Stream, len(offsets))
	defer onDevice.Free()
	acc.Upload(g.Stream, onDevice, offsets)
	comm.AllToAllV(g.Stream, g.Comm, dst, acc.Buffer[int32]{}, src, onDevice, width)
}
