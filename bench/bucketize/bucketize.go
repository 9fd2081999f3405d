package bucketize

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/internal/testing/bucketref"
	"github.com/suri/suri/kernels"
)

const idRange = 10_000_000

type (
	batch  = bucketref.Batch[int64, int32]
	result = bucketref.Result[int64, int32]
)

// A shape is the size of a batch. Without a length, the rows' lengths follow a power law.
type shape struct{ features, samples, length int }

var (
	uniform  = shape{26, 16384, 20}
	oneHot   = shape{26, 65536, 1}
	longRows = shape{4, 256, 10000}
	skewed   = shape{26, 4096, 0}
)

type workload struct {
	shape
	buckets          int
	sequence, hashed bool

	// recordedMS is the time of FBGEMM's CUDA kernels at commit 71d6f8b2 on an H100 80GB HBM3,
	// without launch overhead, if there is one.
	recordedMS float64
}

func init() {
	for name, w := range map[string]workload{
		"bucketize/uniform/pooled":     {shape: uniform, buckets: 8, recordedMS: 0.330},
		"bucketize/uniform/sequence":   {shape: uniform, buckets: 8, sequence: true, recordedMS: 1.121},
		"bucketize/one-hot/pooled":     {shape: oneHot, buckets: 8, recordedMS: 0.931},
		"bucketize/one-hot/sequence":   {shape: oneHot, buckets: 8, sequence: true, recordedMS: 0.451},
		"bucketize/long-rows/pooled":   {shape: longRows, buckets: 8, recordedMS: 0.844},
		"bucketize/long-rows/sequence": {shape: longRows, buckets: 8, sequence: true, recordedMS: 8.225},
		"bucketize/skewed/pooled":      {shape: skewed, buckets: 8, recordedMS: 4.206},
		"bucketize/skewed/sequence":    {shape: skewed, buckets: 8, sequence: true, recordedMS: 31.606},
		"buckets/64":                   {shape: uniform, buckets: 64},
		"buckets/1024":                 {shape: longRows, buckets: 1024, sequence: true},
		"buckets/hashed":               {shape: uniform, buckets: 8, hashed: true},
		"bucketize/tenth/pooled":       {shape: shape{26, 16384 / 10, 20}, buckets: 8}, // shows how time and scratch scale
	} {
		harness.Register(harness.Workload{Name: name, Setup: w.setup})
	}
}

func (w workload) setup(env *harness.Env) (harness.Case, error) {
	b := w.generate(env)
	router := harness.Must(kernels.NewRouter[int64](env.Stream, b.Buckets, b.Features...))
	var scratch kernels.Scratch
	env.Cleanup(router.Free)
	env.Cleanup(scratch.Free)

	want := b.Bucketize()
	if !w.sequence {
		want.Permute = nil
	}
	in := kernels.Jagged[int64, int32]{Lengths: harness.Upload(env, b.Lengths), IDs: harness.Upload(env, b.IDs)}
	out := kernels.Bucketized[int64, int32]{
		Lengths: harness.Alloc[int32](env, len(want.Lengths)),
		IDs:     harness.Alloc[int64](env, len(want.IDs)),
		Permute: harness.Alloc[int64](env, len(want.Permute)),
	}
	return harness.Case{
		Ours: harness.Contender{
			Run: env.TimedBusy(func() { kernels.Bucketize(env.Stream, &scratch, router, out, in) }),
			Check: func() error {
				return errors.Join(harness.Holds(env, out.Lengths, want.Lengths), harness.Holds(env, out.IDs, want.IDs), harness.Holds(env, out.Permute, want.Permute))
			},
		},
		Baseline: w.baseline(env, b, want),
		Bytes:    int64(4*(len(b.Lengths)+len(want.Lengths)) + 8*(2*len(b.IDs)+len(want.Permute))),
		Figures:  func() map[string]float64 { return map[string]float64{"scratch_mb": float64(scratch.Size()) / 1e6} },
	}, nil
}

func (w workload) generate(env *harness.Env) batch {
	feature := kernels.Feature{BlockSize: int64((idRange + w.buckets - 1) / w.buckets)}
	b := batch{
		Buckets: w.buckets, Features: slices.Repeat([]kernels.Feature{feature}, w.features),
		Lengths: make([]int32, w.features*env.Size(w.samples, 2)),
	}
	for row := range b.Lengths {
		length := w.length
		if length == 0 {
			rank := 40503*row%len(b.Lengths) + 1
			length = int(100000 / math.Pow(float64(rank), 0.9))
		}
		b.Lengths[row] = int32(env.Size(length, min(length, 50)))
		for range b.Lengths[row] {
			id := env.Rand.Int64N(idRange)
			if w.hashed {
				id = int64(env.Rand.Uint64())
			}
			b.IDs = append(b.IDs, id)
		}
	}
	return b
}

func (w workload) baseline(env *harness.Env, b batch, want result) harness.Contender {
	if env.CUDA() {
		if w.recordedMS == 0 || env.Quick || !strings.Contains(env.Acc.Info().Device, "H100") {
			return harness.Contender{}
		}
		return harness.Contender{
			Name:  "FBGEMM (recorded)",
			Run:   func() (time.Duration, error) { return time.Duration(w.recordedMS * float64(time.Millisecond)), nil },
			Check: harness.IsReference,
		}
	}
	lengths, ids, permute := make([]int32, len(want.Lengths)), make([]int64, len(want.IDs)), make([]int64, len(want.Permute))
	return env.Peer(harness.Peer{
		Name: "FBGEMM", Source: "bucketize.py",
		Params:  map[string]any{"buckets": w.buckets, "features": w.features, "block_size": b.Features[0].BlockSize, "sequence": w.sequence},
		Inputs:  map[string]any{"lengths": b.Lengths, "ids": b.IDs},
		Outputs: map[string]any{"lengths": lengths, "ids": ids, "permute": permute},
		Check: func() error {
			return errors.Join(harness.Equal(lengths, want.Lengths), harness.Equal(ids, want.IDs), harness.Equal(permute, want.Permute))
		},
	})
}
