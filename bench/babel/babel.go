// Package babel measures the five memory-bound kernels of the BabelStream
// benchmark beside OpenMP and CUDA C++, and a triad in cache beside plain Go.
package babel

import (
	"unsafe"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/stream"
)

const scalar = 0.4

func init() {
	register[float32]("float32", "float")
	register[float64]("float64", "double")
}

// An operation is one of the five kernels.
type operation[T float] struct {
	name    string
	arrays  int            // read or written
	term    func(x, y T) T // what one element gives
	reduces bool           // the result is the sum of the terms
	launch  func(s stream.Stream, g acc.Grid, out, x, y acc.Buffer[T])
}

func operations[T float]() []operation[T] {
	return []operation[T]{
		{"copy", 2, func(x, _ T) T { return x }, false,
			func(s stream.Stream, g acc.Grid, out, x, _ acc.Buffer[T]) { launchCopyTo(s, g, out, x) }},
		{"mul", 2, func(x, _ T) T { return scalar * x }, false,
			func(s stream.Stream, g acc.Grid, out, x, _ acc.Buffer[T]) { launchMul(s, g, out, x, scalar) }},
		{"add", 3, func(x, y T) T { return x + y }, false, launchAdd[T]},
		{"triad", 3, func(x, y T) T { return x + T(scalar*y) }, false, //nolint:unconvert // it stops Go from fusing
			func(s stream.Stream, g acc.Grid, out, x, y acc.Buffer[T]) { launchTriad(s, g, out, x, y, scalar) }},
		{"dot", 2, func(x, y T) T { return x * y }, true,
			func(s stream.Stream, g acc.Grid, out, x, y acc.Buffer[T]) {
				acc.Fill(s, out, 0)
				launchDot(s, g, out, x, y)
			}},
	}
}

func register[T float](goType, cType string) {
	for _, op := range operations[T]() {
		harness.Register(harness.Workload{
			Name:  "babel/" + op.name + "/" + goType,
			Setup: func(env *harness.Env) (harness.Case, error) { return op.setup(env, cType), nil },
		})
	}
}

func (op operation[T]) setup(env *harness.Env, cType string) harness.Case {
	n := env.Size(1<<25, 4100)
	if env.CUDA() {
		n = env.Size(1<<27, 4100)
	}
	xs, ys := op.input(env, n), op.input(env, n)
	want := op.expect(xs, ys)
	out, x, y := harness.Alloc[T](env, len(want)), harness.Upload(env, xs), harness.Upload(env, ys)

	exact := func(got []T) error { return harness.Equal(got, want) }
	return harness.Case{
		Ours: harness.Kernel(env, func() { op.launch(env.Stream, acc.Over(n), out, x, y) }, out, exact),
		Baseline: harness.Native(env, harness.Program{
			Name:    "babel",
			Defines: []string{"REAL=" + cType},
			Params:  map[string]any{"op": op.name, "n": n, "scalar": scalar},
			Inputs:  map[string]any{"x": xs, "y": ys},
		}, len(want), exact),
		Bytes: int64(op.arrays) * int64(n) * int64(unsafe.Sizeof(xs[0])),
	}
}

// input returns random numbers. For a reduction they are small integers of both
// signs, whose sum is exact in any order.
func (op operation[T]) input(env *harness.Env, n int) []T {
	xs := harness.Uniform[T](env, n)
	if op.reduces {
		for i, x := range xs {
			xs[i] = T(int(x*17) - 8)
		}
	}
	return xs
}

func (op operation[T]) expect(xs, ys []T) []T {
	if op.reduces {
		var sum T
		for i := range xs {
			sum += op.term(xs[i], ys[i])
		}
		return []T{sum}
	}
	want := make([]T, len(xs))
	for i := range want {
		want[i] = op.term(xs[i], ys[i])
	}
	return want
}
