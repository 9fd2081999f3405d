package device_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/testing/simulated"
	"github.com/suri/suri/stream"
)

// An affine map takes x to Scale*x + Shift. With odd scales, any change of order shows in a composition.
type affine struct{ Scale, Shift uint32 }

func (f affine) then(g affine) affine { return affine{g.Scale * f.Scale, g.Scale*f.Shift + g.Shift} }

// A mixed value has every kind of part, and is too large to be loaded in batches.
type mixed struct {
	Odd    bool
	Counts [3]int8
	Sum    complex128
	Map    affine
	Last   [1]struct{ Place int }
}

func (a mixed) then(b mixed) mixed {
	for i, count := range b.Counts {
		a.Counts[i] += count
	}
	a.Odd, a.Sum, a.Map = a.Odd != b.Odd, a.Sum+b.Sum, a.Map.then(b.Map)
	a.Last[0].Place = max(a.Last[0].Place, b.Last[0].Place)
	return a
}

type monoid[T any] interface {
	comparable
	then(T) T
}

func randomMaps(n int) []affine {
	random := rand.New(rand.NewPCG(1, 2))
	return generate(n, func(int) affine { return affine{random.Uint32() | 1, random.Uint32()} })
}

func randomMixed(n int) []mixed {
	maps := randomMaps(n)
	return generate(n, func(i int) mixed {
		x := maps[i].Shift
		return mixed{x&1 == 1, [3]int8{int8(x), 1, -3}, complex(float64(x%9), 1), maps[i], [1]struct{ Place int }{{i}}}
	})
}

// prefixes returns the combination of none of xs, of one, and so on up to all.
func prefixes[T monoid[T]](identity T, xs []T) []T {
	all := []T{identity}
	for i, x := range xs {
		all = append(all, all[i].then(x))
	}
	return all
}

type combined struct{ Reduced, Before, Total affine }

//suri:kernel
func combineInGroups(t *device.Thread, warp, block []combined, in []affine) {
	for i := range t.ThreadsAll(len(in)) {
		warp[i].Reduced, block[i].Reduced = device.WarpReduce(t, in[i], affine.then), device.BlockReduce(t, in[i], affine.then)
		warp[i].Before, warp[i].Total = device.WarpScanFunc(t, in[i], affine{Scale: 1}, affine.then)
		block[i].Before, block[i].Total = device.BlockScanFunc(t, in[i], affine{Scale: 1}, affine.then)
	}
}

func TestWarpsAndBlocksCombineInOrder(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s, lanes := acctest.Stream(t, a), a.Info().WarpSize
		for _, warps := range []int{1, 3, 4} {
			in := randomMaps(2 * warps * lanes)
			warp, block := acctest.Alloc[combined](t, a, len(in)), acctest.Alloc[combined](t, a, len(in))
			launchCombineInGroups(s, acc.Blocks(1).Threads(warps*lanes), warp, block, acctest.Upload(t, s, in))
			for out, size := range map[acc.Buffer[combined]]int{warp: lanes, block: acc.Tune(a, 1, warps*lanes)} {
				require.Equal(t, generate(len(in), func(i int) combined {
					want := prefixes(affine{Scale: 1}, in[i-i%size:][:size])
					return combined{want[size], want[i%size], want[size]}
				}), acctest.Download(t, s, out))
			}
		}
	})
}

// reduceAll also counts the threads that get the result, and the calls for each item.
//
//suri:kernel
//suri:instance affine
//suri:instance mixed
//suri:instance totals
func reduceAll[T monoid[T]](t *device.Thread, out []T, results, calls []int32, in []T, identity T) {
	total, ok := device.GridReduce(t, len(in), identity, T.then, func(i int) T {
		calls[i]++
		return in[i]
	})
	if ok {
		out[0] = total
		results[0]++
		for _, count := range calls { // which other blocks wrote
			results[1] += count
		}
	}
}

// scanAll replaces each item by the inclusive scan, and puts the exclusive one and the total in before.
//
//suri:kernel
//suri:instance affine
//suri:instance mixed
func scanAll[T monoid[T]](t *device.Thread, before, items []T, identity T) {
	total, ok := device.GridScanFunc(t, len(items), identity, T.then, func(i int) T { return items[i] }, func(i int, exclusive, inclusive T) {
		before[i], items[i] = exclusive, inclusive
	})
	if ok {
		before[len(items)] = total
	}
}

