package main

import "github.com/suri/suri/acc/device"

//go:generate go tool surigen

// A matrix is sparse, in compressed rows: row i has Values[k] in column
// Columns[k], for k from Starts[i] up to Starts[i+1].
type matrix struct {
	Starts, Columns []int32
	Values          []float64
}

// rowTimes returns row i of A x. Kernels and the host both call it.
func (m matrix) rowTimes(i int, x []float64) (sum float64) {
	first, end := m.Starts[i], m.Starts[i+1]
	for k := first; k < end; k++ {
		sum += m.Values[k] * x[m.Columns[k]]
	}
	return sum
}

// scalars are the numbers that one kernel passes to the next, on the device.
type scalars struct {
	Residual    float64 // r·r
	Alpha, Beta float64
}

// multiply sets q to A p, and Alpha to r·r over p·q.
//
//suri:kernel
func multiply(t *device.Thread, q []float64, a matrix, p []float64, s []scalars) {
	pq, ok := device.GridSum(t, len(q), func(i int) float64 {
		row := a.rowTimes(i, p)
		q[i] = row
		return p[i] * row
	})
	if ok {
		s[0].Alpha = quotient(s[0].Residual, pq)
	}
}

// descend moves x by Alpha along p and updates r to match. It sets Residual to
// the new r·r, and Beta to that over the old.
//
//suri:kernel
func descend(t *device.Thread, x, r, p, q []float64, s []scalars) {
	alpha := s[0].Alpha
	rr, ok := device.GridSum(t, len(x), func(i int) float64 {
		x[i] += alpha * p[i]
		r[i] -= alpha * q[i]
		return r[i] * r[i]
	})
	if ok {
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

// quotient makes the iterations after an exact solution do nothing.
func quotient(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}
