package acctest_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/internal/probe"
	"github.com/suri/suri/internal/runtime/engine"
	"github.com/suri/suri/internal/runtime/race"
)

func TestAllocationsAreZeroedAndAligned(t *testing.T) {
	conform(t, func(r rig) {
		s := r.stream()
		for _, alloc := range []func(acc.Accelerator, int) (acc.Buffer[uint64], error){acc.Alloc[uint64], acc.AllocPinned[uint64]} {
			for _, n := range []int{1, 3, 1000, 1000, 1} { // repeats get used memory
				x, err := alloc(r.acc, n)
				require.NoError(r, err)
				require.Equal(r, n, x.Len())
				require.Zero(r, address(x)%64)
				r.requireAll(s, x, 0)
				acc.Fill(s, x, 1)
				require.NoError(r, s.Sync(r.ctx))
				x.Free()
				require.Nil(r, x.Host())
			}
		}
		require.Nil(r, r.cells(1).Host())
	})
}

func TestCopiesBetweenEveryKindOfMemory(t *testing.T) {
	conform(t, func(r rig) {
		s := r.stream()
		for _, n := range []int{1, 4097, 1 << 18, 1<<19 + 1<<18 + 3} { // around the sizes at which copies change method
			if race.Enabled && n > 1<<18 {
				continue
			}
			var pinned [2]acc.Buffer[uint64]
			for i := range pinned {
				b, err := acc.AllocPinned[uint64](r.acc, n+1)
				require.NoError(r, err)
				pinned[i] = b.Slice(1, n+1)
			}
			x, y, want, middle := r.cells(n), r.cells(n), ramp(n), make([]uint64, n)
			acc.Upload(s, x, want)
			acc.Copy(s, y, x)
			acc.Copy(s, pinned[0], y)
			acc.Copy(s, pinned[1], pinned[0])
			acc.Download(s, middle, pinned[1])
			acc.Fill(s, pinned[0], 0)
			acc.Fill(s, x, 0)
			acc.Upload(s, pinned[0], middle)
			acc.Copy(s, x, pinned[0])
			acc.Copy(s, x, x)
			require.True(r, slices.Equal(want, acctest.Download(r, s, x)), "%d elements", n)
			require.True(r, slices.Equal(want, pinned[1].Host()), "%d elements", n)
		}
	})
}

func TestCopy2D(t *testing.T) {
	conform(t, func(r rig) {
		const size = 40_000
		s := r.stream()
		pinned, err := acc.AllocPinned[uint64](r.acc, size)
		require.NoError(r, err)
		for _, c := range []struct{ dst, dstStride, src, srcStride, rows, cols int }{
			{3, 7, 20_000, 5, 4, 3},
			{0, 10, 9, 10, 4000, 1}, // a column into its own matrix
			{0, 6, 100, 6, 5, 6},    // whole rows
			{0, 3, 19_000, 4, 5000, 3},
			{size - 2, 9, 0, 9, 1, 2},
		} {
			for _, x := range []acc.Buffer[uint64]{r.cells(size), pinned} {
				want := ramp(size)
				for row := range c.rows {
					copy(want[c.dst+row*c.dstStride:][:c.cols], want[c.src+row*c.srcStride:])
				}
				acc.Upload(s, x, ramp(size))
				acc.Copy2D(s, x.Slice(c.dst, size), c.dstStride, x.Slice(c.src, size), c.srcStride, c.rows, c.cols)
				require.True(r, slices.Equal(want, acctest.Download(r, s, x)), "%+v", c)
			}
		}

		acc.Copy2D(s, pinned, 1, acctest.Upload(r, s, []uint64{1, 2, 3, 4, 5, 6}), 2, 3, 1)
		acc.Copy2D(s, pinned.Slice(1, size), 1, pinned, 1, math.MaxInt, 0) // takes no time
		require.Equal(r, []uint64{1, 3, 5}, acctest.Download(r, s, pinned.Slice(0, 3)))
	})
}

