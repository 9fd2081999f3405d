package main

import (
	"context"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/views"
	"github.com/suri/suri/stream"
)

// A level is the equation Au = v at one resolution, and its residual r. Below the finest, u is a
// correction to the level above.
type level struct{ u, v, r acc.View3[float64] }

// A solver holds the grids of one class.
type solver struct {
	class
	levels []level // finest first, down to two points a side
}

// newSolver allocates the grids, and enqueues on s what sets up the problem.
func newSolver(s stream.Stream, c class) *solver {
	zeros := func(side int) acc.View3[float64] {
		n := side + 2
		g := acc.View3Of(acc.AllocOn[float64](s, n*n*n), n, n, n)
		views.Fill(s, g, 0)
		return g
	}
	m := &solver{class: c}
	for side := c.side; side >= 2; side /= 2 {
		m.levels = append(m.levels, level{zeros(side), zeros(side), zeros(side)})
	}
	for _, q := range charges(c.side) {
		plane := m.levels[0].v.Interior(1).Select(0, q.k)
		views.Fill(s, plane.Slice(0, q.j, q.j+1).Slice(1, q.i, q.i+1), q.value)
	}
	return m
}

// solve returns the norm of the residual after the class's iterations.
func (m *solver) solve(ctx context.Context, s stream.Stream) (float64, error) {
	finest := m.levels[0]
	for range m.iterations {
		m.cycle(s, m.levels, finest.residual(s))
	}
	return norm(ctx, s, finest.residual(s).Interior(1))
}

// cycle improves the solution on the first of levels, whose residual is r.
func (m *solver) cycle(s stream.Stream, levels []level, r acc.View3[float64]) {
	fine := levels[0]
	if len(levels) > 1 {
		coarse := levels[1]
		launchRestrict(s, acc.Over(coarse.v.Len()), coarse.v, r)
		wrap(s, coarse.v)
		views.Fill(s, coarse.u, 0)
		m.cycle(s, levels[1:], coarse.v)
		launchProlong(s, acc.Over(fine.u.Len()), fine.u, coarse.u)
		r = fine.residual(s)
	}
	launchSmooth(s, acc.Over(fine.u.Len()), fine.u, r, m.smoother)
	wrap(s, fine.u)
}

// residual brings l.r up to date, and returns it.
func (l level) residual(s stream.Stream) acc.View3[float64] {
	launchResidual(s, acc.Over(l.r.Len()), l.r, l.v, l.u, laplacian)
	wrap(s, l.r)
	return l.r
}

// wrap fills the halo of g from the opposite faces. The later axes carry edges and corners along.
func wrap(s stream.Stream, g acc.View3[float64]) {
	n, _, _ := g.Dims()
	for axis := range 3 {
		views.Copy(s, g.Select(axis, 0), g.Select(axis, n-2))
		views.Copy(s, g.Select(axis, n-1), g.Select(axis, 1))
	}
}

// norm returns the root of the mean square of r.
func norm(ctx context.Context, s stream.Stream, r acc.View3[float64]) (float64, error) {
	_, rows, cols := r.Dims()
	total, sum := acc.AllocOn[float64](s, 1), []float64{0}
	launchSumSquares(s, acc.Over2(rows, cols), total, r)
	acc.Download(s, sum, total)
	err := s.Sync(ctx)
	return math.Sqrt(sum[0] / float64(r.Len())), err
}
