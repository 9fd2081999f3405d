package prim

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

//go:generate go tool surigen

// The prim/operator workloads reduce with an operator that the compiler knows nothing of. Their
// baseline is kernels.Reduce, summing the same floats.
func init() {
	harness.Register(harness.Workload{Name: "prim/operator/sum", Setup: operator(launchSum, checkSum)})
	harness.Register(harness.Workload{Name: "prim/operator/moments", Setup: operator(launchSumMoments, checkMoments)})
	harness.Register(harness.Workload{Name: "prim/operator/argmin", Setup: operator(launchArgMin, checkArgMin)})
}

//suri:kernel
func sum(t *device.Thread, out, x []float32) {
	if total, ok := device.GridReduce(t, len(x), 0, func(a, b float32) float32 { return a + b }, func(i int) float32 { return x[i] }); ok {
		out[0] = total
	}
}

type moments struct{ Sum, Squares float32 }

func (a moments) plus(b moments) moments { return moments{a.Sum + b.Sum, a.Squares + b.Squares} }

//suri:kernel
func sumMoments(t *device.Thread, out []moments, x []float32) {
	if total, ok := device.GridReduce(t, len(x), moments{}, moments.plus, func(i int) moments { return moments{x[i], x[i] * x[i]} }); ok {
		out[0] = total
	}
}

type minimum struct {
	Value float32
	Place int32
}

func (a minimum) lesser(b minimum) minimum {
	if b.Value < a.Value {
		return b
	}
	return a
}

//suri:kernel
func argMin(t *device.Thread, out []minimum, x []float32) {
	none := minimum{float32(math.Inf(1)), -1}
	if best, ok := device.GridReduce(t, len(x), none, minimum.lesser, func(i int) minimum { return minimum{x[i], int32(i)} }); ok {
		out[0] = best
	}
}

func operator[T any](launch func(stream.Stream, acc.Grid, acc.Buffer[T], acc.Buffer[float32]), check func(got T, x []float32) error,
) func(*harness.Env) (harness.Case, error) {
	return func(env *harness.Env) (harness.Case, error) {
		values := random(env, 1<<27, env.Rand.Float32)
		w, x, out, total := scratch(env), harness.Upload(env, values), harness.Alloc[T](env, 1), harness.Alloc[float32](env, 1)
		builtIn := harness.Kernel(env, func() { kernels.Reduce(env.Stream, w, total, x, kernels.Sum) }, total,
			func(got []float32) error { return checkSum(got[0], values) })
		builtIn.Name = "kernels.Reduce"
		return harness.Case{
			Ours:     harness.Kernel(env, func() { launch(env.Stream, acc.Over(x.Len()), out, x) }, out, func(got []T) error { return check(got[0], values) }),
			Baseline: builtIn,
			Bytes:    4 * int64(len(values)),
		}, nil
	}
}

func checkPowers(got float32, x []float32, squares bool) error {
	var want float64
	for _, v := range x {
		if squares {
			v *= v
		}
		want += float64(v)
	}
	if !(math.Abs(float64(got)-want) <= 1e-4*want) {
		return fmt.Errorf("a sum is %g, want %g", got, want)
	}
	return nil
}

func checkSum(got float32, x []float32) error { return checkPowers(got, x, false) }

func checkMoments(got moments, x []float32) error {
	return errors.Join(checkSum(got.Sum, x), checkPowers(got.Squares, x, true))
}

func checkArgMin(got minimum, x []float32) error {
	least := slices.Min(x)
	return harness.Equal([]minimum{got}, []minimum{{least, int32(slices.Index(x, least))}})
}
