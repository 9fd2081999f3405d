package main

import "github.com/suri/suri/acc/device"

//go:generate go tool surigen

// A matrix is sparse, in compressed rows: row i has Values[k] in column
// Columns[k], for k from Starts[i] up to Starts[i+1].
type matrix struct {
	Starts, Columns []int32
	Values          []float64
}

// chunk is how many elements one block sums. Dot products are added up chunk by
// chunk, in a fixed order and without atomics, which makes them repeatable.
const chunk = 2048

// scalars are the numbers that one kernel passes to the next, on the device.
type scalars struct {
	Residual    float64 // r·r
	Alpha, Beta float64
}

// multiply sets q to A p, and each of partials to a chunk's share of p·q.
//
//suri:kernel
func multiply(t *device.Thread, q, partials []float64, a matrix, p []float64) {
	for c := range t.Blocks(len(partials)) {
		var sum float64
		for j := range t.Threads(min(chunk, len(q)-c*chunk)) {
			i := c*chunk + j
			var row float64
			first, end := a.Starts[i], a.Starts[i+1]
			for k := first; k < end; k++ {
				row += a.Values[k] * p[a.Columns[k]]
			}
			q[i] = row
			sum += p[i] * row
		}
		keep(t, partials, c, sum)
	}
}

// chooseStep sets Alpha to r·r over p·q.
//
//suri:kernel
func chooseStep(t *device.Thread, s []scalars, partials []float64) {
	if pq := total(t, partials); t.FirstInGrid() {
		s[0].Alpha = quotient(s[0].Residual, pq)
	}
}

// descend moves x by Alpha along p and updates r to match, and sets each of
// partials to a chunk's share of the new r·r.
//
//suri:kernel
func descend(t *device.Thread, x, r, partials, p, q []float64, s []scalars) {
	alpha := s[0].Alpha
	for c := range t.Blocks(len(partials)) {
		var sum float64
		for j := range t.Threads(min(chunk, len(x)-c*chunk)) {
			i := c*chunk + j
			x[i] += alpha * p[i]
			r[i] -= alpha * q[i]
			sum += r[i] * r[i]
		}
		keep(t, partials, c, sum)
	}
}

// chooseTurn sets Residual to the new r·r, and Beta to that over the old.
//
//suri:kernel
func chooseTurn(t *device.Thread, s []scalars, partials []float64) {
	if rr := total(t, partials); t.FirstInGrid() {
		s[0].Beta, s[0].Residual = quotient(rr, s[0].Residual), rr
	}
}

// turn sets p to the next direction of search.
//
//suri:kernel
func turn(t *device.Thread, p, r []float64, s []scalars) {
	beta := s[0].Beta
	for i := range t.Grid(len(p)) {
		p[i] = r[i] + beta*p[i]
	}
}

// keep sets partials[c] to the sum of the block's values.
func keep(t *device.Thread, partials []float64, c int, value float64) {
	if sum := device.BlockSum(t, value); t.FirstInBlock() {
		partials[c] = sum
	}
}

// total returns the sum of values to every thread of the block.
func total(t *device.Thread, values []float64) float64 {
	var sum float64
	for i := range t.Threads(len(values)) {
		sum += values[i]
	}
	return device.BlockSum(t, sum)
}

// quotient makes the iterations after an exact solution do nothing.
func quotient(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}
