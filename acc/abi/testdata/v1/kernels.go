// Package v1 is a user's package as the first release of surigen left it. It uses every part of
// version 1 of package abi. Never change it or generate it again: later releases must run it as it is.
package v1

import (
	"errors"

	"github.com/suri/suri/acc/device"
)

// Sum adds the elements of x to out[0].
//
//suri:kernel
func Sum[T float32 | int64](t *device.Thread, x, out []T) {
	var sum T
	for i := range t.Grid(len(x)) {
		sum += x[i]
	}
	sum = device.BlockSum(t, sum)
	if t.FirstInBlock() {
		device.AtomicAdd(&out[0], sum)
	}
}

// A Line is a x + b, over X.
type Line struct {
	Negate bool
	X      []float32
	A, B   float32
}

// Evaluate sets y to the values of a line.
//
//suri:kernel fastmath
func Evaluate(t *device.Thread, y []float32, line Line) {
	for i := range t.Grid(len(y)) {
		y[i] = line.A*line.X[i] + line.B
		if line.Negate {
			y[i] = -y[i]
		}
	}
}

// Flip reverses each of the rows of x, which have 1 to 4,096 elements.
//
//suri:kernel
func Flip(t *device.Thread, x []int32, rows int) {
	saved := device.Shared[int32](t, max(1, min(len(x)/rows+len(x)%rows, 4096)))
	for r := range t.Blocks(rows) {
		row := x[r*len(saved):][:len(saved)]
		for i := range t.Threads(len(row)) {
			saved[i] = row[i]
		}
		t.Sync()
		for i := range t.Threads(len(row)) {
			row[i] = saved[len(row)-1-i]
		}
		t.Sync()
	}
}

// Count sets x, which starts zeroed, to 1, 2, 3 and so on. Each block waits for the one before it.
//
//suri:kernel
func Count(t *device.Thread, x []int32) {
	for i := range t.BlocksInOrder(len(x)) {
		if t.FirstInBlock() {
			var before int32
			if i > 0 {
				before = device.Await(t, &x[i-1], 0)
			}
			device.Publish(&x[i], before+1)
		}
	}
}

// Draw fills x with random bits, through a helper in another package.
//
//suri:kernel
func Draw(t *device.Thread, x []uint32) {
	for i := range t.Grid(len(x)) {
		x[i] = device.Philox([4]uint32{uint32(i)}, [2]uint32{1, 2})[0]
	}
}

// ErrAsked is the error that Break can be asked for.
var ErrAsked = errors.New("asked for")

// Break faults in the chosen way, given a negative n.
//
//suri:kernel
func Break(t *device.Thread, x []int, way, n int) {
	if !t.FirstInGrid() {
		return
	}
	switch way {
	case 0:
		x[n] = 1
	case 1:
		x[0] = len(x[: len(x)-n : len(x)])
	case 2:
		x[0] = 1 / (n - n)
	case 3:
		x[0] = 1 << n
	case 4:
		var p *int
		if n > 0 {
			p = &x[0]
		}
		*p = 1
	case 5:
		panic("broken")
	default:
		device.Fail(t, ErrAsked, way, n)
	}
}
