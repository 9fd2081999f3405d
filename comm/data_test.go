package comm_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/internal/cma"
	"github.com/suri/suri/kernels"
)

// lengths are empty, within an MPI's eager limit, and past it.
var lengths = []int{0, 3, 20_001}

// joined returns the parts of all ranks, in their order.
func joined(size int, part func(rank int) []int32) (all []int32) {
	for rank := range size {
		all = append(all, part(rank)...)
	}
	return all
}

func TestRanksKnowTheirPlace(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		all := alloc[int32](r, r.size)
		comm.AllGather(r.s, r.c, all, upload(r, []int32{int32(r.c.NodeRank() + 1)}))
		holds(r, all, values(0, 0, r.size)) // on one machine
	})
}

func TestSendAndReceiveDownAChain(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		for _, n := range lengths {
			b := upload(r, values(r.rank, 0, n))
			if r.rank > 0 {
				comm.Receive(r.s, r.c, b, r.rank-1)
			}
			if r.rank < r.size-1 {
				comm.Send(r.s, r.c, b, r.rank+1)
			}
			holds(r, b, values(0, 0, n))
		}
	})
}

func TestExchangeRoundARing(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		for _, n := range lengths {
			got := alloc[int32](r, n+r.previous())
			comm.Exchange(r.s, r.c, got, r.previous(), upload(r, values(r.rank, 0, n+r.rank)), r.next())
			holds(r, got, values(r.previous(), 0, n+r.previous()))
		}
	})
}

func TestAMessageOfMorePiecesThanAStageHolds(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		if r.rank > 1 {
			return
		}
		// A mark in each page keeps this quick under the race detector.
		type page struct {
			mark int32
			_    [1020]int32
		}
		pages := func(rank int) []page {
			ps := make([]page, 1400+100*rank)
			for i, mark := range values(rank, 0, len(ps)) {
				ps[i].mark = mark
			}
			return ps
		}
		want := pages(1 - r.rank)
		got := alloc[page](r, len(want))
		comm.Exchange(r.s, r.c, got, 1-r.rank, upload(r, pages(r.rank)), 1-r.rank)
		holds(r, got, want)
	})
}

// Between processes, the receiver copies these from the sender's memory.
func TestLargeMessagesInPinnedMemory(t *testing.T) {
	onRanks(t, 2, func(r rig) {
		if r.rank > 1 {
			return
		}
		const n = cma.MinSize/4 + 3
		both, err := acc.AllocPinned[int32](r.a, 2*n)
		require.NoError(r, err)
		defer both.Free()
		dst, src := both.Slice(0, n), both.Slice(n, 2*n)
		copy(src.Host(), values(r.rank, 0, n))
		comm.Exchange(r.s, r.c, dst, 1-r.rank, src, 1-r.rank)
		holds(r, dst, values(1-r.rank, 0, n))
	})
}

var huge = flag.Bool("huge", false, "send more than 2 GiB at once, which takes 5 GiB of memory")

func TestAMessageOfMoreThan2GiB(t *testing.T) {
	if !*huge {
		t.Skip("this needs -huge")
	}
	onRanks(t, 2, func(r rig) {
		if r.rank > 1 {
			return
		}
		const n = 1<<29 + 1000
		b, places := alloc[int32](r, n), []int{0, 1<<28 - 2, 1<<29 - 2, n - 4}
		defer b.Free()
		if r.rank == 0 {
			for i, at := range places {
				acc.Upload(r.s, b.Slice(at, at+4), values(i, 0, 4))
			}
			comm.Send(r.s, r.c, b, 1)
		} else {
			comm.Receive(r.s, r.c, b, 0)
		}
		for i, at := range places {
			holds(r, b.Slice(at, at+4), values(i, 0, 4))
		}
	})
}

func TestHalosOfViewsAndNobodyAtTheBorder(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		left, right := r.rank-1, r.rank+1
		if right == r.size {
			right = comm.Nobody
		}
		const rows, cols = 5, 4
		b := upload(r, values(r.rank, 0, rows*cols))
		column := func(i int) acc.View2[int32] { return acc.View2Of(b, rows, cols).Slice(1, i, i+1) }
		comm.Exchange(r.s, r.c, column(0), left, column(2), right)
		comm.Exchange(r.s, r.c, column(3), right, column(1), left)

		want := values(r.rank, 0, rows*cols)
		for i := 0; i < len(want); i += cols {
			if left != comm.Nobody {
				want[i] = values(left, i+2, i+3)[0]
			}
			if right != comm.Nobody {
				want[i+3] = values(right, i+1, i+2)[0]
			}
		}
		holds(r, b, want)
	})
}

func TestCollectivesOnViews(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		// Each view is the first of two columns.
		column := func(xs []int32) (acc.View2[int32], acc.Buffer[int32]) {
			b := upload(r, interleaved(xs))
			return acc.View2Of(b, len(xs), 2).Slice(1, 0, 1), b
		}
		src, _ := column(values(r.rank, 0, r.size))
		dst, b := column(make([]int32, r.size))

		comm.AllToAll(r.s, r.c, dst, src)
		holds(r, b, interleaved(joined(r.size, func(from int) []int32 { return values(from, r.rank, r.rank+1) })))
		comm.AllGather(r.s, r.c, dst, src.Slice(0, 0, 1))
		holds(r, b, interleaved(joined(r.size, func(from int) []int32 { return values(from, 0, 1) })))
		comm.AllReduce(r.s, r.c, dst, src, kernels.Max)
		holds(r, b, interleaved(values(r.size-1, 0, r.size)))

		data, b := column(values(r.rank, 0, 3))
		comm.Broadcast(r.s, r.c, data, 0)
		holds(r, b, interleaved(values(0, 0, 3)))
	})
}

