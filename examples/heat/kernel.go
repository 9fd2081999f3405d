package main

import "github.com/suri/suri/acc/device"

//go:generate go tool surigen

// diffuse takes one explicit Euler step of the heat equation. It writes all but the rim
// of next, and ratio is the time step over the square of the cell size.
//
//suri:kernel
func diffuse(t *device.Thread, next, now device.View2[float64], ratio float64) {
	now.EachInterior(t, 1, func(j, i int) {
		next.Set(j, i, now.At(j, i)+ratio*(now.At(j-1, i)+now.At(j, i-1)+now.At(j, i+1)+now.At(j+1, i)-4*now.At(j, i)))
	})
}
