package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
)

// An answer is the outputs of one request, in the order in which they are
// written. Writers here leave their errors to the final Flush.
type answer []output

// An output is a named array of numbers.
type output struct {
	name   string
	len    int
	format func(text []byte, i int) []byte // appends element i
}

func wholeOutput[T kernels.Integer](name string, xs []T) output {
	return output{name, len(xs), func(text []byte, i int) []byte {
		return strconv.AppendInt(text, int64(xs[i]), 10)
	}}
}

// weightsOutput prints weights as they came in: a float32 that was given in full,
// as 0.10000000149011612, keeps its digits, and one given as 0.1 gains none.
func weightsOutput[T float32 | float64](weights []T, given []float64) output {
	bits := 64
	if slices.ContainsFunc(given, func(x float64) bool { return float64(T(x)) != x }) {
		bits = 32
	}
	return output{"weights", len(weights), func(text []byte, i int) []byte {
		return strconv.AppendFloat(text, float64(weights[i]), 'g', -1, bits)
	}}
}

func (a answer) write(w *bufio.Writer) {
	opening := "{"
	for _, out := range a {
		fmt.Fprintf(w, "%s%q:[", opening, out.name)
		for i := range out.len {
			text := w.AvailableBuffer()
			if i > 0 {
				text = append(text, ',')
			}
			_, _ = w.Write(out.format(text, i))
		}
		opening = "],"
	}
	fmt.Fprintln(w, "]}")
}

// A refusal is the answer to a bad line.
type refusal struct {
	Name    string `json:"error"`
	Message string `json:"message"`
}

func (r refusal) Error() string { return r.Message }

func refuse(name, format string, args ...any) error {
	return refusal{name, fmt.Sprintf(format, args...)}
}

func writeRefusal(w *bufio.Writer, name, message string) {
	_ = json.NewEncoder(w).Encode(refusal{name, message})
}

var kernelRefusals = map[error]string{
	kernels.ErrLengthSum:         "lengths_sum_mismatch",
	kernels.ErrTotalBlocks:       "total_num_blocks_not_multiple",
	kernels.ErrNegativeLength:    "negative_length",
	kernels.ErrBatchSum:          "batch_sizes_sum_mismatch",
	kernels.ErrNegativeBatch:     "negative_batch_size",
	kernels.ErrBucketCount:       "invalid_num_buckets",
	kernels.ErrBlockSize:         "invalid_block_size",
	kernels.ErrBoundaries:        "invalid_boundaries",
	kernels.ErrBucket:            "invalid_bucket_mapping",
	kernels.ErrBucketizedLengths: "bucketized_lengths_mismatch",
	kernels.ErrSize:              "size_mismatch",
	kernels.ErrTooLarge:          "too_large",
}

// refusalName returns the name under which err is answered, or "" if the line
// is not to blame for it.
func refusalName(err error) string {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.Name
	}
	for cause, name := range kernelRefusals {
		if errors.Is(err, cause) {
			return name
		}
	}
	return ""
}

// refusalMessage leaves out which of Suri's kernels found the line at fault.
func refusalMessage(err error) string {
	if fault, ok := errors.AsType[*acc.Fault](err); ok {
		return fault.Message
	}
	return err.Error()
}