func TestFill(t *testing.T) {
	conform(t, func(r rig) {
		testFill(r, uint8(7))
		testFill(r, int16(-300))
		testFill(r, float32(1.5))
		testFill(r, -1)
		testFill(r, math.Pi)
		testFill(r, [2]uint8{1, 2})
		testFill(r, [3]uint8{1, 2, 3})
		testFill(r, [5]uint32{1, 2, 3, 4, 5})
	})
}

// testFill fills all but the ends of buffers that start at an odd multiple of T's alignment.
func testFill[T comparable](r rig, value T) {
	s, skip := r.stream(), int(unsafe.Alignof(value))
	for _, alloc := range []func(acc.Accelerator, int) (acc.Buffer[uint8], error){acc.Alloc[uint8], acc.AllocPinned[uint8]} {
		for _, size := range []int{100, 600_000} {
			if race.Enabled {
				size /= 2
			}
			bytes, err := alloc(r.acc, size+100)
			require.NoError(r, err)
			x := acc.Cast[T](bytes.Slice(skip, bytes.Len()))
			acc.Fill(s, x.Slice(1, x.Len()-1), value)

			want := slices.Repeat([]T{value}, x.Len())
			want[0], want[x.Len()-1] = *new(T), *new(T)
			require.True(r, slices.Equal(want, acctest.Download(r, s, x)), "%T, %d bytes", value, size)
		}
	}
}

func TestBuffersOfStructs(t *testing.T) {
	conform(t, func(r rig) {
		s := r.stream()
		x := acctest.Upload(r, s, []probe.Particle{{}, {Position: [3]float32{1, 2, 3}, Charge: -3, Mass: 2}})
		acc.Fill(s, x.Slice(0, 1), probe.Particle{Charge: 1, Mass: 4})
		probe.LaunchDrift(s, acc.Over(2), x)
		require.Equal(r, []probe.Particle{
			{Position: [3]float32{0, 0, 0.25}, Charge: 1, Mass: 4},
			{Position: [3]float32{1, 2, 1.5}, Charge: -3, Mass: 2},
		}, acctest.Download(r, s, x))
	})
}

func TestSharedMemoryOfAnySizeTheDeviceHas(t *testing.T) {
	conform(t, func(r rig) {
		s, want := r.stream(), ramp(8000) // more than CUDA allows unasked
		x := acctest.Upload(r, s, want)
		probe.LaunchReverse(s, one, x, len(want))
		slices.Reverse(want)
		require.Equal(r, want, acctest.Download(r, s, x))

		probe.LaunchReverse(s, one, x, 1<<28)
		require.ErrorContains(r, s.Sync(r.ctx), "Shared")
	})
}

func TestStreamOrderedMemoryIsReusedOnlyWhenSafe(t *testing.T) {
	conformHeld(t, func(r rig) {
		const n = 64
		s, reader, sum, copied := r.stream(), r.stream(), r.cells(n), r.cells(n)
		release := r.hold(s)

		var (
			first  uint64
			values []uint64
		)
		for i := range uint64(20) {
			x := acc.AllocOn[uint64](s, n)
			first = cmp.Or(first, address(x))
			require.Equal(r, first, address(x), "a loop needs the memory of one iteration")
			acc.Fill(s, x, i)
			r.absorb(s, sum, x)
			x.Free()
			values = append(values, i)
		}

		shared := acc.AllocOn[uint64](s, n)
		acc.Fill(s, shared, 5)
		reader.Wait(s.Record())
		releaseReader := r.gate(reader)
		acc.Copy(reader, copied, shared)
		shared.Free()
		acc.Fill(s, acc.AllocOn[uint64](s, n), 6)

		release()
		r.requireAll(s, sum, hash(values...))
		releaseReader()
		r.requireAll(reader, copied, 5)
	})
}

func address[T any](x acc.Buffer[T]) uint64 { return engine.Elements[T](x).Region().Address().Device }
