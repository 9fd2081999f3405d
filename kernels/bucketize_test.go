package kernels_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/suri/suri/internal/testing/bucketref"
	"github.com/suri/suri/kernels"
)

// upload returns a batch on the device, with every output.
func upload[ID, L kernels.Integer](t require.TestingT, r rig, b bucketref.Batch[ID, L]) (
	*kernels.Router[ID], kernels.Bucketized[ID, L], kernels.Jagged[ID, L],
) {
	router, err := kernels.NewRouter[ID](r.s, b.Buckets, b.Features...)
	require.NoError(t, err)
	n := len(b.IDs)
	return router, kernels.Bucketized[ID, L]{
			Lengths: poisoned[L](r, b.Buckets*len(b.Lengths)), IDs: poisoned[ID](r, n),
			Weights: poisoned[float32](r, len(b.Weights)), Positions: poisoned[ID](r, n),
			Permute: poisoned[ID](r, n), Buckets: poisoned[ID](r, n), Offsets: poisoned[int32](r, b.Buckets+1),
		}, kernels.Jagged[ID, L]{
			Lengths: up(r, b.Lengths), IDs: up(r, b.IDs), BatchSizes: up(r, b.BatchSizes), Weights: up(r, b.Weights),
		}
}

func requireResult[ID, L kernels.Integer](t require.TestingT, r rig, want bucketref.Result[ID, L], out kernels.Bucketized[ID, L]) {
	n := out.IDs.Len()
	requireSame(t, padded(want.Buckets, n), down(r, out.Buckets), "Buckets")
	requireSame(t, want.Offsets, down(r, out.Offsets), "Offsets")
	requireSame(t, want.Lengths, down(r, out.Lengths), "Lengths")
	requireSame(t, padded(want.Permute, n), down(r, out.Permute), "Permute")
	requireSame(t, padded(want.IDs, n), down(r, out.IDs), "IDs")
	requireSame(t, padded(want.Positions, n), down(r, out.Positions), "Positions")
	requireSame(t, padded(want.Weights, out.Weights.Len()), down(r, out.Weights), "Weights")
}

func requireBucketizes[ID, L kernels.Integer](t require.TestingT, r rig, b bucketref.Batch[ID, L]) {
	router, out, in := upload(t, r, b)
	kernels.Bucketize(r.s, r.w, router, out, in)
	requireResult(t, r, b.Bucketize(), out)
}

// evenBatch returns rows of the given lengths, shared by features of 100 ids a bucket.
func evenBatch(r rig, buckets, features int, lengths ...int32) bucketref.Batch[int64, int32] {
	n := int(offsetsOf(lengths)[len(lengths)])
	return bucketref.Batch[int64, int32]{
		Buckets: buckets, Features: slices.Repeat([]kernels.Feature{{BlockSize: 100}}, features), Lengths: lengths,
		IDs: generate(n, func() int64 { return r.rand.Int64N(100 * int64(buckets)) }), Weights: generate(n, r.rand.Float32),
	}
}

func TestBucketizeAroundTileEdges(t *testing.T) {
	run(t, func(r rig) {
		tile := int32(r.tiles.Bucket)
		for name, lengths := range map[string][]int32{
			"no rows":                       {},
			"a row that ends a tile":        {tile - 1, 3},
			"a row whose end starts a tile": {tile, 3},
			"a row that spills one id":      {tile + 1, 0},
			"a feature that starts a tile":  {5, tile - 7, 0, 2},
			"one giant row":                 {2, int32(r.scale(2, 9, 900))*tile + 5, 0, 1},
			"a tile of empty rows":          slices.Concat([]int32{4}, make([]int32, 2*tile), []int32{4}),
			"one id a row":                  slices.Repeat([]int32{1}, int(tile)*r.scale(1, 3, 300)),
		} {
			r.Run(name, func(t *testing.T) {
				r := r
				r.T = t
				requireBucketizes(t, r, evenBatch(r, 3, 2, lengths...))
			})
		}
	})
}

func TestBucketizeOverManyBuckets(t *testing.T) {
	run(t, func(r rig) {
		for _, buckets := range []int{1, 300, 1025, kernels.MaxBuckets} {
			lengths := append(generate(r.scale(2, 40, 400), func() int32 { return r.rand.Int32N(30) }), int32(r.tiles.Bucket), 9)
			requireBucketizes(r, r, evenBatch(r, buckets, 1, lengths...))
		}
		if tiles := r.scale(0, 40, 400); tiles > 0 { // their counts are scanned in several groups
			requireBucketizes(r, r, evenBatch(r, 129, 2, 7, int32(tiles*r.tiles.Bucket), 0, 5))
		}
	})
}

