package device_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/simulated"
	"github.com/suri/suri/stream"
)

// mirror adds to each element of each tile of x its opposite number. Its own value waits out the
// barrier in Private memory.
func mirror[T device.Number](t *device.Thread, x []T, size int) {
	tile, own := device.Shared[T](t, size), device.Private[T](t, size)
	for b := range t.Blocks(len(x) / size) {
		part := x[b*size:][:size]
		for slot, i := range t.Slots(size) {
			tile[i], own[slot] = part[i], part[i]
		}
		t.Sync()
		for slot, i := range t.Slots(size) {
			part[i] = own[slot] + tile[size-1-i]
		}
		t.Sync()
	}
}

// mirrorAll has regions of sizes that are constant, too large for the compiler to place, and made
// of arguments, with elements of several alignments.
//
//suri:kernel
func mirrorAll(t *device.Thread, small []int32, large []float64, odd []uint8, wide []int64, size int) {
	mirror(t, small, 100)
	mirror(t, odd, size)
	mirror(t, large, 9000)
	mirror(t, wide, min(size/2+1, len(wide)))
}

func mirrored[T device.Number](t *testing.T, s stream.Stream, tiles, size int) (acc.Buffer[T], func()) {
	t.Helper()
	in := generate(tiles*size, func(i int) T { return T(i * i % 101) })
	want := generate(len(in), func(i int) T { return in[i] + in[i-i%size+size-1-i%size] })
	x := acctest.Upload(t, s, in)
	return x, func() { require.Equal(t, want, acctest.Download(t, s, x)) }
}

func TestSharedAndPrivateOutliveABarrier(t *testing.T) {
	everywhere(t, func(t *testing.T, _ acc.Accelerator, s stream.Stream) {
		small, checkSmall := mirrored[int32](t, s, 5, 100)
		large, checkLarge := mirrored[float64](t, s, 2, 9000)
		odd, checkOdd := mirrored[uint8](t, s, 4, 131)
		wide, checkWide := mirrored[int64](t, s, 3, 66)
		launchMirrorAll(s, acc.Blocks(2).Threads(96), small, large, odd, wide, 131)
		checkSmall()
		checkLarge()
		checkOdd()
		checkWide()
	})
}

func TestASimulatedBlockHasItsGPUsSharedMemory(t *testing.T) {
	a := acctest.Open(t, simulated.Wide)
	require.Equal(t, simulated.LeastSharedMemory, a.Info().SharedMemory)
	s := acctest.Stream(t, a)
	launchMirrorAll(s, acc.Blocks(1), acc.Buffer[int32]{}, acc.Buffer[float64]{}, acc.Buffer[uint8]{}, acc.Buffer[int64]{}, 1)
	require.ErrorContains(t, s.Close(), "need 72512 bytes for a block, but there is room for 65536")
}

//suri:kernel
func sumPrivate(t *device.Thread, total []int32, n int) {
	own := device.Private[int32](t, n)
	for slot := range t.Slots(n) {
		own[slot]++
		device.AtomicAdd(&total[0], own[slot])
	}
}

func TestPrivateStartsAtZeroInEveryBlock(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		total := acctest.Alloc[int32](t, a, 1)
		launchSumPrivate(s, acc.Blocks(9).Threads(32), total, 50)
		require.Equal(t, []int32{9 * 50}, acctest.Download(t, s, total))
	})
}

func TestBadRegionSizesAreErrors(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		total := acctest.Alloc[int32](t, a, 1)
		fault := faultOf(t, a, func(s stream.Stream) { launchSumPrivate(s, acc.Blocks(1), total, -3) })
		require.ErrorIs(t, fault, acc.ErrOutOfRange)
		require.Equal(t, -3, fault.Index)

		launchSumPrivate(s, acc.Blocks(1), total, 1<<40)
		require.ErrorContains(t, s.Close(), "Shared and Private slices need more than the limit")
	})
}

// reverseVectors reverses the vectors of x that begin at first, and prefetches far beyond its end.
func reverseVectors[V device.Vector[T], T device.Number](t *device.Thread, x []T, first, count int) {
	var v V
	for i := range t.Grid(count) {
		device.Prefetch(x, i<<40-5)
		v = device.Load[V](x, first+i*len(v))
		for k := range len(v) / 2 {
			v[k], v[len(v)-1-k] = v[len(v)-1-k], v[k]
		}
		device.Store(x, first+i*len(v), v)
	}
}

//suri:kernel
func reverseAll(t *device.Thread, floats []float32, doubles []float64, bytes []uint8, halves []device.Float16, first, count int) {
	reverseVectors[[4]float32](t, floats, first, count)
	reverseVectors[[4]float64](t, doubles, first, count)
	reverseVectors[[16]uint8](t, bytes, first, count)
	reverseVectors[[2]device.Float16](t, halves, first, count)
}

func reversed[T device.Number](t *testing.T, s stream.Stream, first, count, width int) (acc.Buffer[T], func()) {
	t.Helper()
	want := generate(first+count*width, func(i int) T { return T(i % 251) })
	x := acctest.Upload(t, s, want)
	for vector := range slices.Chunk(want[first:], width) {
		slices.Reverse(vector)
	}
	return x, func() { require.Equal(t, want, acctest.Download(t, s, x)) }
}

func TestWideLoadsWorkAtAnyAlignment(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		const count = 70
		for first := range 3 {
			floats, checkFloats := reversed[float32](t, s, first, count, 4)
			doubles, checkDoubles := reversed[float64](t, s, first, count, 4)
			bytes, checkBytes := reversed[uint8](t, s, first, count, 16)
			halves, checkHalves := reversed[device.Float16](t, s, first, count, 2)
			launchReverseAll(s, acc.Over(count), floats, doubles, bytes, halves, first, count)
			checkFloats()
			checkDoubles()
			checkBytes()
			checkHalves()

			short := floats.Slice(0, floats.Len()-1)
			fault := faultOf(t, a, func(s stream.Stream) {
				launchReverseAll(s, acc.Over(count), short, doubles, bytes, halves, first, count)
			})
			require.Equal(t, []any{"memory_test.go", short.Len(), short.Len()}, []any{fault.File, fault.Index, fault.Length})
		}
	})
}
