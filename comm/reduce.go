package comm

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/comm/internal/protocol"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

//go:generate go tool surigen

var opNames = map[kernels.Op]string{kernels.Sum: "Sum", kernels.Min: "Min", kernels.Max: "Max"}

// AllReduce sets each element of dst to the sum, the least or the greatest of that element of
// src over all ranks. The two may be the same.
//
// Floats are added in the order of the ranks, so every rank gets the same bits, on every back end
// and transport. A long source takes about as much scratch memory again.
func AllReduce[T kernels.Number](s stream.Stream, c *Comm, dst, src acc.View[T], op kernels.Op) {
	out, in, done := flatten(s, dst, src)
	defer done()
	k, n := begin(s, c, "comm.AllReduce"), src.Len()
	if k.refused(sameLength(dst.Len(), n), require(opNames[op] != "", "the Op is %d, want Sum, Min or Max", op)) ||
		!same(out, in) && k.refused(apart(out, in)) {
		return
	}
	words := fmt.Sprintf("AllReduce to the %s of %s", opNames[op], amount[T](n))
	if n*sizeOf[T]() <= protocol.MaxGathered/k.size {
		reduceOnHost(k, words, out, in, op)
	} else {
		reduceInShares(k, words, out, in, op)
	}
}

// reduceInShares has each rank reduce a share of the elements, and then give it to all.
func reduceInShares[T kernels.Number](k call, words string, dst, src acc.Buffer[T], op kernels.Op) {
	s, n := k.s, src.Len()
	shares := func(rank int) (int, int) { return rank * n / k.size, (rank + 1) * n / k.size }
	lo, hi := shares(k.rank)
	terms := acc.AllocOn[T](s, (hi-lo)*k.size)
	defer terms.Free()
	collect(k, words, terms, equal(hi-lo), src, shares)
	launchFold(s, acc.Over(hi-lo), dst.Slice(lo, hi), terms, k.size, op)
	collect(k, words, dst, shares, dst, whole(lo, hi))
}

// reduceOnHost is for so few elements that they can travel with the ranks' agreement.
func reduceOnHost[T kernels.Number](k call, words string, dst, src acc.Buffer[T], op kernels.Op) {
	n := src.Len()
	k.enqueue(func(p *protocol.Call) error {
		values, size := make([]T, n), n*sizeOf[T]()
		at := protocol.AddressOf(values)
		if err := p.Copy(at, p.At[1], size); err != nil {
			return err
		}
		all, err := p.Agree(words, at.Bytes(size))
		if err != nil {
			return err
		}
		terms := make([]T, n*k.size)
		copy(protocol.AddressOf(terms).Bytes(len(all)), all)
		for i := range values {
			values[i] = foldColumn(terms, i, n, k.size, op)
		}
		return p.Copy(p.At[0], at, size)
	}, regionOf(dst), regionOf(src))
}

// fold reduces each column of terms, which has a row as long as dst for each rank.
//
//suri:kernel
func fold[T kernels.Number](t *device.Thread, dst, terms []T, ranks int, op kernels.Op) {
	for i := range t.Grid(len(dst)) {
		dst[i] = foldColumn(terms, i, len(dst), ranks, op)
	}
}

func foldColumn[T kernels.Number](terms []T, column, width, ranks int, op kernels.Op) T {
	result := terms[column]
	for rank := 1; rank < ranks; rank++ {
		switch term := terms[rank*width+column]; op {
		case kernels.Min:
			result = min(result, term)
		case kernels.Max:
			result = max(result, term)
		default:
			result += term
		}
	}
	return result
}
