package main

import (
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
}

func answerRequest(ctx context.Context, a acc.Accelerator, line []byte) (answer, error) {
	r, err := parseRequest(line)
	if err != nil {
		return nil, err
	}
	if err := r.checkSize(); err != nil {
		return nil, err
	}
	s, err := a.NewStream()
	if err != nil {
		return nil, err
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
		return nil, err
	}
	return ans, s.Sync(ctx)
}

// checkSize keeps a short line from asking for much memory: each bucket has a length for every row,
// and counters for every feature.
func (r *request) checkSize() error {
	if r.buckets > kernels.MaxBuckets {
		return nil // refused for that
	}
	if rows := len(r.lengths); r.buckets*rows > maxAnswerLengths {
		return refuse("too_large", "%d buckets times %d rows is more than %d", r.buckets, rows, maxAnswerLengths)
	}
	if features := len(r.blockSizes); r.buckets*features > maxBucketFeatures {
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
		permute := jobBuffer[ID](j, len(j.bucketMapping), true)
		kernels.PopulatePermute(j.s, &j.scratch, j.buckets, permute,
			lengths, jobInput[L](j, j.bucketizedLengths), jobInput[ID](j, j.bucketMapping))
		return answer{wholeOutput("unbucketize_permute", jobResult(j, permute))}, nil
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
	n := len(j.ids)
	out := kernels.Bucketized[ID, L]{
		Lengths:   jobBuffer[L](j, j.buckets*len(j.lengths), true),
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
	ans := answer{wholeOutput("lengths", jobResult(j, out.Lengths)), wholeOutput("ids", jobResult(j, out.IDs))}
	if j.weights != nil && j.weightType == "float32" {
		ans = append(ans, weightsOutput(jobResult(j, out.Weights), j.weights))
	} else if j.weights != nil {
		ans = append(ans, weightsOutput(jobResult(j, acc.Cast[float64](out.Weights)), j.weights))
	}
	if j.positions {
		ans = append(ans, wholeOutput("positions", jobResult(j, out.Positions)))
	}
	if j.sequence {
		ans = append(ans, wholeOutput("unbucketize_permute", jobResult(j, out.Permute)))
	}
	if j.mapping {
		ans = append(ans, wholeOutput("bucket_mapping", jobResult(j, out.Buckets)))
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

func jobInput[T kernels.Number, From int64 | float64](j *job, given []From) acc.Buffer[T] {
	xs := make([]T, len(given))
	for i, x := range given {
		xs[i] = T(x)
	}
	b := jobBuffer[T](j, len(xs), true)
	acc.Upload(j.s, b, xs)
	return b
}

func jobResult[T any](j *job, b acc.Buffer[T]) []T {
	xs := make([]T, b.Len())
	acc.Download(j.s, xs, b)
	return xs
}
