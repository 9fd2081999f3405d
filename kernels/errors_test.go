package kernels_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/testing/bucketref"
	"github.com/suri/suri/kernels"
)

func TestPrimitivesRefuseBadArguments(t *testing.T) {
	ints := func(r rig, n int) acc.Buffer[int32] { return poisoned[int32](r, n) }
	run(t, func(r rig) {
		r.requireRefused(kernels.ErrSize, "exclusive scan: wrong size: dst has 2 elements, want 3", func(r rig) {
			kernels.ExclusiveScan(r.s, r.w, ints(r, 2), ints(r, 3))
		})
		r.requireRefused(kernels.ErrSize, "Offsets has 3 elements, want 4", func(r rig) {
			kernels.Unique(r.s, r.w, kernels.Groups[int32]{Count: ints(r, 1), Offsets: ints(r, 3)}, ints(r, 3))
		})
		r.requireRefused(kernels.ErrSize, "the count given to First has 0 elements, want 1", func(r rig) {
			kernels.InclusiveScan(r.s, r.w, ints(r, 3), ints(r, 3), kernels.First(acc.Buffer[int32]{}))
		})
		r.requireRefused(kernels.ErrCount, "the count on the device is 4, want 0 to 3", func(r rig) {
			kernels.Sort(r.s, r.w, ints(r, 3), ints(r, 3), first(r, 4))
		})
		r.requireRefused(acc.ErrArgument, "KeyBits is 33, want 0 to 32", func(r rig) {
			kernels.Sort(r.s, r.w, ints(r, 3), ints(r, 3), kernels.KeyBits(33))
		})
		r.requireRefused(acc.ErrArgument, "KeyBits applies only to the sorting of integers", func(r rig) {
			kernels.Sort(r.s, r.w, poisoned[float32](r, 3), poisoned[float32](r, 3), kernels.KeyBits(8))
		})
		r.requireRefused(acc.ErrArgument, "a uint16 has 2 bytes, want 4 or 8", func(r rig) {
			kernels.SortPairs(r.s, r.w, ints(r, 1), up(r, []uint16{0}), ints(r, 1), up(r, []uint16{0}))
		})
		r.requireRefused(acc.ErrArgument, "the Op is 3", func(r rig) { kernels.Reduce(r.s, r.w, ints(r, 1), ints(r, 3), 3) })
		r.requireRefused(acc.ErrArgument, "are 0 wide", func(r rig) { kernels.Histogram(r.s, ints(r, 1), ints(r, 3), 0, 0) })
		r.requireRefused(acc.ErrArgument, "the same buffer as its input", func(r rig) {
			b := ints(r, 1)
			kernels.Select(r.s, r.w, b, ints(r, 1), b, up(r, []bool{true}))
		})
		x := ints(r, 5)
		r.requireRefused(acc.ErrArgument, "dstKeys and dstValues overlap", func(r rig) {
			kernels.SortPairs(r.s, r.w, x.Slice(0, 3), x.Slice(2, 5), ints(r, 3), ints(r, 3))
		})
		r.requireRefused(acc.ErrArgument, "Inverse and Order overlap", func(r rig) {
			kernels.Unique(r.s, r.w, kernels.Groups[int32]{Count: ints(r, 1), Inverse: x, Order: x}, ints(r, 5))
		})
		r.requireRefused(acc.ErrArgument, "dst and count overlap", func(r rig) {
			kernels.Select(r.s, r.w, x, x.Slice(4, 5), ints(r, 5), acctest.Alloc[bool](r, r.a, 5))
		})
		r.requireRefused(acc.ErrArgument, "IDs and Permute overlap", func(r rig) {
			router, err := kernels.NewRouter[int32](r.s, 1, kernels.Feature{})
			require.NoError(r, err)
			kernels.Bucketize(r.s, r.w, router, kernels.Bucketized[int32, int32]{Lengths: ints(r, 1), IDs: x, Permute: x},
				kernels.Jagged[int32, int32]{Lengths: ints(r, 1), IDs: ints(r, 5)})
		})
		r.requireRefused(acc.ErrArgument, "the Scratch is nil", func(r rig) { kernels.Sort(r.s, nil, ints(r, 3), ints(r, 3)) })
		r.requireRefused(acc.ErrArgument, "did not come from NewRouter", func(r rig) {
			kernels.Bucketize(r.s, r.w, nil, kernels.Bucketized[int32, int32]{}, kernels.Jagged[int32, int32]{})
		})
		r.requireRefused(kernels.ErrIndex, "an index names row 77, but there are 3 rows", func(r rig) {
			kernels.Gather(r.s, ints(r, 2), ints(r, 6), ints(r, 1), 2)
		})
	})
}

