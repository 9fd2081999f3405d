// Package v2 is a user's package as the second release of surigen left it. It uses every part that
// version 2 of package abi adds. Never change it or generate it again: later releases must run it as it is.
package v2

import (
	"image"

	"github.com/suri/suri/acc/abi/testdata/v2/units"
	"github.com/suri/suri/acc/device"
)

// Shift sets each cell of out to the cell of u that lies at an offset from it, times a constant of
// another package.
//
//suri:kernel
func Shift[T int32 | float64](t *device.Thread, out, u device.View2[T], by image.Point) {
	out.Each(t, func(j, i int) {
		out.Set(j, i, units.Scaled(u.At(j+by.Y, i+by.X)))
	})
}

// Total sets out[0] to the sum of x.
//
//suri:kernel
func Total(t *device.Thread, out, x []int64) {
	if sum, ok := device.GridSum(t, len(x), func(i int) int64 { return x[i] }); ok {
		out[0] = sum
	}
}

// Accumulate replaces each element of x by the sum of those up to it.
//
//suri:kernel
func Accumulate(t *device.Thread, x []int64) {
	device.GridScanFunc(t, len(x), 0,
		func(a, b int64) int64 { return a + b },
		func(i int) int64 { return x[i] },
		func(i int, _, through int64) { x[i] = through })
}

// Number sets x to 0, 1, 2 and so on, with no loop.
//
//suri:kernel
func Number(t *device.Thread, x []int64) {
	if i := t.Block()*t.BlockSize() + t.Index(); i < len(x) {
		x[i] = int64(i)
	}
}

// Greet prints one line.
//
//suri:kernel
func Greet(t *device.Thread, n int, ok bool) {
	if t.FirstInGrid() {
		println("hello", n, ok)
	}
}