func TestBucketizeOfFirstLeavesTheRestAlone(t *testing.T) {
	run(t, func(r rig) {
		b := evenBatch(r, 4, 2, 30, 0, 7, 13)
		want := b.Bucketize()
		b.IDs, b.Weights = padded(b.IDs, 2*r.tiles.Bucket), padded(b.Weights, 2*r.tiles.Bucket)
		router, out, in := upload(r, r, b)
		kernels.Bucketize(r.s, r.w, router, out, in, first(r, 50))
		requireResult(r, r, want, out)
	})
}

func TestPopulatePermute(t *testing.T) {
	run(t, func(r rig) {
		b := evenBatch(r, 40, 1, 3, 0, int32(r.tiles.Bucket), 17)
		want, permute := b.Bucketize(), poisoned[int64](r, len(b.IDs))
		kernels.PopulatePermute(r.s, r.w, b.Buckets, permute, up(r, b.Lengths), up(r, want.Lengths), up(r, want.Buckets))
		requireSame(r, want.Permute, down(r, permute), "permute")
	})
}

func TestBucketizeMatchesPlainGo(t *testing.T) {
	run(t, func(r rig) {
		require.NoError(r, flag.Set("rapid.checks", strconv.Itoa(r.scale(8, 150, 300))))
		rapid.Check(r.T, func(t *rapid.T) {
			rapid.SampledFrom([]func(*rapid.T, rig){
				checkAnyBatch[int64, int32], checkAnyBatch[int32, int32], checkAnyBatch[int64, int64], checkAnyBatch[int32, int64],
			}).Draw(t, "types")(t, r)
		})
	})
}

func checkAnyBatch[ID, L kernels.Integer](t *rapid.T, r rig) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	b := bucketref.Batch[ID, L]{Buckets: rapid.SampledFrom([]int{3, 1, 2, 8, 33, 64, 300}).Draw(t, "buckets")}
	ragged, rows := rapid.Bool().Draw(t, "ragged"), 0
	for i := range rapid.IntRange(1, 3).Draw(t, "features") {
		f := drawFeature[ID](t, b.Buckets)
		if ragged || i == 0 {
			rows = rapid.IntRange(0, r.scale(6, 40, 40)).Draw(t, "rows")
		}
		if ragged {
			b.BatchSizes = append(b.BatchSizes, L(rows))
		}
		longest := rapid.SampledFrom([]int{3, 0, 1, 50, r.scale(300, r.tiles.Bucket/2, 3*r.tiles.Bucket)}).Draw(t, "longest")
		next := drawIDs[ID](t, random, f, b.Buckets)
		for range rows {
			length := random.IntN(longest + 1)
			b.Lengths, b.IDs = append(b.Lengths, L(length)), append(b.IDs, generate(length, next)...)
		}
		b.Features = append(b.Features, f)
	}
	b.Weights = generate(len(b.IDs)*rapid.IntRange(0, 3).Draw(t, "weights"), random.Float32)
	requireBucketizes(t, r, b)
}

func drawFeature[ID kernels.Integer](t *rapid.T, buckets int) kernels.Feature {
	span := uint64(math.MaxUint64) >> (64 - 8*unsafe.Sizeof(ID(0)))
	most := int64(span / 2)
	f := kernels.Feature{KeepIDs: rapid.Bool().Draw(t, "keep"), TotalBlocks: rapid.Int64Range(0, 5).Draw(t, "blocks")}
	if rapid.IntRange(0, 2).Draw(t, "rule") == 2 {
		f.BlockSize = rapid.Int64Range(0, 1).Draw(t, "block size")
		f.Boundaries = rapid.SliceOfN(rapid.Int64Range(0, most), buckets+1, buckets+1).Draw(t, "boundaries")
		slices.Sort(f.Boundaries)
		f.Boundaries[0], f.Boundaries[buckets] = 0, max(f.Boundaries[buckets], 1)
		return f
	}
	f.TotalBlocks *= int64(buckets)
	largest := min(span/uint64(max(f.TotalBlocks, int64(buckets))), uint64(most))
	f.BlockSize = rapid.Int64Range(0, int64(largest)).Draw(t, "block size")
	return f
}

// drawIDs returns a source of ids that are in f's range, anywhere, or next to a point where its rule changes.
func drawIDs[ID kernels.Integer](t *rapid.T, random *rand.Rand, f kernels.Feature, buckets int) func() ID {
	limit := uint64(f.BlockSize) * uint64(max(f.TotalBlocks, int64(buckets)))
	if f.Boundaries != nil {
		limit = uint64(f.Boundaries[buckets])
	}
	edges := append([]int64{0, f.BlockSize, int64(limit), 1 << 31, 1 << 32, math.MinInt64}, f.Boundaries...)
	return rapid.SampledFrom([]func() ID{
		func() ID { return ID(random.Uint64N(max(limit, 1))) },
		func() ID { return ID(random.Uint64N(max(min(limit, 1<<31), 1))) },
		func() ID { return ID(random.Uint64()) },
		func() ID { return ID(edges[random.IntN(len(edges))] + random.Int64N(3) - 1) },
	}).Draw(t, "ids")
}
