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
	baseline := harness.Program{Name: "babel", Defines: []string{"REAL=" + cType}}
	for _, op := range operations[T]() {
		harness.Register(harness.Workload{
			Name:   "babel/" + op.name + "/" + goType,
			Builds: baseline.Builds(),
			Setup:  func(env *harness.Env) (harness.Case, error) { return op.setup(env, baseline), nil },
		})
	}
}

func (op operation[T]) setup(env *harness.Env, baseline harness.Program) harness.Case {
	n := env.Size(1<<25, 4100)
	if env.CUDA() {
		n = env.Size(1<<27, 4100)
	}
	period := env.Size(1_000_003, 1009)
	xs, ys := op.input(env, period), op.input(env, period)
	want := op.expect(xs, ys, n)
	results := n
	if op.reduces {
		results = 1
	}
	out, x, y := harness.Alloc[T](env, results), repeat(env, xs, n), repeat(env, ys, n)

	return harness.Case{
		Ours: harness.Contender{
			Run:   env.TimedBusy(func() { op.launch(env.Stream, acc.Over(n), out, x, y) }),
			Check: func() error { return checkRepeats(env, out, want) },
		},
		Baseline: harness.Native(env, baseline,
			harness.Values{"op": op.name, "n": n, "period": period, "scalar": scalar}, harness.Values{"x": xs, "y": ys},
			len(want), func(got []T) error { return harness.Equal(got, want) }),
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

// expect returns one period of the result, when xs and ys repeat to length n.
func (op operation[T]) expect(xs, ys []T, n int) []T {
	terms := make([]T, len(xs))
	for i := range terms {
		terms[i] = op.term(xs[i], ys[i])
	}
	if !op.reduces {
		return terms
	}
	var sum T
	for start := 0; start < n; start += len(terms) {
		for _, term := range terms[:min(len(terms), n-start)] {
			sum += term
		}
	}
	return []T{sum}
}
