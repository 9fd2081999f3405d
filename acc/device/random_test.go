package device_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

func TestRandIsPhiloxOverItsItemAndACount(t *testing.T) {
	var r device.Rand
	require.Equal(t, device.NewRand(0, 0), r)
	require.Equal(t, uint32(0x6627e8d5), r.Uint32(), "the published answer for zeros")
	require.Equal(t, uint64(0xe169c58d_bc57ac4c), r.Uint64())

	r = device.NewRand(0x299f31d0_a4093822, -2)
	for block := range uint32(3) {
		for _, want := range device.Philox([4]uint32{block, 0, math.MaxUint32 - 1, math.MaxUint32}, [2]uint32{0xa4093822, 0x299f31d0}) {
			require.Equal(t, want, r.Uint32())
		}
	}
}

// A hand is a draw of each kind. Those in close need only be near to Go's.
type hand struct {
	exact exactDraws
	close [6]float64
}

type exactDraws struct {
	u32          uint32
	u64          uint64
	bounded      int
	f32, openF32 float32
	f64, openF64 float64
}

func deal(r *device.Rand, n int) (h hand) {
	for i := range 2 { // so that both of a pair of normal numbers are drawn
		h.close[i], h.close[2+i] = float64(r.NormFloat32()), r.NormFloat64()
	}
	h.close[4], h.close[5] = float64(r.ExpFloat32()), r.ExpFloat64()
	h.exact = exactDraws{r.Uint32(), r.Uint64(), r.IntN(n), r.Float32(), r.OpenFloat32(), r.Float64(), r.OpenFloat64()}
	return h
}

// Programs rely on these from release to release. They were worked out from the definitions.
func TestRandKeepsItsSequences(t *testing.T) {
	r := device.NewRand(42, 7)
	h := deal(&r, 1000)
	assert.Equal(t, exactDraws{0xd301a3d5, 0x945bcada7e42d578, 528, 0xfcd7d3p-24, 0xd4df35p-24, 0x55c25662e1b7dp-53, 0x1a13bd6bd5591p-53}, h.exact)
	assert.InDeltaSlice(t, []float64{-1.0651510, 0.8175247, 0.4295852, 0.1755308, 1.9362687, 0.0645277}, h.close[:], 1e-6)
	assert.Equal(t, 3802377635171682639, r.IntN(math.MaxInt))
}

//suri:kernel
func dealAll(t *device.Thread, hands []hand, states []device.Rand, bounds []int) {
	for i := range t.Grid(len(hands)) {
		r := states[i]
		hands[i] = deal(&r, bounds[i])
		states[i] = r
	}
}

func TestRandGivesTheSameEverywhereAndGoesOnFromABuffer(t *testing.T) {
	const n = 301
	bounds := generate(n, func(i int) int { return []int{1, 6, 3 << 30, 1<<32 - 1, 1 << 32, 3 << 61, math.MaxInt}[i%7] })
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		want := generate(n, func(i int) device.Rand { return device.NewRand(9, i) })
		hands, states := acctest.Alloc[hand](t, a, n), acctest.Upload(t, s, want)
		for range 2 {
			launchDealAll(s, acc.Over(n), hands, states, acctest.Upload(t, s, bounds))
			for i, got := range acctest.Download(t, s, hands) {
				h := deal(&want[i], bounds[i])
				require.Equal(t, h.exact, got.exact, i)
				for k, tolerance := range []float64{1e-6, 1e-6, 2e-15, 2e-15, 1e-6, 2e-15} {
					require.InEpsilon(t, h.close[k], got.close[k], tolerance, "draw %d of item %d", k, i)
				}
			}
		}
		fault := faultOf(t, a, func(s stream.Stream) { launchDealAll(s, acc.Over(n), hands, states, acctest.Alloc[int](t, a, n)) })
		require.ErrorContains(t, fault, "random_test.go")
		require.ErrorContains(t, fault, "IntN needs a positive bound")
	})
}

