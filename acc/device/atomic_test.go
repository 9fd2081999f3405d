package device_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// tally applies each arithmetic atomic to a word of its own, once for each item, and keeps the old
// values of two of them.
//
//suri:kernel
//suri:instance int32
//suri:instance uint64
//suri:instance float32
//suri:instance float64
func tally[T device.Atomic](t *device.Thread, words, added, swapped []T) {
	for i := range t.Grid(len(added)) {
		added[i] = device.AtomicAdd(&words[0], 1)
		device.AtomicMin(&words[1], T(i+5))
		device.AtomicMax(&words[2], T(i))
		swapped[i] = device.AtomicSwap(&words[3], T(i+1))
		device.AtomicStore(&words[4], device.AtomicLoad(&words[5]))
	}
}

func testTally[T device.Atomic](t *testing.T, a acc.Accelerator, s stream.Stream) {
	t.Helper()
	const n = 700
	words, added, swapped := acctest.Upload(t, s, []T{0, 99, 0, 0, 0, 8}), acctest.Alloc[T](t, a, n), acctest.Alloc[T](t, a, n)
	launchTally(s, acc.Blocks(4).Threads(64), words, added, swapped)
	got, upTo := acctest.Download(t, s, words), generate(n+1, func(i int) T { return T(i) })
	require.Equal(t, []T{n, 5, n - 1, got[3], 8, 8}, got)
	require.Equal(t, upTo[:n], slices.Sorted(slices.Values(acctest.Download(t, s, added))))
	require.Equal(t, upTo, slices.Sorted(slices.Values(append(acctest.Download(t, s, swapped), got[3]))))
}

// setBits applies the bitwise atomics to a buffer, to Shared memory and to a thread's own variable.
//
//suri:kernel
func setBits[T uint32 | int64](t *device.Thread, words []T) {
	shared := device.Shared[T](t, 1)
	if t.FirstInBlock() {
		shared[0] = 0
	}
	t.Sync()
	for i := range t.Threads(20) {
		var own T
		device.AtomicCompareAndSwap(&own, 1, 7)
		device.AtomicCompareAndSwap(&own, 0, 1<<i)
		device.AtomicOr(&shared[0], own)
		device.AtomicAnd(&words[0], ^own)
		device.AtomicXor(&words[1], own|1)
		if device.AtomicCompareAndSwap(&words[2], 0, 5) == 0 {
			device.AtomicAdd(&words[3], 1)
		}
	}
	t.Sync()
	if t.FirstInBlock() {
		device.AtomicOr(&words[4], shared[0])
	}
}

func testSetBits[T uint32 | int64](t *testing.T, s stream.Stream) {
	t.Helper()
	words := acctest.Upload(t, s, []T{1<<24 - 1, 0, 0, 0, 0})
	launchSetBits(s, acc.Blocks(3).Threads(32), words)
	require.Equal(t, []T{0xf00000, 0xffffe, 5, 1, 0xfffff}, acctest.Download(t, s, words))
}

func TestAtomics(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		testTally[int32](t, a, s)
		testTally[uint64](t, a, s)
		testTally[float32](t, a, s)
		testTally[float64](t, a, s)
		testSetBits[uint32](t, s)
		testSetBits[int64](t, s)
	})
}

var errBrokenLink error

// This runs after the kernel has been registered.
func init() { errBrokenLink = errors.New("broken link") }

// chain gives each tile the running total, which it can have only from the tile before.
// The tile numbered broken fails instead.
//
//suri:kernel
func chain(t *device.Thread, totals []int64, ready []uint32, broken int) {
	for tile := range t.BlocksInOrder(len(totals)) {
		if !t.FirstInBlock() {
			continue
		}
		if tile == broken {
			device.Fail(t, errBrokenLink, tile, len(totals))
		}
		if tile > 0 {
			device.Await(t, &ready[tile-1], 0)
			totals[tile] = totals[tile-1] + int64(tile)
		}
		device.Publish(&ready[tile], 1)
	}
}

func TestBlocksCanWaitForEarlierTickets(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		n := 60
		if a.Info().Backend != "cpu" {
			n = 20_000 // far more blocks than run at once
		}
		for _, blocks := range []int{n, 7} { // the second launch needs the tickets to start again
			totals := acctest.Alloc[int64](t, a, n)
			launchChain(s, acc.Blocks(blocks).Threads(32), totals, acctest.Alloc[uint32](t, a, n), -1)
			require.Equal(t, generate(n, func(i int) int64 { return int64(i * (i + 1) / 2) }), acctest.Download(t, s, totals))
		}
	})
}

func TestAwaitNoticesAFault(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		fault := faultOf(t, a, func(s stream.Stream) {
			launchChain(s, acc.Blocks(40).Threads(64), acctest.Alloc[int64](t, a, 40), acctest.Alloc[uint32](t, a, 40), 9)
		})
		require.ErrorIs(t, fault, errBrokenLink)
		require.Equal(t, [2]int{9, 40}, fault.Values)
		require.Regexp(t, `^kernel device_test.chain: atomic_test.go:\d+: broken link \(9, 40\)$`, fault.Error())
	})
}
