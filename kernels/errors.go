package kernels

import "github.com/suri/suri/kernels/internal/call"

// MaxItems is the most items that one call takes.
const MaxItems = call.MaxItems

// The kinds of [acc.ErrArgument] with which any call may be refused.
var (
	// ErrSize is a buffer of the wrong length.
	ErrSize = call.ErrSize
	// ErrTooLarge is an input beyond a stated limit.
	ErrTooLarge = call.ErrTooLarge
)

// The errors that the primitives find on the device, as causes of an [acc.Fault].
var (
	// ErrCount is a count, given with [First], that is negative or exceeds the input.
	ErrCount = call.ErrCount
	// ErrIndex is an index, given to [Gather], past the last row.
	ErrIndex = call.DataError("no such row", "an index names row %d, but there are %d rows")
)

// The kinds of [acc.ErrArgument] that [NewRouter] returns.
var (
	// ErrBucketCount is a number of buckets outside 1 to [MaxBuckets].
	ErrBucketCount = call.ArgumentError("bad number of buckets")
	// ErrBlockSize is a [Feature] whose block size or number of blocks is negative or too large.
	ErrBlockSize = call.ArgumentError("bad block size")
	// ErrTotalBlocks is a [Feature] whose blocks cannot be shared evenly among the buckets.
	ErrTotalBlocks = call.ArgumentError("total blocks not a multiple of the buckets")
	// ErrBoundaries is a [Feature] with bad cut points.
	ErrBoundaries = call.ArgumentError("bad boundaries")
)

// The errors that [Bucketize] and [PopulatePermute] find in a batch.
var (
	// ErrLengthSum means that the lengths do not add up to the number of ids.
	ErrLengthSum = call.DataError("lengths do not match the ids", "lengths add up to %d, but there are %d ids")
	// ErrNegativeLength is a row whose length is negative.
	ErrNegativeLength = call.DataError("negative length", "row %d has length %d, want 0 or more")
	// ErrBatchSum means that the features' batch sizes do not add up to the number of rows.
	ErrBatchSum = call.DataError("batch sizes do not match the rows", "batch sizes add up to %d, but there are %d rows")
	// ErrNegativeBatch is a feature whose batch size is negative.
	ErrNegativeBatch = call.DataError("negative batch size", "feature %d has batch size %d, want 0 or more")
	// ErrBucket is an entry of a bucket mapping that names no bucket.
	ErrBucket = call.DataError("no such bucket", "id %d is mapped to bucket %d, which does not exist")
	// ErrBucketizedLengths means that bucketized lengths disagree with their bucket mapping.
	ErrBucketizedLengths = call.DataError(
		"bucketized lengths do not match the mapping", "bucketized length %d should be %d, by the bucket mapping",
	)
)
