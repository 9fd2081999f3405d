package tables

//go:generate go tool surigen

import (
	"errors"
	"fmt"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding"
)

const (
	width        = 128
	learningRate = 0.01
)

// open returns tables that are closed after the workload.
func open(env *harness.Env, cfg embedding.Config) (*embedding.Tables, error) {
	t, err := embedding.Open(env.Ctx, env.Acc, cfg)
	if err == nil {
		env.Cleanup(func() { t.Close() })
	}
	return t, err
}

// step enqueues a whole training step, with no prefetch ahead.
func step(env *harness.Env, t *embedding.Tables, b embedding.Batch, out, grad acc.Buffer[float32]) {
	s := env.Stream
	s.Fail(errors.Join(t.Prefetch(s, b), t.Forward(s, out), t.Backward(s, grad)))
}

// readRows returns the rows of the given ids, one after another.
func readRows(env *harness.Env, t *embedding.Tables, table int, ids []int64) ([]float32, error) {
	rows := make([]float32, len(ids)*width)
	for i, id := range ids {
		if err := t.ReadRows(env.Ctx, table, id, rows[i*width:(i+1)*width], nil); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// near says whether the error's norm is within tolerance of that of want. Weights are too small
// for the absolute tolerance of harness.Near.
func near(what string, got, want []float32, tolerance float64) error {
	var errs, norm float64
	for i, w := range want {
		errs, norm = errs+math.Pow(float64(got[i]-w), 2), norm+math.Pow(float64(w), 2)
	}
	if relative := math.Sqrt(errs / norm); !(relative <= tolerance) {
		return fmt.Errorf("%s: relative error %.3g, want at most %g", what, relative, tolerance)
	}
	return nil
}