func TestNewRouterRefusesBadShardings(t *testing.T) {
	type feature = kernels.Feature
	s := acctest.Stream(t, acctest.Open(t, acctest.Targets()[0]))
	for _, c := range []struct {
		buckets int
		feature feature
		cause   error
		message string
	}{
		{0, feature{}, kernels.ErrBucketCount, "got 0, want 1 to 8192"},
		{8193, feature{}, kernels.ErrBucketCount, "got 8193"},
		{2, feature{BlockSize: -1}, kernels.ErrBlockSize, "feature 1: bad block size: got -1"},
		{1, feature{BlockSize: 1 << 31}, kernels.ErrBlockSize, "want 0 to 2147483647"},
		{2, feature{TotalBlocks: -2}, kernels.ErrBlockSize, "there are -2 blocks"},
		{4, feature{BlockSize: 1 << 30}, kernels.ErrBlockSize, "want fewer than 2^32 ids"},
		{3, feature{TotalBlocks: 8}, kernels.ErrTotalBlocks, "8 blocks for 3 buckets"},
		{2, feature{Boundaries: []int64{}}, kernels.ErrBoundaries, "there are 0, want 3"},
		{2, feature{Boundaries: []int64{1, 2, 3}}, kernels.ErrBoundaries, "the first is 1"},
		{2, feature{Boundaries: []int64{0, 5, 3}}, kernels.ErrBoundaries, "3 follows 5"},
		{2, feature{Boundaries: []int64{0, 0, 0}}, kernels.ErrBoundaries, "all are 0"},
		{1, feature{Boundaries: []int64{0, 1 << 31}}, kernels.ErrBoundaries, "one is 2147483648"},
	} {
		_, err := kernels.NewRouter[int32](s, c.buckets, feature{}, c.feature)
		assert.ErrorIs(t, err, c.cause)
		assert.ErrorIs(t, err, acc.ErrArgument)
		assert.ErrorContains(t, err, c.message)
	}
	_, err := kernels.NewRouter[int64](s, 4, feature{BlockSize: 1 << 62})
	assert.ErrorContains(t, err, "want fewer than 2^64 ids")
	_, err = kernels.NewRouter[int64](s, 4)
	assert.ErrorContains(t, err, "there are no features")
	require.NoError(t, s.Err())
}

func TestBucketizeRefusesBadBatchesAndWritesNoID(t *testing.T) {
	type batch = bucketref.Batch[int32, int64]
	run(t, func(r rig) {
		for _, c := range []struct {
			batch
			cause   error
			message string
		}{
			{batch{Lengths: []int64{1, 3}}, kernels.ErrLengthSum, "lengths add up to 4, but there are 3 ids"},
			{batch{Lengths: []int64{}}, kernels.ErrLengthSum, "lengths add up to 0"},
			{batch{Lengths: []int64{1 << 32, 3}}, kernels.ErrLengthSum, "lengths add up to 4294967299"},
			{batch{Lengths: []int64{math.MaxInt64, math.MaxInt64, 5, 0}}, kernels.ErrLengthSum, "there are 3 ids"},
			{batch{Lengths: []int64{4, -1}}, kernels.ErrNegativeLength, "row 1 has length -1"},
			{batch{Lengths: []int64{1, 2}, BatchSizes: []int64{1, 2}}, kernels.ErrBatchSum, "add up to 3, but there are 2 rows"},
			{batch{Lengths: []int64{1, 2}, BatchSizes: []int64{-1, 3}}, kernels.ErrNegativeBatch, "feature 0 has batch size -1"},
			{batch{Lengths: []int64{1, 2}, BatchSizes: []int64{2}}, kernels.ErrSize, "BatchSizes has 1 elements, want 2"},
			{batch{Lengths: []int64{1, 1, 1}}, kernels.ErrSize, "3 rows, want a multiple of the 2 features"},
			{batch{Lengths: []int64{1, 2}, Weights: make([]float32, 4)}, kernels.ErrSize, "4 weights, want equally many for each of 3 ids"},
		} {
			c.Buckets, c.Features, c.IDs = 2, make([]kernels.Feature, 2), []int32{7, 8, 9}
			router, out, in := upload(r, r, c.batch)
			require.NoError(r, r.s.Sync(r.Context()))
			r.requireRefused(c.cause, c.message, func(r rig) { kernels.Bucketize(r.s, r.w, router, out, in) })
			require.Equal(r, padded[int32](nil, 3), down(r, out.IDs))
		}
	})
}

func TestPopulatePermuteRefusesInputsThatDisagree(t *testing.T) {
	populate := func(bucketized, mapping []int32) func(rig) {
		return func(r rig) {
			kernels.PopulatePermute(r.s, r.w, 2, poisoned[int32](r, 2), up(r, []int32{2}), up(r, bucketized), up(r, mapping))
		}
	}
	run(t, func(r rig) {
		r.requireRefused(kernels.ErrBucket, "id 1 is mapped to bucket 2", populate([]int32{2, 0}, []int32{0, 2}))
		r.requireRefused(kernels.ErrBucketizedLengths, "length 1 should be 1", populate([]int32{1, 0}, []int32{0, 1}))
	})
}
