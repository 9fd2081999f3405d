package main

import "github.com/suri/suri/acc/device"

//go:generate go tool surigen

// diffuse takes one explicit Euler step of the heat equation on a strip whose
// rows have width cells. It writes all but the first and last row and column of
// next, and ratio is the time step over the square of the cell size.
//
//suri:kernel
func diffuse(t *device.Thread, next, now []float64, width int, ratio float64) {
	for row, col := range t.Grid2(len(now)/width-2, width-2) {
		i := (row+1)*width + col + 1
		next[i] = now[i] + ratio*(now[i-width]+now[i-1]+now[i+1]+now[i+width]-4*now[i])
	}
}
