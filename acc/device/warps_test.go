package device_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/simulated"
	"github.com/suri/suri/stream"
)

// scanTile replaces each element of x by the sum of those before it, in one block.
//
//suri:kernel
func scanTile(t *device.Thread, x []int32) {
	const tile = 500
	own := device.Private[int32](t, tile)
	var sum int32
	for slot, i := range t.Strips(tile, len(x)) {
		own[slot] = x[i]
		sum += x[i]
	}
	start, _ := device.BlockScan(t, sum)
	start = device.Shuffle(t, start, 0)
	for slot, i := range t.StripsAll(tile, len(x)) {
		before, round := device.WarpScan(t, own[slot])
		if i < len(x) {
			x[i] = start + before
		}
		start += round
	}
}

func TestStripsGoInOrder(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s, grid := acctest.Stream(t, a), acc.Blocks(1).Threads(192)
		for _, n := range []int{0, 70, 500} {
			x := acctest.Upload(t, s, generate(n, func(i int) int32 { return int32(i) }))
			launchScanTile(s, grid, x)
			require.Equal(t, generate(n, func(i int) int32 { return int32(i * (i - 1) / 2) }), acctest.Download(t, s, x))
		}
		fault := faultOf(t, a, func(s stream.Stream) { launchScanTile(s, grid, acctest.Alloc[int32](t, a, 501)) })
		require.ErrorIs(t, fault, acc.ErrOutOfRange)
		require.Equal(t, [2]int{501, 500}, [2]int{fault.Index, fault.Length})
	})
}

// countTile counts the values in a tile, and then replaces each by its index.
//
//suri:kernel
func countTile(t *device.Thread, counts, x []int32) {
	own := device.Private[int32](t, 500)
	for slot, i := range t.Strips(500, min(len(x), 500)) {
		own[slot] = x[i]
	}
	device.StripsAhead(t, 500, len(x), func(slot int) int32 { return own[slot] }, func(_, i int, found int32) {
		if i < len(x) {
			device.AtomicAdd(&counts[found], 1)
			x[i] = int32(i)
		}
	})
}

func TestStripsAheadVisitsEachItemWithWhatItFound(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s, grid := acctest.Stream(t, a), acc.Blocks(1).Threads(192)
		for _, n := range []int{0, 3, 70, 500} {
			counts, x := acctest.Upload(t, s, make([]int32, 7)), acctest.Upload(t, s, generate(n, func(i int) int32 { return int32(i % 7) }))
			launchCountTile(s, grid, counts, x)
			require.Equal(t, generate(7, func(k int) int32 { return int32((n + 6 - k) / 7) }), acctest.Download(t, s, counts))
			require.Equal(t, generate(n, func(i int) int32 { return int32(i) }), acctest.Download(t, s, x))
		}
		fault := faultOf(t, a, func(s stream.Stream) {
			launchCountTile(s, grid, acctest.Alloc[int32](t, a, 7), acctest.Upload(t, s, make([]int32, 501)))
		})
		require.Equal(t, [2]int{501, 500}, [2]int{fault.Index, fault.Length})
	})
}

// countWanted has each lane add 1 to the wanted counts.
//
//suri:kernel
func countWanted(t *device.Thread, counts []int32) {
	device.WarpsWhere(t, len(counts), func(i int) bool { return i%7 < 2 }, func(i int) {
		if lanes := device.WarpSum(t, int32(1)); t.FirstInWarp() {
			counts[i] += lanes
		}
	})
}

func TestWarpsWhereGivesEachWantedIndexToOneWholeWarp(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s := acctest.Stream(t, a)
		for _, n := range []int{0, 1, 450} {
			counts, want := acctest.Alloc[int32](t, a, n), make([]int32, n)
			launchCountWanted(s, acc.Blocks(3).Threads(128), counts)
			for i := range want {
				if i%7 < 2 {
					want[i] = int32(a.Info().WarpSize)
				}
			}
			require.Equal(t, want, acctest.Download(t, s, counts))
		}
	})
}