func interleaved(xs []int32) (all []int32) {
	for _, x := range xs {
		all = append(all, x, -1)
	}
	return all
}

func TestBroadcastFromEveryRoot(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		for root := range r.size {
			for _, n := range lengths {
				b := upload(r, values(r.rank, 0, n))
				comm.Broadcast(r.s, r.c, b, root)
				holds(r, b, values(root, 0, n))
			}
		}
	})
}

func TestAllGather(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		for _, n := range lengths {
			want := joined(r.size, func(from int) []int32 { return values(from, 0, n) })
			all := alloc[int32](r, n*r.size)
			comm.AllGather(r.s, r.c, all, upload(r, values(r.rank, 0, n)))
			holds(r, all, want)

			all, err := acc.AllocPinned[int32](r.a, n*r.size)
			require.NoError(r, err)
			own := all.Slice(r.rank*n, (r.rank+1)*n)
			copy(own.Host(), values(r.rank, 0, n))
			comm.AllGather(r.s, r.c, all, own)
			holds(r, all, want)
		}
	})
}

func TestAllToAll(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		for _, n := range lengths {
			got := alloc[int32](r, n*r.size)
			comm.AllToAll(r.s, r.c, got, upload(r, values(r.rank, 0, n*r.size)))
			holds(r, got, joined(r.size, func(from int) []int32 { return values(from, r.rank*n, (r.rank+1)*n) }))
		}
	})
}

func TestAllToAllVThereAndBack(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		for seed := range uint64(6) {
			random, width := rand.New(rand.NewPCG(seed, 0)), 1+int(seed%3)
			offsets := make([][]int32, r.size)
			for from := range offsets {
				offsets[from] = []int32{0}
				for to := range r.size {
					offsets[from] = append(offsets[from], offsets[from][to]+[]int32{0, 1, 7, 3000}[random.IntN(4)])
				}
			}
			var want []int32
			wantOffsets := []int32{0}
			for from, o := range offsets {
				want = append(want, values(from, int(o[r.rank])*width, int(o[r.rank+1])*width)...)
				wantOffsets = append(wantOffsets, int32(len(want)/width))
			}

			own := values(r.rank, 0, int(offsets[r.rank][r.size])*width)
			got, gotOffsets, back := alloc[int32](r, len(want)+2), alloc[int32](r, r.size+1), alloc[int32](r, len(own))
			srcOffsets := alloc[int32](r, r.size+1)
			acc.Upload(r.s, srcOffsets, offsets[r.rank])
			comm.AllToAllV(r.s, r.c, got, gotOffsets, upload(r, own), srcOffsets, width)
			comm.AllToAllV(r.s, r.c, back, acc.Buffer[int32]{}, got, gotOffsets, width)
			holds(r, got, append(want, 0, 0))
			holds(r, gotOffsets, wantOffsets)
			holds(r, back, own)
		}
	})
}

func TestAllReduceAddsInTheOrderOfTheRanks(t *testing.T) {
	terms := func(rank, n int) []float32 {
		random, xs := rand.New(rand.NewPCG(uint64(rank), 1)), make([]float32, n)
		for i := range xs {
			xs[i] = float32(math.Ldexp(random.NormFloat64(), random.IntN(20)))
		}
		return xs
	}
	combine := map[kernels.Op]func(a, b float32) float32{
		kernels.Sum: func(a, b float32) float32 { return a + b },
		kernels.Min: func(a, b float32) float32 { return min(a, b) },
		kernels.Max: func(a, b float32) float32 { return max(a, b) },
	}
	test := func(r rig) {
		longestShort := 4096 / r.size
		for i, n := range []int{0, longestShort, longestShort + 1, 5, longestShort + 2, 7, longestShort + 3} {
			op := []kernels.Op{kernels.Sum, kernels.Sum, kernels.Sum, kernels.Min, kernels.Min, kernels.Max, kernels.Max}[i]
			want := terms(0, n)
			for rank := 1; rank < r.size; rank++ {
				for j, x := range terms(rank, n) {
					want[j] = combine[op](want[j], x)
				}
			}
			src, dst := upload(r, terms(r.rank, n)), alloc[float32](r, n)
			if op != kernels.Min {
				dst = src
			}
			comm.AllReduce(r.s, r.c, dst, src, op)
			holds(r, dst, want)
		}
	}
	onRanks(t, 1, test)
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) { onRanksOf(t, a, 1, test, setting{3, 0}) })
}

func TestAllReduceWrapsIntegersAndKeepsNaN(t *testing.T) {
	onRanks(t, 1, func(r rig) {
		for _, n := range []int{1, 3000} {
			counts := upload(r, slices.Repeat([]uint64{math.MaxUint64}, n))
			comm.AllReduce(r.s, r.c, counts, counts, kernels.Sum)
			holds(r, counts, slices.Repeat([]uint64{-uint64(r.size)}, n))

			xs := upload(r, slices.Repeat([]float64{math.Sqrt(float64(r.size - 2 - r.rank))}, n))
			comm.AllReduce(r.s, r.c, xs, xs, kernels.Max)
			assert.True(r, math.IsNaN(acctest.Download(r, r.s, xs)[n-1]))
		}
	})
}
