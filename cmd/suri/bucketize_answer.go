package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
)

// An answer is the outputs of one request, in the order in which they are
// written. A failure to write is left to the final Flush.
type answer []output

// An output is a named array of numbers on the device.
type output struct {
	name  string
	write func(*bufio.Writer) error // its elements, with commas between
}

func newOutput[T any](j *job, name string, b acc.Buffer[T], format func(text []byte, x T) []byte) output {
	return output{name, func(w *bufio.Writer) error {
		xs, comma := make([]T, min(b.Len(), piece)), ""
		for start := 0; start < b.Len(); start += piece {
			xs = xs[:min(piece, b.Len()-start)]
			acc.Download(j.s, xs, b.Slice(start, start+len(xs)))
			if err := j.s.Sync(context.Background()); err != nil { // an interrupt does not cut a line short
				return err
			}
			for _, x := range xs {
				_, _ = w.Write(format(append(w.AvailableBuffer(), comma...), x))
				comma = ","
			}
		}
		return nil
	}}
}

func wholeOutput[T kernels.Integer](j *job, name string, b acc.Buffer[T]) output {
	return newOutput(j, name, b, func(text []byte, x T) []byte { return strconv.AppendInt(text, int64(x), 10) })
}

// weightsOutput prints weights as they came in: a float32 that was given in full,
// as 0.10000000149011612, keeps its digits, and one given as 0.1 gains none.
func weightsOutput[T float32 | float64](j *job, b acc.Buffer[T]) output {
	bits := 64
	if j.rounded {
		bits = 32
	}
	return newOutput(j, "weights", b, func(text []byte, x T) []byte { return strconv.AppendFloat(text, float64(x), 'g', -1, bits) })
}

func (a answer) write(w *bufio.Writer) error {
	opening := "{"
	for _, out := range a {
		fmt.Fprintf(w, "%s%q:[", opening, out.name)
		if err := out.write(w); err != nil {
			return err
		}
		opening = "],"
	}
	fmt.Fprintln(w, "]}")
	return nil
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
