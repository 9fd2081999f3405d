package device_test

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

func openSIMT(t *testing.T) acc.Accelerator {
	t.Helper()
	return acctest.Open(t, acctest.Target{Open: func() (acc.Accelerator, error) { return cpu.Open(cpu.WithExecutor(cpu.SIMT)) }})
}

//suri:kernel
func diverge(t *device.Thread, way int) {
	switch {
	case way == 0 && t.Index() < 40:
		t.Sync() // others never come
	case way == 1 && t.Lane() != 3:
		device.WarpSum(t, 1) // one lane never comes
	case way == 2 && t.Warp() == 0:
		meet(t)
	case way == 2:
		meet(t)
	case way == 3 && t.Lane() < 16:
		t.SyncWarp() // each waits for the other
	case way == 3:
		t.Sync() // each waits for the other
	}
}

func meet(t *device.Thread) {
	t.Sync() // reached by two roads
}

//go:embed simt_test.go
var source string

func TestDivergentBarrierIsAnErrorWithItsLine(t *testing.T) {
	lines := strings.Split(source, "\n")
	a := openSIMT(t)
	for way, remark := range []string{"others never come", "one lane never comes", "reached by two roads", "each waits for the other"} {
		fault := faultOf(t, a, func(s stream.Stream) { launchDiverge(s, acc.Blocks(2).Threads(64), way) })
		require.ErrorIs(t, fault, acc.ErrDivergent)
		require.Equal(t, "simt_test.go", fault.File)
		require.Contains(t, lines[fault.Line-1], remark)
	}
}

// The bugs that racy can have.
const (
	noBug = iota
	noBlockBarrier
	noBarrierBetweenRounds
	noWarpBarrier
	shuffleForBarrier
	plainAddInBlock
	plainAddAcrossBlocks
	storeForPublish
)

// racy passes values between warps, lanes and blocks, with atomics and barriers close by that
// must not hide a missing one.
//
//suri:kernel
func racy(t *device.Thread, bug int, out, counts []int32, flags []uint32) {
	const n = 64
	tile, pairs := device.Shared[int32](t, n), device.Shared[int32](t, n)
	for b := range t.BlocksInOrder(len(flags)) {
		if t.FirstInBlock() {
			relay(t, bug, b, counts[2:], flags)
		}
	}
	for b := range t.Blocks(len(out) / n) {
		for i := range t.Threads(n) {
			tile[i] = device.AtomicAdd(&counts[0], 1)
		}
		if bug != noBlockBarrier {
			t.Sync()
		}
		for i := range t.Threads(n) {
			pairs[i] = tile[n-1-i]
		}
		if bug == shuffleForBarrier {
			device.Shuffle(t, b, 0)
		} else if bug != noWarpBarrier {
			t.SyncWarp()
		}
		for i := range t.Threads(n) {
			out[b*n+i] = pairs[i^1]
		}
		if bug != noBarrierBetweenRounds {
			t.Sync()
		}
	}
	if bug == plainAddInBlock && t.Block() == 0 || bug == plainAddAcrossBlocks && t.FirstInBlock() {
		counts[1]++
	}
}

func relay(t *device.Thread, bug, b int, values []int32, flags []uint32) {
	if b > 0 {
		device.Await(t, &flags[b-1], 0)
		values[b] = values[b-1]
	}
	values[b]++
	if bug == storeForPublish {
		device.AtomicStore(&flags[b], 1)
	} else {
		device.Publish(&flags[b], 1)
	}
}

func runRacy(t *testing.T, a acc.Accelerator, bug int) (counts []int32) {
	t.Helper()
	s, links := acctest.Stream(t, a), 0
	if bug == noBug || bug == storeForPublish {
		links = 4 // which order the blocks
	}
	buffer := acctest.Alloc[int32](t, a, 6)
	launchRacy(s, acc.Blocks(3).Threads(64), bug, acctest.Alloc[int32](t, a, 4*64), buffer, acctest.Alloc[uint32](t, a, links))
	counts = acctest.Download(t, s, buffer)
	require.NoError(t, s.Close())
	return counts
}

func TestCorrectKernelHasNoRace(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		require.Equal(t, []int32{4 * 64, 0, 1, 2, 3, 4}, runRacy(t, a, noBug))
	})
}