func testGrid[T monoid[T]](t *testing.T, s stream.Stream, g acc.Grid, identity T, in []T) {
	t.Helper()
	a, n, want := acc.Of(s), len(in), prefixes(identity, in)
	items, before := acctest.Upload(t, s, in), acctest.Alloc[T](t, a, n+1)
	out, results := acctest.Alloc[T](t, a, 1), acctest.Alloc[int32](t, a, 2)
	launchReduceAll(s, g, out, results, acctest.Alloc[int32](t, a, n), items, identity)
	launchScanAll(s, g, before, items, identity)
	require.Equal(t, want[n:], acctest.Download(t, s, out), "%d items", n)
	require.Equal(t, []int32{1, int32(n)}, acctest.Download(t, s, results), "%d items", n)
	require.True(t, slices.Equal(want, acctest.Download(t, s, before)), "the exclusive scan of %d items", n)
	require.True(t, slices.Equal(want[1:], acctest.Download(t, s, items)), "the inclusive scan of %d items", n)
}

func TestALaunchCombinesInOrder(t *testing.T) {
	simulated.RunWithWide(t, func(t *testing.T, a acc.Accelerator) {
		s, same := acctest.Stream(t, a), affine{Scale: 1}
		sizes, blocks := []int{0, 1, 33, 1024, 300_001}, 33*32+5 // a third level of groups
		if a.Info().Executor == "simt" {
			sizes, blocks = []int{0, 1, 300}, 35
		} else if a.Info().Backend != "cpu" {
			sizes = append(sizes, 20_000_003)
		}
		for _, n := range sizes {
			testGrid(t, s, acc.Over(n), same, randomMaps(n))
		}
		testGrid(t, s, acc.Blocks(2).Threads(96), same, randomMaps(4100)) // batches, and rounds left over
		testGrid(t, s, acc.Blocks(blocks).Threads(32), same, randomMaps(blocks*a.Info().WarpSize))
		testGrid(t, s, acc.Over(150).Threads(64).Cost(1<<12).MaxBlocks(2), mixed{Map: same}, randomMixed(150))
	})
}

// A low is the least value so far, and its first place. Few items change it, so the CPU skips most.
type low struct {
	Value float64
	Place int32
	Found bool
}

func (a low) then(b low) low {
	if b.Found && (!a.Found || b.Value < a.Value || b.Value == a.Value && math.Signbit(b.Value) && !math.Signbit(a.Value)) {
		return b
	}
	return a
}

//suri:kernel
func findLow(t *device.Thread, out []low, x []float64) {
	if total, ok := device.GridReduce(t, len(x), low{}, low.then, func(i int) low { return low{x[i], int32(i), true} }); ok {
		out[0] = total
	}
}

// findLowestZero changes its total by the sign of a zero alone.
//
//suri:kernel
func findLowestZero(t *device.Thread, out, x []float64) {
	lesser := func(a, b float64) float64 { return low{a, 0, true}.then(low{b, 0, true}).Value }
	if total, ok := device.GridReduce(t, len(x), math.Inf(1), lesser, func(i int) float64 { return x[i] }); ok {
		out[0] = total
	}
}

func TestTheOneItemThatMattersIsNeverSkipped(t *testing.T) {
	const n = 1500
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, one := acctest.Stream(t, a), acc.Blocks(1).Threads(32)
		found, zero := acctest.Alloc[low](t, a, 1), acctest.Alloc[float64](t, a, 1)
		for _, place := range []int{0, 63, 64, 127, 128, 700, 1471, 1472, n - 1} {
			x := acctest.Alloc[float64](t, a, n)
			acc.Fill(s, x.Slice(place, place+1), math.Copysign(0, -1))
			launchFindLow(s, one, found, x)
			launchFindLowestZero(s, one, zero, x)
			require.Equal(t, []low{{0, int32(place), true}}, acctest.Download(t, s, found))
			require.True(t, math.Signbit(acctest.Download(t, s, zero)[0]), "at %d", place)
		}
	})
}

type sumAndMax struct{ Sum, Max float32 }

//suri:kernel
func sumWithMax(t *device.Thread, out []sumAndMax, x []float32) {
	then := func(a, b sumAndMax) sumAndMax {
		if a.Sum += b.Sum; b.Max > a.Max {
			a.Max = b.Max
		}
		return a
	}
	if total, ok := device.GridReduce(t, len(x), sumAndMax{}, then, func(i int) sumAndMax { return sumAndMax{x[i], x[i]} }); ok {
		out[0] = total
	}
}

func TestTermsTooSmallToCountAloneAreNotSkipped(t *testing.T) {
	const large, ones = 1 << 24, 7000
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, out := acctest.Stream(t, a), acctest.Alloc[sumAndMax](t, a, 1)
		launchSumWithMax(s, acc.Blocks(1).Threads(32), out, acctest.Upload(t, s, append([]float32{large}, slices.Repeat([]float32{1}, ones)...)))
		require.InDelta(t, large+ones, acctest.Download(t, s, out)[0].Sum, ones/50)
	})
}

