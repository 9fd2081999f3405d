package comm

import (
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/stream"
)

// AllToAllV is [AllToAll] for parts of any length, which only the device need know. It counts in
// rows of width elements, and sends rows srcOffsets[r] to srcOffsets[r+1]-1 of src to rank r.
// Those are the Offsets that kernels.Bucketize writes.
//
// The rows that arrive are packed at the start of dst, in the order of their senders, and the rest
// is left alone. If they do not fit, the call fails on all ranks. It writes where each sender's
// rows begin, and where the last end, to dstOffsets, unless that is empty. To send answers back,
// pass dstOffsets as the srcOffsets of another call.
//
// Both offsets have Size()+1 elements, and are read and written in stream order.
func AllToAllV[T any](s stream.Stream, c *Comm, dst acc.Buffer[T], dstOffsets acc.Buffer[int32], src acc.Buffer[T], srcOffsets acc.Buffer[int32], width int) {
	k := begin(s, c, "comm.AllToAllV")
	checkOffsets := func(what string, n int) error {
		return require(n == k.size+1, "%s has %d elements, want one more than the %d ranks", what, n, k.size)
	}
	if k.refused(require(width > 0, "the width is %d, want at least 1", width), checkOffsets("srcOffsets", srcOffsets.Len()), apart(dst, src)) ||
		dstOffsets.Len() > 0 && k.refused(checkOffsets("dstOffsets", dstOffsets.Len())) {
		return
	}
	room, rows, words := min(dst.Len()/width, math.MaxInt32), src.Len()/width, "AllToAllV of rows of "+amount[T](width)
	k.enqueue(func(p *protocol.Call) error {
		out := make(offsets, k.size+1)
		if err := p.Copy(protocol.AddressOf(out), p.At[3], 4*len(out)); err != nil {
			return err
		}
		if err := out.check(rows); err != nil {
			return err
		}
		in, err := k.tradeCounts(p, words, out, room)
		if err != nil {
			return err
		}
		if err := trade[T](k, p, p.At[0], in.parts(width), p.At[2], out.parts(width)); err != nil {
			return err
		}
		return p.Copy(p.At[1], protocol.AddressOf(in), 4*dstOffsets.Len())
	}, regionOf(dst), regionOf(dstOffsets), regionOf(src), regionOf(srcOffsets))
}

// offsets are the rows at which each rank's part begins, and the last one ends.
type offsets []int32

func (o offsets) parts(width int) partition {
	return func(rank int) (int, int) { return int(o[rank]) * width, int(o[rank+1]) * width }
}

func (o offsets) check(rows int) error {
	for rank := range len(o) - 1 {
		if lo, hi := int(o[rank]), int(o[rank+1]); lo < 0 || hi < lo || hi > rows {
			return require(false, "srcOffsets gives rank %d the rows [%d:%d] of a source that has %d", rank, lo, hi, rows)
		}
	}
	return nil
}

// tradeCounts returns the offsets of what will arrive, once all ranks have found room for theirs.
func (k call) tradeCounts(p *protocol.Call, words string, out offsets, room int) (offsets, error) {
	sent, in := make([]int32, k.size), make(offsets, k.size+1)
	for rank := range sent {
		sent[rank] = out[rank+1] - out[rank]
	}
	if _, err := p.Agree(words, nil); err != nil {
		return nil, err
	}
	if err := trade[int32](k, p, protocol.AddressOf(in[1:]), equal(1), protocol.AddressOf(sent), equal(1)); err != nil {
		return nil, err
	}
	total := 0
	for i, count := range in {
		total += int(count)
		in[i] = int32(total)
	}
	if err := require(total <= room, "%d rows are sent to rank %d, but its destination has room for %d", total, k.rank, room); err != nil {
		return nil, err
	}
	_, err := p.Agree(words, nil)
	return in, err
}
