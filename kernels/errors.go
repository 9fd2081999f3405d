package kernels

import (
	"fmt"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// MaxItems is the most items that one call takes.
const MaxItems = math.MaxInt32

// The kinds of [acc.ErrArgument] with which any call may be refused.
var (
	// ErrSize is a buffer of the wrong length.
	ErrSize error = &argumentError{"wrong size"}
	// ErrTooLarge is an input beyond a stated limit.
	ErrTooLarge error = &argumentError{"too large"}
)

// The errors that the primitives find on the device, as causes of an [acc.Fault].
var (
	// ErrCount is a count, given with [First], that is negative or exceeds the input.
	ErrCount error = &dataError{"count out of range", "the count on the device is %d, want 0 to %d"}
	// ErrIndex is an index, given to [Gather], past the last row.
	ErrIndex error = &dataError{"no such row", "an index names row %d, but there are %d rows"}
)

// The kinds of [acc.ErrArgument] that [NewRouter] returns.
var (
	// ErrBucketCount is a number of buckets outside 1 to [MaxBuckets].
	ErrBucketCount error = &argumentError{"bad number of buckets"}
	// ErrBlockSize is a [Feature] whose block size or number of blocks is negative or too large.
	ErrBlockSize error = &argumentError{"bad block size"}
	// ErrTotalBlocks is a [Feature] whose blocks cannot be shared evenly among the buckets.
	ErrTotalBlocks error = &argumentError{"total blocks not a multiple of the buckets"}
	// ErrBoundaries is a [Feature] with bad cut points.
	ErrBoundaries error = &argumentError{"bad boundaries"}
)

// The errors that [Bucketize] and [PopulatePermute] find in a batch.
var (
	// ErrLengthSum means that the lengths do not add up to the number of ids.
	ErrLengthSum error = &dataError{"lengths do not match the ids", "lengths add up to %d, but there are %d ids"}
	// ErrNegativeLength is a row whose length is negative.
	ErrNegativeLength error = &dataError{"negative length", "row %d has length %d, want 0 or more"}
	// ErrBatchSum means that the features' batch sizes do not add up to the number of rows.
	ErrBatchSum error = &dataError{"batch sizes do not match the rows", "batch sizes add up to %d, but there are %d rows"}
	// ErrNegativeBatch is a feature whose batch size is negative.
	ErrNegativeBatch error = &dataError{"negative batch size", "feature %d has batch size %d, want 0 or more"}
	// ErrBucket is an entry of a bucket mapping that names no bucket.
	ErrBucket error = &dataError{"no such bucket", "id %d is mapped to bucket %d, which does not exist"}
	// ErrBucketizedLengths means that bucketized lengths disagree with their bucket mapping.
	ErrBucketizedLengths error = &dataError{
		"bucketized lengths do not match the mapping", "bucketized length %d should be %d, by the bucket mapping",
	}
)

// An argumentError is a kind of [acc.ErrArgument].
type argumentError struct{ name string }

func (e *argumentError) Error() string { return e.name }

func (*argumentError) Unwrap() error { return acc.ErrArgument }

// A dataError is one that a kernel raises, with two values.
type dataError struct{ name, format string }

func (e *dataError) Error() string { return e.name }

// Describe gives the message of the fault.
func (e *dataError) Describe(a, b int) string { return fmt.Sprintf(e.format, a, b) }

// refused fails s with the first of the checks that is an error, and reports whether there was one.
func refused(s stream.Stream, call string, checks ...error) bool {
	for _, err := range checks {
		if err != nil {
			s.Fail(fmt.Errorf("%s: %w", call, err))
			return true
		}
	}
	return false
}

func checkLen(name string, got, want int) error {
	if got != want {
		return fmt.Errorf("%w: %s has %d elements, want %d", ErrSize, name, got, want)
	}
	return nil
}

func checkOptionalLen(name string, got, want int) error {
	if got == 0 {
		return nil
	}
	return checkLen(name, got, want)
}

func checkItems(name string, n int) error {
	if n > MaxItems {
		return fmt.Errorf("%w: there are %d %s, and the limit is %d", ErrTooLarge, n, name, MaxItems)
	}
	return nil
}

// checkApart catches a call that was meant to work in place, and cannot.
func checkApart[T any](dst, src acc.Buffer[T]) error {
	if dst == src && dst.Len() > 0 {
		return fmt.Errorf("%w: an output is the same buffer as its input, want another", acc.ErrArgument)
	}
	return nil
}

// checkWord checks that T can travel as a [word].
func checkWord[T any]() error {
	if size := sizeOf[T](); size != 4 && size != 8 {
		return fmt.Errorf("%w: a %T has %d bytes, want 4 or 8", acc.ErrArgument, *new(T), size)
	}
	return nil
}