// Each source gives a number that should be uniform in [0, 1).
var uniformSources = map[string]func(r *device.Rand) float64{
	"Uint32":      func(r *device.Rand) float64 { return float64(r.Uint32()<<20) * 0x1p-32 },
	"Uint64":      func(r *device.Rand) float64 { return float64(r.Uint64()>>11) * 0x1p-53 },
	"Float32":     func(r *device.Rand) float64 { return float64(r.Float32()) },
	"Float64":     (*device.Rand).Float64,
	"low bits":    func(r *device.Rand) float64 { return math.Mod(r.Float64()*0x1p41, 1) },
	"OpenFloat32": func(r *device.Rand) float64 { return float64(r.OpenFloat32()) },
	"OpenFloat64": (*device.Rand).OpenFloat64,
	"IntN":        func(r *device.Rand) float64 { return float64(r.IntN(1e6)) / 1e6 },
	"large IntN":  func(r *device.Rand) float64 { return float64(r.IntN(1e15)) / 1e15 },
	"ExpFloat32":  func(r *device.Rand) float64 { return math.Exp(-float64(r.ExpFloat32())) },
	"ExpFloat64":  func(r *device.Rand) float64 { return math.Exp(-r.ExpFloat64()) },
	"NormFloat32": func(r *device.Rand) float64 { return math.Erfc(float64(r.NormFloat32())/math.Sqrt2) / 2 },
	"NormFloat64": func(r *device.Rand) float64 { return math.Erfc(r.NormFloat64()/math.Sqrt2) / 2 },
}

// requireEven applies Pearson's test to counts that should be equal. It allows five standard deviations.
func requireEven(t *testing.T, counts []float64, what string) {
	t.Helper()
	var mean, chiSquare float64
	for _, c := range counts {
		mean += c / float64(len(counts))
	}
	for _, c := range counts {
		chiSquare += (c - mean) * (c - mean) / mean
	}
	freedom := float64(len(counts) - 1)
	require.InDelta(t, freedom, chiSquare, 5*math.Sqrt(2*freedom), what)
}

func TestRandHasItsDistributionsAndNeighboursAreIndependent(t *testing.T) {
	const draws, cells = 20_000, 16
	for name, source := range uniformSources {
		first := func(seed, item int) float64 { return source(new(device.NewRand(uint64(seed), item))) }
		one := device.NewRand(1, 0)
		for neighbours, pair := range map[string]func(i int) (x, y float64){
			"draws": func(int) (x, y float64) { return source(&one), source(&one) },
			"items": func(i int) (x, y float64) { return first(2, 2*i), first(2, 2*i+1) },
			"seeds": func(i int) (x, y float64) { return first(2*i, 3), first(2*i+1, 3) },
		} {
			counts, xs := make([]float64, cells*cells), make([]float64, draws)
			for i := range xs {
				x, y := pair(i)
				counts[int(x*cells)*cells+int(y*cells)]++
				xs[i] = x
			}
			requireEven(t, counts, name+" of neighbouring "+neighbours)
			slices.Sort(xs)
			gap := 0.0
			for i, x := range xs {
				gap = max(gap, math.Abs(x-float64(i)/draws))
			}
			require.Less(t, gap*math.Sqrt(draws), 2.5, "Kolmogorov's test of %s over %s", name, neighbours)
		}
	}
}

// For these bounds a remainder would make the first third twice as likely, and a plain product every third number.
func TestIntNIsNotBiased(t *testing.T) {
	for _, n := range []int{3 << 30, 3 << 61} {
		r, counts := device.NewRand(3, 0), make([]float64, 9)
		for range 20_000 {
			x := r.IntN(n)
			counts[x/(n/3)*3+x%3]++
		}
		requireEven(t, counts, "thirds and remainders")
	}
}

func TestOpenFloatsAreOddMultiples(t *testing.T) {
	r := device.NewRand(4, 0)
	for range 1000 {
		require.InDelta(t, 1, math.Mod(float64(r.OpenFloat32())*0x1p24, 2), 0)
		require.InDelta(t, 1, math.Mod(r.OpenFloat64()*0x1p53, 2), 0)
	}
}

func TestRandIsASource(t *testing.T) {
	r, twin := device.NewRand(5, 0), device.NewRand(5, 0)
	require.Equal(t, twin.Uint64(), rand.New(&r).Uint64())
}
