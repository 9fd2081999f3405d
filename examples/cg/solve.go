package main

import (
	"context"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

// lookEvery is how many iterations run before the host looks at the residual.
const lookEvery = 20

// solve returns the x for which A x is within tolerance of b, relative to the
// length of b. The matrix must be symmetric and positive definite.
func solve(ctx context.Context, a acc.Accelerator, m matrix, b []float64, tolerance float64) (solution []float64, iterations int, err error) {
	s, err := a.NewStream()
	if err != nil {
		return nil, 0, err
	}
	defer s.Close()

	n, start := len(b), dot(b, b)
	var (
		matrix  = matrixBuffers{Starts: upload(s, m.Starts), Columns: upload(s, m.Columns), Values: upload(s, m.Values)}
		x, r, p = upload(s, make([]float64, n)), upload(s, b), upload(s, b)
		q       = acc.AllocOn[float64](s, n)
		numbers = upload(s, []scalars{{Residual: start}})
	)
	if err := s.Sync(ctx); err != nil {
		return nil, 0, err
	}

	// No number passes through the host, so an iteration can be recorded once and replayed.
	iteration, err := acc.NewGraph(a, func(s stream.Stream) {
		launchMultiply(s, acc.Over(n), q, matrix, p, numbers)
		launchDescend(s, acc.Over(n), x, r, p, q, numbers)
		launchTurn(s, acc.Over(n), p, r, numbers)
	})
	if err != nil {
		return nil, 0, err
	}
	defer iteration.Free()

	seen := []scalars{{Residual: start}}
	for ; !(seen[0].Residual <= tolerance*tolerance*start); iterations += lookEvery {
		if iterations > 2*n {
			return nil, 0, fmt.Errorf("no convergence in %d iterations", iterations)
		}
		for range lookEvery {
			iteration.Launch(s)
		}
		acc.Download(s, seen, numbers)
		if err := s.Sync(ctx); err != nil {
			return nil, 0, err
		}
	}
	solution = make([]float64, n)
	acc.Download(s, solution, x)
	return solution, iterations, s.Sync(ctx)
}

func upload[T any](s stream.Stream, xs []T) acc.Buffer[T] {
	b := acc.AllocOn[T](s, len(xs))
	acc.Upload(s, b, xs)
	return b
}
