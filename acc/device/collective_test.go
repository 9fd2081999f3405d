package device_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/simulated"
	"github.com/suri/suri/stream"
)

type summary[T device.Number] struct{ Sum, Min, Max, Before, Total T }

type collected[T device.Number] struct {
	Block, Warp    summary[T]
	Next           T
	ArgMin, ArgMax int
	Ballot, Match  uint64
}

//suri:kernel
//suri:instance int8
//suri:instance uint16
//suri:instance int32
//suri:instance uint32
//suri:instance int64
//suri:instance float32
//suri:instance float64
func collect[T device.Number](t *device.Thread, out []collected[T], in []T) {
	for i := range t.ThreadsAll(len(in)) {
		v, c := in[i], &out[i]
		c.Block = summary[T]{Sum: device.BlockSum(t, v), Min: device.BlockMin(t, v), Max: device.BlockMax(t, v)}
		c.Block.Before, c.Block.Total = device.BlockScan(t, v)
		c.Warp = summary[T]{Sum: device.WarpSum(t, v), Min: device.WarpMin(t, v), Max: device.WarpMax(t, v)}
		c.Warp.Before, c.Warp.Total = device.WarpScan(t, v)
		c.Next = device.Shuffle(t, v, t.Lane()+1)
		_, c.ArgMin = device.WarpArgMin(t, v, i)
		_, c.ArgMax = device.WarpArgMax(t, v, i)
		c.Ballot, c.Match = device.Ballot(t, v > 3), device.Match(t, int64(v))
	}
}

func summarise[T device.Number](group []T, member int) (s summary[T]) {
	for i, v := range group {
		if s.Sum += v; i < member {
			s.Before += v
		}
	}
	s.Min, s.Max, s.Total = slices.Min(group), slices.Max(group), s.Sum
	return s
}

func testCollectives[T device.Number](t *testing.T, a acc.Accelerator, s stream.Stream, threads int) {
	t.Helper()
	in := generate(2*threads, func(i int) T { return T(i*i*7%23 - 9) })
	out := acctest.Alloc[collected[T]](t, a, len(in))
	launchCollect(s, acc.Blocks(1).Threads(threads), out, acctest.Upload(t, s, in))

	blockSize, warpSize := acc.Tune(a, 1, threads), a.Info().WarpSize
	want := generate(len(in), func(i int) collected[T] {
		lane := i % warpSize
		warp := in[i-lane:][:warpSize]
		c := collected[T]{
			Block: summarise(in[i-i%blockSize:][:blockSize], i%blockSize), Warp: summarise(warp, lane), Next: warp[(lane+1)%warpSize],
			ArgMin: i - lane + slices.Index(warp, slices.Min(warp)), ArgMax: i - lane + slices.Index(warp, slices.Max(warp)),
		}
		for other, v := range warp {
			if v > 3 {
				c.Ballot |= 1 << other
			}
			if v == in[i] {
				c.Match |= 1 << other
			}
		}
		return c
	})
	require.Equal(t, want, acctest.Download(t, s, out))
}

func TestCollectives(t *testing.T) {
	type celsius float32 // served by the instance for float32
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		testCollectives[int8](t, a, s, 96)
		testCollectives[uint16](t, a, s, 32)
		testCollectives[int32](t, a, s, 1024)
		testCollectives[uint32](t, a, s, 96)
		testCollectives[int64](t, a, s, 160)
		testCollectives[celsius](t, a, s, 96)
		testCollectives[float64](t, a, s, 64)
	})
}

func TestCollectivesOf64Lanes(t *testing.T) {
	a := acctest.Open(t, simulated.Wide)
	require.Equal(t, 64, a.Info().WarpSize)
	testCollectives[int32](t, a, acctest.Stream(t, a), 192)
}

func TestMissingInstanceIsAnError(t *testing.T) {
	everywhere(t, func(t *testing.T, _ acc.Accelerator, s stream.Stream) {
		launchCollect(s, acc.Blocks(1), acc.Buffer[collected[int16]]{}, acc.Buffer[int16]{})
		require.ErrorContains(t, s.Close(), "device_test.collect was not compiled for [int16]: add a //suri:instance line")
	})
}

//suri:kernel
func extremes(t *device.Thread, out, in []float32) {
	least, greatest := in[0], in[0]
	for i := range t.Threads(len(in)) {
		least = min(least, in[i])
		greatest = max(greatest, in[i])
	}
	least, greatest = device.BlockMin(t, least), device.BlockMax(t, greatest)
	if t.FirstInBlock() {
		out[0], out[1] = least, greatest
	}
}

func TestMinAndMaxTreatNaNAndZeroAsGoDoes(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		in, out := make([]float32, 70), acctest.Alloc[float32](t, a, 2)
		in[41] = float32(math.Copysign(0, -1))
		launchExtremes(s, acc.Blocks(1).Threads(96), out, acctest.Upload(t, s, in))
		require.Equal(t, []uint32{1 << 31, 0}, acctest.Download(t, s, acc.Cast[uint32](out)))

		in[69] = float32(math.NaN())
		launchExtremes(s, acc.Blocks(1).Threads(96), out, acctest.Upload(t, s, in))
		got := acctest.Download(t, s, out)
		require.True(t, device.IsNaN(got[0]) && device.IsNaN(got[1]), "%v", got)
	})
}
