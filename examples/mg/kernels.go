package main

import "github.com/suri/suri/acc/device"

// A grid is a periodic cube of points, in a halo one point deep that repeats the opposite faces.
type grid = device.View3[float64]

// An operator weighs a point, and its neighbours across a face, an edge and a corner.
type operator [4]float64

// at applies w to one point of u.
func (w operator) at(u grid, k, j, i int) float64 {
	ring := func(i int) (faces, edges float64) {
		return u.At(k-1, j, i) + u.At(k+1, j, i) + u.At(k, j-1, i) + u.At(k, j+1, i),
			u.At(k-1, j-1, i) + u.At(k-1, j+1, i) + u.At(k+1, j-1, i) + u.At(k+1, j+1, i)
	}
	faces, edges := ring(i)
	leftEdges, leftCorners := ring(i - 1)
	rightEdges, rightCorners := ring(i + 1)
	return w[0]*u.At(k, j, i) + w[1]*(faces+u.At(k, j, i-1)+u.At(k, j, i+1)) +
		w[2]*(edges+leftEdges+rightEdges) + w[3]*(leftCorners+rightCorners)
}

// residual sets r to v - Au.
//
//suri:kernel
func residual(t *device.Thread, r, v, u grid, a operator) {
	r.EachInterior(t, 1, func(k, j, i int) { r.Set(k, j, i, v.At(k, j, i)-a.at(u, k, j, i)) })
}

// smooth adds Sr to u.
//
//suri:kernel
func smooth(t *device.Thread, u, r grid, s operator) {
	u.EachInterior(t, 1, func(k, j, i int) { *u.Ptr(k, j, i) += s.at(r, k, j, i) })
}

// restrict sets each coarse point to a weighted sum around the fine point in the same place.
//
//suri:kernel
func restrict(t *device.Thread, coarse, fine grid) {
	p := operator{1.0 / 2, 1.0 / 4, 1.0 / 8, 1.0 / 16}
	coarse.EachInterior(t, 1, func(k, j, i int) { coarse.Set(k, j, i, p.at(fine, 2*k, 2*j, 2*i)) })
}

// prolong adds to each fine point, those of the halo too, the mean of the nearest coarse ones.
//
//suri:kernel
func prolong(t *device.Thread, fine, coarse grid) {
	fine.Each(t, func(k, j, i int) {
		line := func(k, j int) float64 { return coarse.At(k, j, i/2) + coarse.At(k, j, (i+1)/2) }
		plane := func(k int) float64 { return line(k, j/2) + line(k, (j+1)/2) }
		*fine.Ptr(k, j, i) += (plane(k/2) + plane((k+1)/2)) / 8
	})
}

// sumSquares sets total[0] to the sum of the squares of r. An item is a line through all planes.
//
//suri:kernel
func sumSquares(t *device.Thread, total []float64, r grid) {
	planes, rows, cols := r.Dims()
	line := func(n int) (sum float64) {
		for k := range planes {
			x := r.At(k, n/cols, n%cols)
			sum += x * x
		}
		return sum
	}
	if sum, ok := device.GridSum(t, rows*cols, line); ok {
		total[0] = sum
	}
}
