package main

import (
	"fmt"
	"math"
)

// ratio is the time step over the square of the cell size. Above 1/4 the scheme is unstable.
const ratio = 0.2

// A problem is the unit square, held at zero on its border, with n by n points inside.
type problem struct{ n, steps int }

func (p problem) check(strips int) error {
	if p.n < minCells {
		return fmt.Errorf("%d rows are too few to resolve the solution: want at least %d", p.n, minCells)
	}
	if p.n < 2*strips {
		return fmt.Errorf("%d rows are too few for %d strips: each needs two", p.n, strips)
	}
	return nil
}

// width is the length of a row, with its two border points.
func (p problem) width() int { return p.n + 2 }

// rowsOf returns the first inner row of a strip, and that of the next.
func (p problem) rowsOf(strip, strips int) (first, last int) {
	return strip * p.n / strips, (strip + 1) * p.n / strips
}

func (p problem) spacing() float64 { return 1 / float64(p.n+1) }

// exact returns the analytic solution on inner rows first to last-1 after the
// given number of steps. It is two sine waves, of which the finer fades faster.
func (p problem) exact(first, last, steps int) []float64 {
	h := p.spacing()
	elapsed := float64(steps) * ratio * h * h
	wave := func(kx, ky float64) func(row, col int) float64 {
		across, down, fade := p.sine(kx), p.sine(ky), math.Exp(-(kx*kx+ky*ky)*math.Pi*math.Pi*elapsed)
		return func(row, col int) float64 { return across[col] * down[row] * fade }
	}
	coarse, fine, u := wave(1, 1), wave(3, 2), make([]float64, (last-first)*p.width())
	for row := first; row < last; row++ {
		for col := range p.n {
			u[(row-first)*p.width()+col+1] = coarse(row, col) + 0.6*fine(row, col)
		}
	}
	return u
}

// sine returns k half waves, at the inner points of a side.
func (p problem) sine(k float64) []float64 {
	values := make([]float64, p.n)
	for i := range values {
		values[i] = math.Sin(k * math.Pi * (float64(i+1) * p.spacing()))
	}
	return values
}

// largestError compares the inner rows, after the last step, with the analytic solution.
func (p problem) largestError(u []float64) (largest float64) {
	for i, want := range p.exact(0, p.n, p.steps) {
		largest = max(largest, math.Abs(u[i]-want))
	}
	return largest
}

// minCells is the least n for which tolerance holds.
const minCells = 5

// tolerance bounds the error of the scheme, which is of second order in the cell size.
func (p problem) tolerance() float64 { return 2 * p.spacing() * p.spacing() }