//suri:kernel
func greatestOf(t *device.Thread, out, x []float64) {
	if total, ok := device.GridReduce(t, len(x), math.Inf(-1), math.Max, func(i int) float64 { return x[i] }); ok {
		out[0] = total
	}
}

func TestAnOperatorMayComeFromTheLibrary(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, out := acctest.Stream(t, a), acctest.Alloc[float64](t, a, 1)
		launchGreatestOf(s, acc.Over(300), out, acctest.Upload(t, s, generate(300, func(i int) float64 { return float64(i * (400 - i)) })))
		require.Equal(t, []float64{200 * 200}, acctest.Download(t, s, out))
	})
}

func TestItemsThatWriteAreNotSkippedOrRepeated(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		same := affine{Scale: 1}
		testGrid(t, acctest.Stream(t, a), acc.Blocks(1).Threads(32), same, slices.Repeat([]affine{same}, 600))
	})
}

// totals are combined field by field, so the compiler reorders their items.
type totals struct {
	Sums   [2]int32
	Wave   complex64
	Least  float64
	Parity uint8
}

func (a totals) then(b totals) totals {
	for i := range a.Sums {
		a.Sums[i] += b.Sums[i]
	}
	return totals{a.Sums, b.Wave + a.Wave, min(a.Least, b.Least), a.Parity ^ b.Parity}
}

func TestALaunchCombinesFieldByField(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		none := totals{Least: math.Inf(1)}
		for _, n := range []int{0, acc.Tune(a, 50_001, 301)} {
			in := generate(n, func(i int) totals {
				return totals{[2]int32{int32(i), 1}, complex(float32(i%3), -1), math.Abs(float64(i) - 77.5), uint8(i * i)}
			})
			out, results := acctest.Alloc[totals](t, a, 1), acctest.Alloc[int32](t, a, 2)
			launchReduceAll(s, acc.Over(n), out, results, acctest.Alloc[int32](t, a, n), acctest.Upload(t, s, in), none)
			require.Equal(t, prefixes(none, in)[n:], acctest.Download(t, s, out))
			require.Equal(t, []int32{1, int32(n)}, acctest.Download(t, s, results))
		}
	})
}

//suri:kernel
func sumAll(t *device.Thread, out, in []float32) {
	if sum, ok := device.GridSum(t, len(in), func(i int) float32 { return in[i] }); ok {
		out[0] = sum
	}
}

func TestGridSumGivesTheSameBitsOnAnyStreamAndInAGraph(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		n, want := 1_000_003, 0.0
		if a.Info().Executor == "simt" {
			n = 700
		}
		in := acctest.Upload(t, s, generate(n, func(i int) float32 {
			want += 1 / float64(i+1)
			return 1 / float32(i+1)
		}))
		out := acctest.Alloc[float32](t, a, 3)
		launchSumAll(s, acc.Over(n), out.Slice(0, 1), in)
		g, err := acc.NewGraph(a, func(s stream.Stream) {
			launchSumAll(s, acc.Over(0), out.Slice(1, 2), acc.Buffer[float32]{})
			launchSumAll(s, acc.Over(n), out.Slice(2, 3), in) // which needs a larger workspace
		})
		require.NoError(t, err)
		defer g.Free()
		first := acctest.Download(t, s, out)[0]
		require.InEpsilon(t, want, first, 1e-5)
		for range 3 {
			other := acctest.Stream(t, a)
			acc.Fill(other, out, float32(math.Inf(1)))
			g.Launch(other)
			require.Equal(t, []float32{0, first}, acctest.Download(t, other, out)[1:])
		}
	})
}

func TestAFaultEndsAScanAndSpoilsNoOther(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		const n = 200
		g, items := acc.Blocks(3).Threads(32), acctest.Upload(t, s, randomMaps(n))
		require.NoError(t, s.Sync(t.Context()))
		require.ErrorIs(t, faultOf(t, a, func(s stream.Stream) {
			launchScanAll(s, g, acctest.Alloc[affine](t, a, 10), items, affine{Scale: 1})
		}), acc.ErrOutOfRange)
		require.ErrorIs(t, faultOf(t, a, func(s stream.Stream) {
			launchReduceAll(s, g, items, acc.Buffer[int32]{}, acctest.Alloc[int32](t, a, n-1), items, affine{Scale: 1})
		}), acc.ErrOutOfRange)
		testGrid(t, s, g, affine{Scale: 1}, randomMaps(n))
	})
}
