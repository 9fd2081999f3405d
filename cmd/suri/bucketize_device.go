package main

import (
	"bufio"
	"context"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

// A job carries out one request. It has a stream of its own, which bad data leaves failed.
type job struct {
	*request
	s       stream.Stream
	scratch kernels.Scratch
	memory  []interface{ Free() }
	rounded bool // some input, which can only be a weight, lost digits to its type
}

// answerRequest writes the answer to line, or nothing if the line is refused.
func answerRequest(ctx context.Context, a acc.Accelerator, line []byte, w *bufio.Writer) error {
	r, err := parseRequest(line)
	if err != nil {
		return err
	}
	if err := r.checkSize(); err != nil {
		return err
	}
	s, err := a.NewStream()
	if err != nil {
		return err
	}
	j := &job{request: r, s: s}
	defer j.close()

	enqueue := map[[2]string]func(*job) (answer, error){
		{"int32", "int32"}: enqueueJob[int32, int32],
		{"int32", "int64"}: enqueueJob[int32, int64],
		{"int64", "int32"}: enqueueJob[int64, int32],
		{"int64", "int64"}: enqueueJob[int64, int64],
	}[[2]string{r.idType, r.lengthType}]
	ans, err := enqueue(j)
	if err != nil {
		return err
	}
	if err := s.Sync(ctx); err != nil {
		return err
	}
	return ans.write(w)
}

// checkSize keeps a short line from asking for much memory: each bucket has a length for every row,
// and counters for every feature.
func (r *request) checkSize() error {
	if r.buckets > kernels.MaxBuckets {
		return nil // refused for that
	}
	if rows := r.lengths.len; r.buckets*rows > maxAnswerLengths {
		return refuse("too_large", "%d buckets times %d rows is more than %d", r.buckets, rows, maxAnswerLengths)
	}
	if features := r.blockSizes.len; r.buckets*features > maxBucketFeatures {
		return refuse("too_large", "%d buckets times %d features is more than %d", r.buckets, features, maxBucketFeatures)
	}
	return nil
}

func (j *job) close() {
	_ = j.s.Close() // Sync has given its error
	j.scratch.Free()
	for _, m := range j.memory {
		m.Free()
	}
}

// enqueueJob returns an answer whose numbers are there once the stream has drained.
func enqueueJob[ID, L kernels.Integer](j *job) (answer, error) {
	lengths := jobInput[L](j, j.lengths)
	if j.op == opPopulate {
		permute := jobBuffer[ID](j, j.bucketMapping.len, true)
		kernels.PopulatePermute(j.s, &j.scratch, j.buckets, permute,
			lengths, jobInput[L](j, j.bucketizedLengths), jobInput[ID](j, j.bucketMapping))
		return answer{wholeOutput(j, "unbucketize_permute", permute)}, nil
	}

	router, err := kernels.NewRouter[ID](j.s, j.buckets, j.features()...)
	if err != nil {
		return nil, err
	}
	j.memory = append(j.memory, router)
	in := kernels.Jagged[ID, L]{Lengths: lengths, IDs: jobInput[ID](j, j.ids), BatchSizes: jobInput[L](j, j.batchSizes)}
	if j.weightType == "float32" {
		in.Weights = jobInput[float32](j, j.weights)
	} else {
		in.Weights = acc.Cast[float32](jobInput[float64](j, j.weights))
	}
	n := j.ids.len
	out := kernels.Bucketized[ID, L]{
		Lengths:   jobBuffer[L](j, j.buckets*j.lengths.len, true),
		IDs:       jobBuffer[ID](j, n, true),
		Weights:   jobBuffer[float32](j, in.Weights.Len(), true),
		Positions: jobBuffer[ID](j, n, j.positions),
		Permute:   jobBuffer[ID](j, n, j.sequence),
		Buckets:   jobBuffer[ID](j, n, j.mapping),
	}
	kernels.Bucketize(j.s, &j.scratch, router, out, in)
	return bucketizedAnswer(j, out), nil
}

func bucketizedAnswer[ID, L kernels.Integer](j *job, out kernels.Bucketized[ID, L]) answer {
	ans := answer{wholeOutput(j, "lengths", out.Lengths), wholeOutput(j, "ids", out.IDs)}
	if j.weights.given() && j.weightType == "float32" {
		ans = append(ans, weightsOutput(j, out.Weights))
	} else if j.weights.given() {
		ans = append(ans, weightsOutput(j, acc.Cast[float64](out.Weights)))
	}
	if j.positions {
		ans = append(ans, wholeOutput(j, "positions", out.Positions))
	}
	if j.sequence {
		ans = append(ans, wholeOutput(j, "unbucketize_permute", out.Permute))
	}
	if j.mapping {
		ans = append(ans, wholeOutput(j, "bucket_mapping", out.Buckets))
	}
	return ans
}

// jobBuffer returns n elements that last as long as the job, or none if they are not wanted.
func jobBuffer[T any](j *job, n int, wanted bool) (b acc.Buffer[T]) {
	if wanted {
		b = acc.AllocOn[T](j.s, n)
		j.memory = append(j.memory, b)
	}
	return b
}

// piece is the most elements of an array that the host holds at a time.
const piece = 1 << 16

func jobInput[T kernels.Number, From int64 | float64](j *job, given list[From]) acc.Buffer[T] {
	b := jobBuffer[T](j, given.len, true)
	xs := make([]T, min(given.len, piece))
	for start := 0; start < given.len; start += piece {
		if start > 0 && j.s.Sync(context.Background()) != nil {
			break // the job's last Sync reports it
		}
		xs = xs[:min(piece, given.len-start)]
		for i := range xs {
			x := given.take()
			xs[i], j.rounded = T(x), j.rounded || From(T(x)) != x
		}
		acc.Upload(j.s, b.Slice(start, start+len(xs)), xs)
	}
	return b
}
