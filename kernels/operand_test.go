package kernels_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
)

// shifted returns xs in a buffer that starts so many bytes after a word.
func shifted[T any](r rig, bytes int, xs []T) acc.Buffer[T] {
	from := up(r, xs)
	size := acc.Cast[uint8](from).Len()
	b := acc.Cast[T](up(r, make([]uint8, bytes+size)).Slice(bytes, bytes+size))
	acc.Copy(r.s, b, from)
	return b
}

func TestPrimitivesTakeBuffersThatStartBetweenWords(t *testing.T) {
	run(t, func(r rig) {
		testBetweenWords(r, 2, [][2]uint16{{1, 2}, {3, 4}, {5, 6}})
		testBetweenWords(r, 3, [][4]uint8{{1, 2, 3, 4}, {5, 6, 7, 8}, {9}})
		testBetweenWords(r, 4, []complex64{1 + 2i, 3 + 4i, 5 + 6i})

		halves := up(r, []uint16{0, 1, 2, 3, 4, 5, 6})
		for width, want := range map[int][]uint16{2: {3, 4}, 3: {4, 5, 6}} {
			dst := shifted(r, 2, make([]uint16, width))
			kernels.Gather(r.s, dst, halves.Slice(1, 7), up(r, []int32{1}), width)
			require.Equal(r, want, down(r, dst))
		}
	})
}

func testBetweenWords[T any](r rig, bytes int, xs []T) {
	src, keys := shifted(r, bytes, xs), []uint32{7, 5, 6}

	dst := shifted(r, bytes, xs)
	kernels.Gather(r.s, dst, src, up(r, []int64{2, -1, 0}), 1)
	require.Equal(r, permuted(xs, []int32{2, 1, 0}), down(r, dst))

	dst = shifted(r, bytes, xs)
	kernels.Select(r.s, r.w, dst, poisoned[int32](r, 1), src, up(r, []bool{false, false, true}))
	require.Equal(r, permuted(xs, []int32{2, 1, 2}), down(r, dst))

	kernels.SortPairs(r.s, r.w, poisoned[uint32](r, 3), src, up(r, keys), src, kernels.KeyBits(8))
	require.Equal(r, permuted(xs, argsort(keys)), down(r, src))
}

func TestAnOutputMayOverlapItsInput(t *testing.T) {
	run(t, func(r rig) {
		n := r.scale(1, 3, 300)*r.tiles.Scan32 + 50
		xs := generate(n, func() int32 { return r.rand.Int32N(256) })
		overlapping := func() (dst, src acc.Buffer[int32]) {
			b := up(r, padded(xs, n+n/2))
			return b.Slice(n/2, n+n/2), b.Slice(0, n)
		}

		dst, src := overlapping()
		kernels.ExclusiveScan(r.s, r.w, dst, src)
		requireSame(r, offsetsOf(xs)[:n], down(r, dst), "sums")

		dst, src = overlapping()
		kernels.Select(r.s, r.w, dst, poisoned[int32](r, 1), src, up(r, slices.Repeat([]bool{true}, n)))
		requireSame(r, xs, down(r, dst), "selected")

		dst, src = overlapping()
		kernels.Sort(r.s, r.w, dst, src, kernels.KeyBits(8))
		requireSame(r, slices.Sorted(slices.Values(xs)), down(r, dst), "sorted")
	})
}
